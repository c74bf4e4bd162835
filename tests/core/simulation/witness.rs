//! The promises, checked against what users did and what reached the model, not against the core's
//! own view of it.

use std::collections::{BTreeMap, BTreeSet};

use auto_continue::core::JobId;
use jiff::Timestamp;

#[derive(Default)]
pub struct Witness {
    pub armed: bool,
    pub detached: bool,
    /// The user asked for this stop's continuation in some other way: a prompt, or a release.
    pub invited: bool,
    /// The user walked away from this stop, or took its work elsewhere.
    pub abandoned: bool,
    /// This stop has had its continuation.
    pub continued: bool,
    pub stopped_at: Option<Timestamp>,
    pub first_turn: Option<Timestamp>,
    /// Continuations that were not refused, since the user was last heard from.
    pub streak: u32,
    /// Jobs that the user has held or cancelled.
    pub forbidden: BTreeSet<JobId>,
    /// Prompts that are still to be answered and have never been held, with their place in line.
    pub in_line: BTreeMap<JobId, (Timestamp, usize)>,
    pub answered: BTreeSet<JobId>,
}

impl Witness {
    pub fn stop(&mut self, at: Timestamp, invited: bool) {
        (self.stopped_at, self.invited) = (Some(at), invited);
        (self.continued, self.abandoned) = (false, false);
    }

    /// A continuation is reaching the model: job `ours`, or else the harness's own.
    pub fn continuation(&mut self, ours: Option<&JobId>) {
        assert!(!std::mem::replace(&mut self.continued, true), "a stop was continued twice");
        assert!(!self.abandoned, "an abandoned session was woken");
        assert!(
            ours.is_none() || self.armed || self.invited,
            "a session that is off was continued"
        );
        assert!(self.streak < 3 || ours.is_none() && !self.armed, "the cap was passed");
        assert!(
            ours.is_none_or(|id| !self.forbidden.contains(id)),
            "a held or cancelled job was sent"
        );
        self.streak += 1;
    }

    pub fn prompt(&mut self, id: &JobId) {
        assert!(!self.forbidden.contains(id), "a held or cancelled job was sent");
        assert!(!self.answered.contains(id), "a prompt was sent twice");
    }

    /// A prompt is leaving the queue.
    pub fn claimed(&self, id: &JobId) {
        let first = self.in_line.values().min();
        assert!(
            self.in_line.get(id).is_none_or(|place| Some(place) == first),
            "a prompt jumped the queue"
        );
    }
}
