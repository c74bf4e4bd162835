//! What harnesses tell us, through their hooks and their transcripts.

use jiff::Timestamp;

use crate::core::{Failure, JobId, Progress, StalledAgent, TurnId, UsageWindow};

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A harness process took the session up. `by_user` means that a person reopened it.
    Opened {
        by_user: bool,
    },
    /// The session began as a copy of another, whose id not every harness gives.
    Forked(Option<String>),
    Closed(Leaving),
    /// The user went back to an earlier point of the conversation.
    Rewound,
    /// The harness submits prompts with these texts by itself, so they are not a person's.
    AutomaticPrompts(Vec<String>),
    /// A prompt is about to reach the model, and can still be blocked.
    Prompt(Prompt),
    /// The model has got this far in the running turn.
    Progress(Progress),
    /// The agent's latest message.
    Said(String),
    /// About how many tokens the next request will read.
    Tokens(u64),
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
    AgentStalled(StalledAgent),
    /// The model has finished, though a hook may yet send it back to work. `agents` are the ids of
    /// the subagents that are still working.
    Finishing {
        turn: TurnId,
        agents: Vec<String>,
    },
    Ended {
        turn: TurnId,
        ending: Ending,
    },
    Usage(Vec<UsageWindow>),
    /// The user has chosen this model for the session.
    ModelChosen(String),
    /// The harness is about to submit its own continuation, which can be dropped here with less
    /// noise than as a prompt. If it is not, the prompt follows.
    NativeContinuation,
    /// The harness is waiting out a limit inside the turn, and will retry by itself.
    NativeRetry(Failure),
    /// The user cancelled the harness's own wait.
    NativeWaitCancelled,
    /// Typing our command made the harness drop its own wait.
    NativeWaitLost,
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
    Native,
    /// A script, a task notification, a scheduled tick or another agent.
    Machine,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Healthy,
    Interrupted,
    Failed {
        failure: Failure,
        /// Whether the model had answered in this turn. `None` if that cannot be told.
        worked: Option<bool>,
    },
}

/// The latest turn in a session's transcript.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TranscriptTail {
    pub turn: TurnId,
    /// The prompt that began it, with its time.
    pub prompt: Option<(Timestamp, Author, String)>,
    /// When it last wrote a line.
    pub active_at: Timestamp,
    pub progress: Progress,
    pub ending: Option<Ending>,
    pub last_message: Option<String>,
    /// How many tokens the next request would re-read.
    pub tokens: Option<u64>,
    pub usage: Vec<UsageWindow>,
    /// When the user cancelled the harness's own wait after it.
    pub wait_cancelled: Option<Timestamp>,
    /// Subagents that a limit has ended, whose own transcripts now give the exact reset.
    pub stalled_agents: Vec<StalledAgent>,
}

/// A harness's answer to the question of how much of an account is used.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UsageReport {
    pub windows: Vec<UsageWindow>,
    /// Whether the account may make requests. `None` if the answer does not say, or may be old.
    pub allowed: Option<bool>,
    /// The same for single models, by their lower-case names.
    pub models_allowed: Vec<(String, bool)>,
}
