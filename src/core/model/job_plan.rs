//! What a job is, and the terms on which it goes.

use jiff::Timestamp;
use jiff::civil::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::core::{SessionKey, TurnId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum JobKind {
    Continuation,
    /// The harness's own continuation of an unarmed session, while a hand-off holds it. It is a job
    /// so that the user can see it and release it.
    #[strum(serialize = "continuation")]
    NativeContinuation,
    Prompt {
        preview: String,
        /// The event that queued it, which a harness may deliver twice.
        origin: TurnId,
    },
    Warmup {
        last_result: Option<String>,
    },
    /// The brief with which a new session takes over another's work.
    Transfer {
        from: SessionKey,
        /// A fallback began it, not the user.
        automatic: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Due {
    /// As soon as possible. The time is when it was queued.
    Asap(#[schemars(with = "String")] Timestamp),
    At(#[schemars(with = "String")] Timestamp),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Repeat {
    /// The time of day.
    #[schemars(with = "String")]
    pub at: Time,
    /// The zone that the user named. Otherwise it is the session's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    /// Each run starts a session of its own.
    pub new_session: bool,
}

/// What happens if a limit cuts the job's turn short in a session that is not armed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AfterLimit {
    Continue,
    Stop,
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

/// The guards that the user has waived for a job.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Exemption {
    None,
    ContextSize,
    /// The user said `now`. This lasts for one send.
    Everything,
}

impl Due {
    pub fn time(self) -> Timestamp {
        let (Self::Asap(at) | Self::At(at)) = self;
        at
    }
}
