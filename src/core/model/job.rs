//! Something to send: what, when, and what came of it.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::parked::Parked;
use crate::core::{
    AfterLimit, Changes, Delay, Due, Exemption, Fallback, Hold, JobId, JobKind, JobState, Outcome,
    Repeat, hours, text,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    id: JobId,
    kind: JobKind,
    state: JobState,
    /// When it entered its state.
    #[schemars(with = "String")]
    since: Timestamp,
    due: Due,
    /// When it was made, or the user last released it.
    #[schemars(with = "String")]
    asked: Timestamp,
    repeat: Option<Repeat>,
    /// The daily job of which this is one finished run.
    run_of: Option<JobId>,
    /// Its place in a chain of turns that limits have cut short, from 1.
    part: u8,
    /// The job before it in that chain.
    follows: Option<JobId>,
    after_limit: AfterLimit,
    delay: Option<Delay>,
    attempts: u32,
    exemption: Exemption,
    /// The fallback that this continuation takes instead of waiting for the reset.
    fallback: Option<Fallback>,
    /// The fingerprint of its text. A continuation has none until it is sent.
    digest: Option<String>,
    parked: Parked,
    /// About how many tokens its last send re-read.
    tokens: Option<u64>,
    outcome: Option<Outcome>,
    /// It failed, and the user has seen that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    dismissed: bool,
}

impl Job {
    pub fn new(id: JobId, kind: JobKind, due: Due, now: Timestamp) -> Self {
        Self {
            id,
            kind,
            state: JobState::Scheduled,
            since: now,
            due,
            asked: now,
            repeat: None,
            run_of: None,
            part: 1,
            follows: None,
            after_limit: AfterLimit::Continue,
            delay: None,
            attempts: 0,
            exemption: Exemption::None,
            fallback: None,
            digest: None,
            parked: Parked::None,
            tokens: None,
            outcome: None,
            dismissed: false,
        }
    }

    pub fn with_text(self, digest: String) -> Self {
        Self { digest: Some(digest), ..self }
    }

    pub fn asked_at(self, asked: Timestamp) -> Self {
        Self { asked, ..self }
    }

    pub fn repeating(self, repeat: Option<Repeat>) -> Self {
        Self { repeat, ..self }
    }

    pub fn as_part(self, part: u8, follows: Option<JobId>) -> Self {
        Self { part, follows, ..self }
    }

    pub fn id(&self) -> &JobId {
        &self.id
    }

    /// The id under which its prompt and its log are kept.
    pub fn file_id(&self) -> &JobId {
        self.run_of.as_ref().unwrap_or(&self.id)
    }

    pub fn kind(&self) -> &JobKind {
        &self.kind
    }

    pub fn state(&self) -> &JobState {
        &self.state
    }

    pub fn since(&self) -> Timestamp {
        self.since
    }

    pub fn due(&self) -> Due {
        self.due
    }

    pub fn asked(&self) -> Timestamp {
        self.asked
    }

    pub fn repeat(&self) -> Option<&Repeat> {
        self.repeat.as_ref()
    }

    pub fn part(&self) -> u8 {
        self.part
    }

    pub fn follows(&self) -> Option<&JobId> {
        self.follows.as_ref()
    }

    pub fn after_limit(&self) -> AfterLimit {
        self.after_limit
    }

    pub fn delay(&self) -> Option<Delay> {
        self.delay
    }

    pub fn attempts(&self) -> u32 {
        self.attempts
    }

    pub fn exemption(&self) -> Exemption {
        self.exemption
    }

    pub fn fallback(&self) -> Option<&Fallback> {
        self.fallback.as_ref()
    }

    pub fn digest(&self) -> Option<&str> {
        self.digest.as_deref()
    }

    pub fn tokens(&self) -> Option<u64> {
        self.tokens
    }

    pub fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_ref()
    }

    pub fn hold(&self) -> Option<&Hold> {
        match &self.state {
            JobState::Held(hold) => Some(hold),
            _ => None,
        }
    }

    /// Its state, for a sentence that says why it is too late to change it.
    pub fn stage(&self) -> &'static str {
        if self.is_sent() { "being sent" } else { (&self.state).into() }
    }

    pub fn is_in_editor(&self) -> bool {
        matches!(self.hold(), Some(Hold::Editing(_)))
    }

    pub fn is_scheduled(&self) -> bool {
        self.state == JobState::Scheduled
    }

    pub fn is_sent(&self) -> bool {
        self.state == JobState::Sent
    }

    pub fn is_running(&self) -> bool {
        matches!(self.state, JobState::Running { .. })
    }

    /// Not yet sent, and not given up.
    pub fn is_waiting(&self) -> bool {
        self.is_scheduled() || self.hold().is_some()
    }

    pub fn is_in_flight(&self) -> bool {
        self.is_sent() || self.is_running()
    }

    pub fn is_finished(&self) -> bool {
        !self.is_waiting() && !self.is_in_flight()
    }

    /// It will get further without the user.
    pub fn is_moving(&self) -> bool {
        self.is_scheduled() || self.is_in_flight() || self.needs_measuring()
    }

    pub fn is_forced(&self) -> bool {
        self.exemption == Exemption::Everything
    }

    pub fn is_continuation(&self) -> bool {
        matches!(self.kind, JobKind::Continuation | JobKind::NativeContinuation)
    }

    pub fn is_prompt(&self) -> bool {
        matches!(self.kind, JobKind::Prompt { .. })
    }

    pub fn is_warmup(&self) -> bool {
        matches!(self.kind, JobKind::Warmup { .. })
    }

    /// It has failed, and the user has not dismissed it.
    pub fn is_open_failure(&self) -> bool {
        matches!(self.state, JobState::Failed(_)) && !self.dismissed
    }

    pub fn needs_approval(&self) -> bool {
        matches!(self.state, JobState::Running { approval: Some(_) })
    }

    pub fn has_parked_copy(&self) -> bool {
        self.parked != Parked::None
    }

    /// Whether the harness may still have a copy of it that is no longer wanted.
    pub fn needs_withdrawing(&self) -> bool {
        matches!(self.parked, Parked::Copies(_)) && !self.is_sent()
    }

    pub fn needs_measuring(&self) -> bool {
        self.is_finished() && self.outcome().is_some_and(|it| it.changes == Changes::NotYetMeasured)
    }

    /// Whether it ended lately, in a way that a plain `list` should still show.
    pub fn is_news(&self, now: Timestamp) -> bool {
        let worth_showing =
            self.is_open_failure() || self.state == JobState::Done && self.is_warmup();
        worth_showing && now.duration_since(self.since) < hours(24)
    }

    /// How long its turn took, once that is over.
    pub fn ran_for(&self) -> Option<SignedDuration> {
        let outcome = self.outcome().filter(|_| self.is_finished())?;
        Some(self.since.duration_since(outcome.started).max(SignedDuration::ZERO))
    }

    pub fn enter(&mut self, state: JobState, now: Timestamp) {
        if self.state != state {
            (self.state, self.since) = (state, now);
        }
    }

    pub fn put_on_hold(&mut self, hold: Hold, now: Timestamp) {
        self.exemption = self.exemption.min(Exemption::ContextSize);
        self.enter(JobState::Held(hold), now);
    }

    pub fn dismiss(&mut self) {
        self.dismissed = true;
    }

    pub fn release(&mut self, now: Timestamp) {
        if self.hold() == Some(&Hold::LargeContext) {
            self.exemption = Exemption::ContextSize;
        }
        self.asked = now;
        self.enter(JobState::Scheduled, now);
    }

    /// If it is open in an editor, puts it back as it was before that.
    pub fn close_editor(&mut self, now: Timestamp) {
        if let Some(Hold::Editing(before)) = self.hold().cloned() {
            self.enter(before.map_or(JobState::Scheduled, |hold| JobState::Held(*hold)), now);
        }
    }

    pub fn force(&mut self, now: Timestamp) {
        self.release(now);
        (self.exemption, self.due) = (Exemption::Everything, Due::Asap(now));
    }

    pub fn set_due(&mut self, due: Due) {
        self.due = due;
    }

    /// If it repeats, it does so at the time of `new` from now on.
    pub fn set_repeat_time(&mut self, new: Repeat) {
        if let Some(repeat) = &mut self.repeat {
            (repeat.at, repeat.zone) = (new.at, new.zone);
        }
    }

    pub fn set_delay(&mut self, delay: Option<Delay>) {
        self.delay = delay;
    }

    pub fn set_after_limit(&mut self, after_limit: AfterLimit) {
        self.after_limit = after_limit;
    }

    pub fn set_fallback(&mut self, fallback: Option<Fallback>) {
        self.fallback = fallback;
    }

    /// Makes a continuation that stood for the harness's own into one that we send.
    pub fn make_ours(&mut self) {
        if self.kind == JobKind::NativeContinuation {
            self.kind = JobKind::Continuation;
        }
    }

    pub fn rewrite(&mut self, new_preview: String, digest: String) {
        if let JobKind::Prompt { preview, .. } = &mut self.kind {
            (*preview, self.digest) = (new_preview, Some(digest));
        }
    }

    /// Marks it as sent. `digest` is the fingerprint of its text, if that was written for this send.
    pub fn claim(&mut self, digest: Option<String>, into_window: bool, now: Timestamp) {
        self.enter(JobState::Sent, now);
        self.attempts += 1;
        self.digest = digest.or(self.digest.take());
        (self.exemption, self.delay) = (self.exemption.min(Exemption::ContextSize), None);
        if into_window {
            self.parked = self.parked.one_more();
        }
    }

    /// The last send was no fair try, so it does not count towards `retries`.
    pub fn forgive_attempt(&mut self) {
        self.attempts = self.attempts.saturating_sub(1);
    }

    /// One of its copies is no longer with the harness.
    pub fn unpark(&mut self) {
        self.parked = self.parked.one_fewer();
    }

    pub fn note_withdrawal(&mut self, succeeded: bool) {
        self.parked = self.parked.after_withdrawal(succeeded);
    }

    pub fn start(&mut self, tokens: Option<u64>, now: Timestamp) {
        self.enter(JobState::Running { approval: None }, now);
        self.tokens = tokens;
        let outcome =
            Outcome { started: now, last_message: None, changes: Changes::NotYetMeasured };
        self.outcome = (!self.is_warmup()).then_some(outcome);
    }

    /// Puts it back in the queue, after a turn in which the model did nothing.
    pub fn requeue(&mut self, delay: Option<Delay>, now: Timestamp) {
        self.enter(JobState::Scheduled, now);
        (self.delay, self.outcome, self.fallback) = (delay, None, None);
    }

    pub fn note_approval(&mut self, pending: bool, now: Timestamp) {
        if let JobState::Running { approval } = &mut self.state {
            *approval = pending.then(|| approval.unwrap_or(now));
        }
    }

    pub fn note_message(&mut self, message: &str) {
        if let Some(outcome) = &mut self.outcome {
            outcome.last_message = Some(text::excerpt(message, 240));
        }
    }

    pub fn note_changes(&mut self, diffstat: Option<String>) {
        if let Some(outcome) = &mut self.outcome {
            outcome.changes = Changes::Measured(diffstat);
        }
    }

    pub fn note_warmup_result(&mut self, result: &str) {
        self.kind = JobKind::Warmup { last_result: Some(result.to_owned()) };
    }

    /// Points what referred to job `old` at job `new`.
    pub fn repoint(&mut self, old: &JobId, new: &JobId) {
        let cause = match &mut self.state {
            JobState::Held(Hold::AfterFailure(cause)) => Some(cause),
            _ => None,
        };
        self.follows
            .iter_mut()
            .chain(cause)
            .filter(|it| *it == old)
            .for_each(|it| *it = new.clone());
    }

    /// Schedules a daily job afresh. Returns a record of the run that it has just had, as job `id`.
    pub fn come_round(&mut self, id: JobId, next: Timestamp, now: Timestamp) -> Job {
        let run_of = Some(self.id.clone());
        let record = Self { id, run_of, repeat: None, parked: Parked::None, ..self.clone() };
        self.requeue(None, now);
        (self.due, self.attempts, self.after_limit) = (Due::At(next), 0, AfterLimit::Continue);
        record
    }
}
