//! Something to send, and how far it has come.

use jiff::Timestamp;
use jiff::civil::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::JobId;
use crate::core::TurnId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    pub id: JobId,
    pub work: Work,
    pub state: JobState,
    /// Its place in a chain of turns that limits have cut short, from 1.
    pub part: u8,
    /// The time it was given, which also orders the queue.
    #[schemars(with = "String")]
    pub due: Timestamp,
    /// When it was made, or the user last released it.
    #[schemars(with = "String")]
    pub asked: Timestamp,
    /// When it entered its state.
    #[schemars(with = "String")]
    pub since: Timestamp,
    pub delay: Option<Delay>,
    pub attempts: u32,
    /// The user said `now`.
    pub forced: bool,
    /// The user released it in spite of the size of its context.
    pub any_size: bool,
    /// Whether a limit that cuts its turn short is followed up, though the session is not armed.
    pub follow_up: bool,
    /// The fingerprint of its text. A continuation has none until it is sent.
    pub digest: Option<String>,
    /// Copies handed to the harness that have not come back as a prompt.
    pub copies: u8,
    /// Whether we have tried to take those copies back.
    pub withdrawn: bool,
    /// About how many tokens its last send re-read.
    pub tokens: Option<u64>,
    /// Since when it has left a free slot to a job that ranks before it.
    #[schemars(with = "Option<String>")]
    pub yielding: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Continuation,
    /// The harness's own continuation in an unarmed session, while a hand-off holds it. It is a job
    /// so that the user can see it and release it.
    StandIn,
    Prompt {
        preview: String,
        /// The event that queued it, which a harness may deliver twice.
        origin: TurnId,
    },
    Warmup {
        #[schemars(with = "Option<String>")]
        daily: Option<Time>,
        last_result: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    Scheduled,
    Held(Hold),
    /// Claimed, and on its way to the harness.
    Sent,
    Running {
        /// Since when its turn has waited for approval.
        #[schemars(with = "Option<String>")]
        approval: Option<Timestamp>,
    },
    Done,
    Failed(String),
    Cancelled(Cancel),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    // These follow from the state of the session, and lift when that changes.
    BrokenSettings(String),
    HandOff,
    FarReset,
    LargeContext,
    Capped,
    Vanished,
    Behind(JobId),
    // This lifts when a way in appears.
    NoWayIn(String),
    // These stay until the user releases the job.
    User,
    AfterFailure(JobId),
    NoReceipt,
    MaybeSent,
    Stale,
    Opened,
    Silent,
    CannotSend(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cancel {
    User,
    Off,
    Message,
    MovedOn,
    WaitCancelled,
    Left,
    Replaced,
    Interrupted,
    LeftToHarness,
    NotALimit,
    Expired,
}

/// A time before which a job may not go, though it is due.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Delay {
    #[schemars(with = "String")]
    pub until: Timestamp,
    pub cause: DelayCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DelayCause {
    Refused,
    Late,
    /// The harness still holds the session, but its window seems to have gone.
    NoWindow,
}

impl Job {
    pub fn new(id: JobId, work: Work, due: Timestamp, now: Timestamp) -> Self {
        Self {
            id,
            work,
            state: JobState::Scheduled,
            part: 1,
            due,
            asked: now,
            since: now,
            delay: None,
            attempts: 0,
            forced: false,
            any_size: false,
            follow_up: true,
            digest: None,
            copies: 0,
            withdrawn: false,
            tokens: None,
            yielding: None,
        }
    }

    pub fn set(&mut self, state: JobState, now: Timestamp) {
        if self.state != state {
            self.state = state;
            self.since = now;
            self.yielding = None;
        }
    }

    pub fn hold(&self) -> Option<&Hold> {
        match &self.state {
            JobState::Held(hold) => Some(hold),
            _ => None,
        }
    }

    /// Not yet sent, and not given up.
    pub fn is_waiting(&self) -> bool {
        matches!(self.state, JobState::Scheduled | JobState::Held(_))
    }

    pub fn is_in_flight(&self) -> bool {
        matches!(self.state, JobState::Sent | JobState::Running { .. })
    }

    pub fn is_finished(&self) -> bool {
        !self.is_waiting() && !self.is_in_flight()
    }

    /// It will get further without the user.
    pub fn is_moving(&self) -> bool {
        self.state == JobState::Scheduled || self.is_in_flight()
    }

    pub fn needs_approval(&self) -> bool {
        matches!(self.state, JobState::Running { approval: Some(_) })
    }

    pub fn is_continuation(&self) -> bool {
        matches!(self.work, Work::Continuation | Work::StandIn)
    }

    pub fn is_prompt(&self) -> bool {
        matches!(self.work, Work::Prompt { .. })
    }

    /// Whether a copy of it that is no longer wanted may still lie with the harness.
    pub fn needs_withdrawing(&self) -> bool {
        self.copies > 0 && !self.withdrawn && self.state != JobState::Sent
    }
}
