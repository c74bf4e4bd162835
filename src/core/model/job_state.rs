//! How far a job has come, why it is held or was cancelled, and what came of it.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::core::JobId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum JobState {
    Scheduled,
    Held(Hold),
    /// Claimed, and on its way to the harness. To the user it runs only once that has taken it up.
    #[strum(serialize = "scheduled")]
    Sent,
    Running {
        /// Since when its turn has waited for approval.
        #[schemars(with = "Option<String>")]
        approval: Option<Timestamp>,
    },
    Done,
    /// It reached the model, and a limit ended its turn. The rest is a continuation's to do.
    #[strum(serialize = "done")]
    CutShort,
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
    // This lifts when the editor closes, and gives way to the hold that the job had before.
    Editing(Option<Box<Hold>>),
    // These stay until the user releases the job.
    User,
    AfterFailure(JobId),
    NoReceipt,
    MaybeSent,
    Stale,
    Opened,
    Silent,
    CannotSend(String),
    Transferred,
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
    /// The harness to which a fallback moved the work would not take it.
    FallbackRefused,
    /// The work went back to the session from which it had been transferred.
    TakenBack,
}

/// What came of a job that reached the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    #[schemars(with = "String")]
    pub started: Timestamp,
    /// The start of the agent's last message.
    pub last_message: Option<String>,
    pub changes: Changes,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Changes {
    NotYetMeasured,
    /// A diffstat's summary line, or `None` where git cannot tell.
    Measured(Option<String>),
}

impl Hold {
    /// Whether the rules put it on and take it off by themselves.
    pub fn follows_from_state(&self) -> bool {
        use Hold::*;
        matches!(
            self,
            BrokenSettings(_) | HandOff | FarReset | LargeContext | Capped | Vanished | Behind(_)
        )
    }
}
