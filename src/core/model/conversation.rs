//! What has happened in a harness's session: its turns, its stops, and whether anyone is there.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::{
    Failure, HandOff, Harness, Origin, Profile, Refusal, SessionKey, Standing, Stop, Turn, TurnId,
};

/// The most continuations with no user message between them.
pub const CAP: u8 = 3;

const MOST_PAST_TURNS: usize = 8;
const MOST_AUTOMATIC_PROMPTS: usize = 16;
const MOST_STALLED_AGENTS: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Conversation {
    presence: Presence,
    arming: Arming,
    ancestry: Ancestry,
    /// The session to which its work was transferred at a time when it had no stop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    moved_to: Option<SessionKey>,
    /// The latest turn.
    turn: Option<Turn>,
    /// The ids of a few turns before that, by which a late or repeated event is recognised.
    past_turns: Vec<String>,
    /// The latest stop.
    stop: Option<Stop>,
    /// Continuations since the user was last heard from.
    streak: u8,
    /// Limits in a row that named no reset time.
    blind_waits: u8,
    /// About how many tokens its next request will read.
    tokens: Option<u64>,
    /// The time of the last ending that was taken from the transcript.
    #[schemars(with = "String")]
    read_to: Timestamp,
    /// Fingerprints of prompts that the harness submits by itself, such as scheduled ones.
    automatic_prompts: Vec<String>,
    stalled_agents: Vec<StalledAgent>,
    detour: Option<Box<Detour>>,
    /// The user has been told that the work may wait for approval.
    warned_of_approval: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Open,
    Closed(#[schemars(with = "String")] Timestamp),
    /// Closed, and allowed to go on headless: the user has asked for that, or our run has begun to.
    Headless(#[schemars(with = "String")] Timestamp),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Arming {
    /// Off, unless the settings or `AC_ARM` say otherwise.
    Unset,
    Off,
    On(Armed),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Armed {
    pub detached: bool,
    pub priority: i32,
    pub message: Option<String>,
}

/// Where a conversation's work came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ancestry {
    Fresh,
    /// A copy of another conversation, whose id not every harness gives.
    Fork(Option<String>),
    /// It was transferred, has been through these harnesses, and no person has written in it yet.
    Transferred(Vec<Harness>),
}

/// A subagent that a limit ended before its work was done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StalledAgent {
    pub id: String,
    pub description: String,
    pub failure: Failure,
}

/// A session's time on another model, while its own is limited.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Detour {
    pub model: String,
    /// The session's own choices, to which it returns.
    pub own: Profile,
    /// The limit on its own model.
    pub refusal: Refusal,
    /// How many of the user's fallbacks have been tried, this one included.
    pub tried: usize,
    pub stage: DetourStage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DetourStage {
    /// Our jobs go to the other model.
    Active,
    /// They name the session's own again, since a harness may remember the other.
    Over,
}

impl Conversation {
    pub fn new(presence: Presence) -> Self {
        Self {
            presence,
            arming: Arming::Unset,
            ancestry: Ancestry::Fresh,
            moved_to: None,
            turn: None,
            past_turns: Vec::new(),
            stop: None,
            streak: 0,
            blind_waits: 0,
            tokens: None,
            read_to: Timestamp::UNIX_EPOCH,
            automatic_prompts: Vec::new(),
            stalled_agents: Vec::new(),
            detour: None,
            warned_of_approval: false,
        }
    }

    pub fn closed_at(&self) -> Option<Timestamp> {
        match self.presence {
            Presence::Open => None,
            Presence::Closed(at) | Presence::Headless(at) => Some(at),
        }
    }

    pub fn arming(&self) -> &Arming {
        &self.arming
    }

    pub fn armed(&self) -> Option<&Armed> {
        match &self.arming {
            Arming::On(armed) => Some(armed),
            Arming::Unset | Arming::Off => None,
        }
    }

    pub fn may_go_headless(&self) -> bool {
        matches!(self.presence, Presence::Headless(_)) || self.armed().is_some_and(|it| it.detached)
    }

    pub fn ancestry(&self) -> &Ancestry {
        &self.ancestry
    }

    /// The session to which its work was transferred, until that is taken back.
    pub fn moved_to(&self) -> Option<&SessionKey> {
        match self.stop().map(Stop::hand_off) {
            Some(HandOff::Transferred(successor)) => Some(successor),
            _ => self.moved_to.as_ref(),
        }
    }

    pub fn turn(&self) -> Option<&Turn> {
        self.turn.as_ref()
    }

    pub fn is_past_turn(&self, id: &TurnId) -> bool {
        id.as_ref().is_some_and(|id| self.past_turns.contains(id))
    }

    /// The latest stop, even if it is over.
    pub fn last_stop(&self) -> Option<&Stop> {
        self.stop.as_ref()
    }

    /// The stop that the conversation has not yet got past.
    pub fn stop(&self) -> Option<&Stop> {
        self.stop.as_ref().filter(|stop| stop.standing() != Standing::Over)
    }

    pub fn streak(&self) -> u8 {
        self.streak
    }

    pub fn tokens(&self) -> Option<u64> {
        self.tokens
    }

    pub fn read_to(&self) -> Timestamp {
        self.read_to
    }

    pub fn is_automatic(&self, digest: impl FnOnce() -> String) -> bool {
        !self.automatic_prompts.is_empty() && self.automatic_prompts.contains(&digest())
    }

    pub fn stalled_agents(&self) -> &[StalledAgent] {
        &self.stalled_agents
    }

    pub fn detour(&self) -> Option<&Detour> {
        self.detour.as_deref()
    }

    pub fn open(&mut self) {
        self.presence = Presence::Open;
    }

    pub fn close(&mut self, now: Timestamp) {
        if self.presence == Presence::Open {
            self.presence = Presence::Closed(now);
        }
    }

    /// Lets a closed session go on headless until it is next opened.
    pub fn allow_headless(&mut self) {
        if let Presence::Closed(at) = self.presence {
            self.presence = Presence::Headless(at);
        }
    }

    pub fn set_arming(&mut self, arming: Arming) {
        self.arming = arming;
    }

    pub fn set_ancestry(&mut self, ancestry: Ancestry) {
        self.ancestry = ancestry;
    }

    /// Notes that its work has been transferred to session `successor`.
    pub fn move_to(&mut self, successor: SessionKey) {
        if self.stop().is_none() || self.moved_to.is_some() {
            self.moved_to = Some(successor.clone());
        }
        if let Some(stop) = self.stop.as_mut().filter(|stop| stop.standing() != Standing::Over) {
            stop.set_hand_off(HandOff::Transferred(successor));
        }
    }

    pub fn take_work_back(&mut self) {
        self.moved_to = None;
        if let Some(stop) = &mut self.stop {
            stop.release_hand_off();
        }
    }

    pub fn turn_mut(&mut self) -> Option<&mut Turn> {
        self.turn.as_mut()
    }

    pub fn begin_turn(&mut self, id: TurnId, origin: Origin, at: Timestamp) -> &mut Turn {
        let previous = self.turn.take();
        self.remember_turn(
            previous.as_ref().and_then(|it| it.id().clone()).filter(|it| Some(it) != id.as_ref()),
        );
        self.turn.insert(Turn::after(previous.as_ref(), id, origin, at))
    }

    pub fn remember_turn(&mut self, id: TurnId) {
        self.past_turns.extend(id);
        keep_last(&mut self.past_turns, MOST_PAST_TURNS);
    }

    pub fn last_stop_mut(&mut self) -> Option<&mut Stop> {
        self.stop.as_mut()
    }

    pub fn set_stop(&mut self, stop: Option<Stop>) {
        self.stop = stop;
        // Work that has moved stays there, whatever stops this conversation later.
        if let Some(successor) = self.moved_to.clone() {
            self.move_to(successor);
        }
    }

    pub fn set_streak(&mut self, streak: u8) {
        self.streak = streak;
    }

    /// Counts a limit that named no reset, unless `is_new` is false, and returns the count.
    pub fn count_blind_wait(&mut self, is_new: bool) -> u8 {
        self.blind_waits = self.blind_waits.saturating_add(is_new.into()).max(1);
        self.blind_waits
    }

    pub fn clear_blind_waits(&mut self) {
        self.blind_waits = 0;
    }

    pub fn note_tokens(&mut self, tokens: Option<u64>) {
        self.tokens = tokens.or(self.tokens);
    }

    pub fn set_read_to(&mut self, at: Timestamp) {
        self.read_to = at;
    }

    pub fn note_automatic_prompt(&mut self, digest: String) {
        if !self.automatic_prompts.contains(&digest) {
            self.automatic_prompts.push(digest);
            keep_last(&mut self.automatic_prompts, MOST_AUTOMATIC_PROMPTS);
        }
    }

    pub fn note_stalled_agent(&mut self, agent: StalledAgent) {
        self.stalled_agents.retain(|it| it.id != agent.id);
        self.stalled_agents.push(agent);
        keep_last(&mut self.stalled_agents, MOST_STALLED_AGENTS);
    }

    pub fn forget_stalled_agents(&mut self, forget: impl Fn(&StalledAgent) -> bool) {
        self.stalled_agents.retain(|agent| !forget(agent));
    }

    pub fn set_detour(&mut self, detour: Option<Detour>) {
        self.detour = detour.map(Box::new);
    }

    pub fn end_detour(&mut self) {
        if let Some(detour) = &mut self.detour {
            detour.stage = DetourStage::Over;
        }
    }

    /// Returns false if the user has been warned already.
    pub fn warn_of_approval(&mut self) -> bool {
        !std::mem::replace(&mut self.warned_of_approval, true)
    }
}

/// Every hook reads the whole conversation, so none of its lists may grow without bound.
fn keep_last<T>(list: &mut Vec<T>, most: usize) {
    list.drain(..list.len().saturating_sub(most));
}
