//! A turn that a limit or an overload cut short, and what has been decided about continuing it.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::{
    Cause, NativeEvent, NativeWait, Refusal, Scope, SessionKey, Site, Timing, hours,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stop {
    #[schemars(with = "String")]
    at: Timestamp,
    /// The number of the latest turn that it refused.
    turn: u32,
    refusal: Refusal,
    /// Where the work was cut short, if this stop is only the refusal of its continuation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    first_site: Option<Site>,
    standing: Standing,
    status: ContinuationStatus,
    native: NativeWait,
    hand_off: HandOff,
    /// When the user last armed, queued or released, having seen this stop.
    #[schemars(with = "Option<String>")]
    accepted_at: Option<Timestamp>,
    worktree: Option<WorktreeFingerprints>,
    fallbacks: FallbackTrail,
    /// The sessions in the same worktree that have been told that this one is waiting.
    neighbours_told: Vec<SessionKey>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It was read from a hook's message, and the transcript may yet correct it.
    Provisional,
    Confirmed,
    /// There are signs that the limit has lifted before its time. The work is still to be continued.
    LiftedEarly,
    /// The conversation has gone on since.
    Over,
}

/// What has become of the one continuation that a stop may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ContinuationStatus {
    Open,
    /// Open, but the session vanished while it waited.
    Orphaned,
    /// The user does not want it. Arming again reopens it.
    Declined,
    Capped,
    /// It has been sent, by us or by the harness.
    Claimed,
    /// It was sent and got nowhere. Arming again reopens it.
    Failed,
    /// Another prompt has taken its place.
    Superseded,
    /// A person wrote in the session, and was answered.
    TakenUp,
}

/// Whether a person has taken the work up in another session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HandOff {
    None,
    /// They have written there, and that turn has not yet shown what it is for.
    Tentative(SessionKey),
    /// That turn only talked or read. The hold lifts in a moment, unless the turn goes on after all.
    Lifting(SessionKey, #[schemars(with = "String")] Timestamp),
    /// The hold has lifted. Another message there brings it back.
    Lifted(SessionKey),
    Taken(SessionKey),
    /// We moved the work there, by a fallback or at the user's request.
    Transferred(SessionKey),
    /// The user wants this session to go on regardless.
    Released,
}

/// Fingerprints of the worktree, at the stop and when last looked at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorktreeFingerprints {
    pub first: Option<String>,
    pub latest: Option<String>,
    #[schemars(with = "String")]
    pub at: Timestamp,
}

/// How far down the user's list of fallbacks a stop has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FallbackTrail {
    pub tried: usize,
    /// Why each of those did not help, in words for the user.
    pub notes: Vec<String>,
}

impl HandOff {
    /// Whether session `key` is the last that was written in since the stop, with no real work so far.
    pub fn depends_on(&self, key: &SessionKey) -> bool {
        matches!(self, Self::Tentative(it) | Self::Lifting(it, _) | Self::Lifted(it) if it == key)
    }

    /// The session for which this one is held.
    pub fn successor(&self) -> Option<&SessionKey> {
        match self {
            Self::Tentative(key)
            | Self::Lifting(key, _)
            | Self::Taken(key)
            | Self::Transferred(key) => Some(key),
            Self::None | Self::Lifted(_) | Self::Released => None,
        }
    }
}

impl Stop {
    pub fn new(at: Timestamp, turn: u32, refusal: Refusal, status: ContinuationStatus) -> Self {
        Self {
            at,
            turn,
            refusal,
            first_site: None,
            standing: Standing::Confirmed,
            status,
            native: NativeWait::None,
            hand_off: HandOff::None,
            accepted_at: None,
            worktree: None,
            fallbacks: FallbackTrail::default(),
            neighbours_told: Vec::new(),
        }
    }

    pub fn at(&self) -> Timestamp {
        self.at
    }

    pub fn turn(&self) -> u32 {
        self.turn
    }

    pub fn refusal(&self) -> &Refusal {
        &self.refusal
    }

    /// Where the work that is to be continued was cut short.
    pub fn site_of_work(&self) -> Site {
        self.first_site.unwrap_or(self.refusal.site)
    }

    pub fn timing(&self) -> Timing {
        self.refusal.timing
    }

    pub fn standing(&self) -> Standing {
        self.standing
    }

    pub fn status(&self) -> ContinuationStatus {
        self.status
    }

    pub fn native(&self) -> NativeWait {
        self.native
    }

    pub fn hand_off(&self) -> &HandOff {
        &self.hand_off
    }

    pub fn accepted_at(&self) -> Option<Timestamp> {
        self.accepted_at
    }

    pub fn worktree(&self) -> Option<&WorktreeFingerprints> {
        self.worktree.as_ref()
    }

    pub fn fallbacks(&self) -> &FallbackTrail {
        &self.fallbacks
    }

    pub fn is_limit(&self) -> bool {
        self.timing().cause != Cause::Overload
    }

    pub fn is_far(&self) -> bool {
        self.timing().lifts_at.duration_since(self.at) > hours(24)
    }

    /// Whether its reset was so long ago that the user has most likely left the work behind.
    pub fn is_long_past(&self, now: Timestamp) -> bool {
        now.duration_since(self.timing().lifts_at) > hours(6)
    }

    /// Whether nothing has been decided against a continuation, and none has gone.
    pub fn is_open(&self) -> bool {
        self.standing != Standing::Over
            && matches!(self.status, ContinuationStatus::Open | ContinuationStatus::Orphaned)
    }

    /// Whether the user can still ask for a continuation.
    pub fn can_reopen(&self) -> bool {
        use ContinuationStatus::{Capped, Declined, Failed};
        self.is_open()
            || self.standing != Standing::Over && matches!(self.status, Declined | Capped | Failed)
    }

    /// Whether a harness that is waiting out this stop would go on to submit its own continuation.
    pub fn harness_would_resume(&self) -> bool {
        use ContinuationStatus::{Declined, Open};
        !self.is_far() && matches!(self.status, Open | Declined)
    }

    pub fn is_capped(&self) -> bool {
        self.standing != Standing::Over && self.status == ContinuationStatus::Capped
    }

    pub fn is_handed_off(&self) -> bool {
        self.hand_off.successor().is_some()
    }

    pub fn is_transferred(&self) -> bool {
        matches!(self.hand_off, HandOff::Transferred(_))
    }

    pub fn worktree_changed(&self) -> bool {
        self.worktree()
            .is_some_and(|it| it.first.is_some() && it.latest.is_some() && it.first != it.latest)
    }

    pub fn set_status(&mut self, status: ContinuationStatus) {
        self.status = status;
    }

    pub fn set_standing(&mut self, standing: Standing) {
        self.standing = standing;
    }

    pub fn set_hand_off(&mut self, hand_off: HandOff) {
        self.hand_off = hand_off;
    }

    pub fn tell_native_wait(&mut self, event: NativeEvent) {
        self.native = self.native.after(event);
    }

    /// Takes in a better account of the same limit, which turn `turn` has met.
    pub fn correct(&mut self, turn: u32, refusal: Refusal) {
        (self.turn, self.refusal, self.standing) = (turn, refusal, Standing::Confirmed);
    }

    pub fn retime(&mut self, timing: Timing) {
        (self.refusal.timing, self.standing) = (timing, Standing::Confirmed);
    }

    pub fn lift_early(&mut self, now: Timestamp) {
        let timing = &mut self.refusal.timing;
        if now < timing.lifts_at {
            self.standing = Standing::LiftedEarly;
        }
        (timing.lifts_at, timing.ready_at) = (timing.lifts_at.min(now), timing.ready_at.min(now));
    }

    /// The session has changed to a model that the limit does not cover.
    pub fn leave_model(&mut self, new: Scope, now: Timestamp) {
        self.refusal.scope = new;
        self.lift_early(now);
    }

    /// Follows a clock that was set back. A reset that the provider named stays where it is.
    pub fn move_back(&mut self, by: SignedDuration) {
        // A wait that looks long only because of the jump needs no new consent.
        if !self.is_far() {
            self.accepted_at.get_or_insert(self.at - by);
        }
        self.at -= by;
        let timing = &mut self.refusal.timing;
        if timing.reset().is_none_or(|reset| reset.at != timing.lifts_at) {
            (timing.lifts_at, timing.ready_at) = (timing.lifts_at - by, timing.ready_at - by);
        }
    }

    /// Keeps what was decided about `earlier`, since no work was done between the two.
    pub fn inherit(&mut self, earlier: &Stop) {
        self.hand_off = earlier.hand_off.clone();
        self.worktree = earlier.worktree.clone();
        self.fallbacks = earlier.fallbacks.clone();
        self.neighbours_told = earlier.neighbours_told.clone();
    }

    /// The continuation of `earlier` was refused, so the work is still where that stop left it.
    pub fn keep_site_of(&mut self, earlier: &Stop) {
        self.first_site = Some(earlier.site_of_work());
    }

    pub fn accept(&mut self, at: Timestamp) {
        self.accepted_at = Some(at);
    }

    /// The user has asked for its continuation, whatever was decided before.
    pub fn reopen(&mut self, now: Timestamp) {
        (self.status, self.accepted_at) = (ContinuationStatus::Open, Some(now));
    }

    pub fn release_hand_off(&mut self) {
        if self.is_handed_off() {
            self.hand_off = HandOff::Released;
        }
    }

    pub fn note_worktree(&mut self, latest: Option<String>, at: Timestamp) {
        let first = self.worktree.take().map_or_else(|| latest.clone(), |it| it.first);
        self.worktree = Some(WorktreeFingerprints { first, latest, at });
    }

    pub fn note_fallback(&mut self, tried: usize, note: Option<String>) {
        self.fallbacks.tried = self.fallbacks.tried.max(tried);
        self.fallbacks.notes.extend(note);
    }

    /// Returns false if that neighbour has been told already.
    pub fn tell_neighbour(&mut self, neighbour: &SessionKey) -> bool {
        let is_news = !self.neighbours_told.contains(neighbour);
        self.neighbours_told.extend(is_news.then(|| neighbour.clone()));
        is_news
    }
}
