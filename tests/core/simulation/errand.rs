//! What travels to a harness, and what it is doing.

use auto_continue::core::{JobId, Progress};
use jiff::Timestamp;

/// A job on its way to the model.
#[derive(Clone)]
pub struct Parcel {
    pub job: JobId,
    pub errand: Errand,
    pub text: String,
    pub model: String,
    pub forced: bool,
}

/// What a turn is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Errand {
    /// A person's message, on which the model will get this far.
    Message(Progress),
    Notice,
    Prompt,
    Continuation,
    Brief,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Asking,
    Working,
    /// The harness is waiting to repeat the request.
    Retrying,
}

pub struct LiveTurn {
    pub id: String,
    pub job: Option<JobId>,
    pub errand: Errand,
    pub model: String,
    pub since: Timestamp,
    pub stage: Stage,
    pub headless: bool,
    /// The user typed `off` during it.
    pub disowned: bool,
}
