//! What adapters tell the core, in words that belong to no harness.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{JobId, UsageWindow, messages};

/// A harness's name for one turn. Some harnesses and some events have none.
pub type TurnId = Option<String>;

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A harness process took the session up. `by_user` means that a person reopened it.
    Opened {
        by_user: bool,
    },
    Closed(Leaving),
    /// The user went back to an earlier point of the conversation.
    Rewound,
    /// A prompt is about to reach the model, and can still be blocked.
    Prompt(Prompt),
    /// The harness is about to submit its own continuation, which can be dropped here with less
    /// noise than as a prompt. If it is not, the prompt follows.
    OwnContinuation,
    /// The model answered within the running turn.
    Progress,
    /// The running turn began or ceased to wait for the user's approval.
    Approval {
        pending: bool,
    },
    /// A request failed, and the transcript will say more in a moment.
    Failing {
        turn: TurnId,
        failure: Failure,
        ends_turn: bool,
    },
    /// The harness is waiting out a limit inside the turn, and will retry by itself.
    Retrying(Failure),
    Ended {
        turn: TurnId,
        ending: Ending,
    },
    /// The user cancelled the harness's own wait.
    WaitCancelled,
    Usage(Vec<UsageWindow>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaving {
    /// The user quit the harness.
    Exit,
    /// The user turned to another conversation, or logged out.
    Switch,
    /// The session is gone, and nothing says that the user meant it.
    Vanished,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    pub turn: TurnId,
    pub author: Author,
    pub text: String,
}

/// Who wrote a prompt, as far as the harness shows. One of our jobs may look like a `Person` or a
/// `Machine`; the core knows it by its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Author {
    Person,
    Job(JobId),
    /// The harness's own continuation after a limit.
    Harness,
    /// A script, a task notification or another agent.
    Machine,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Healthy,
    Interrupted,
    Failed {
        failure: Failure,
        /// Whether the model had answered at all in this turn.
        worked: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub kind: FailureKind,
    pub reset: Option<Moment>,
    pub message: String,
    #[schemars(with = "String")]
    pub at: Timestamp,
}

impl Failure {
    /// Keeps as much of the message as a reason can show.
    pub fn new(kind: FailureKind, reset: Option<Moment>, message: &str, at: Timestamp) -> Self {
        Self { kind, reset, message: messages::excerpt(message, 300), at }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    UsageLimit,
    /// Overload, a per-minute rate limit or the network.
    Transient,
    Billing,
    Auth,
    Other,
}

/// A point in time, and whether it is known to the second or only to the minute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Moment {
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub exact: bool,
}

impl Moment {
    pub fn exact(at: Timestamp) -> Self {
        Self { at, exact: true }
    }

    pub fn rough(at: Timestamp) -> Self {
        Self { at, exact: false }
    }

    /// An exact moment from seconds or milliseconds since the epoch, if it lies in this century.
    pub fn from_epoch(epoch: i64) -> Option<Self> {
        let second = if epoch >= 100_000_000_000 { epoch / 1000 } else { epoch };
        let at = Timestamp::from_second(second).ok()?;
        (946_684_800..4_102_444_800).contains(&second).then(|| Self::exact(at))
    }
}

/// The latest turn in a session's transcript.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub turn: TurnId,
    /// The prompt that began it, with its time.
    pub prompt: Option<(Timestamp, Author, String)>,
    /// When it last wrote a line.
    pub active_at: Timestamp,
    /// Whether the model has answered in it.
    pub worked: bool,
    pub ending: Option<Ending>,
    /// How many tokens the next request would re-read.
    pub tokens: Option<u64>,
    pub usage: Vec<UsageWindow>,
    /// When the user cancelled the harness's own wait after it.
    pub wait_cancelled: Option<Timestamp>,
}
