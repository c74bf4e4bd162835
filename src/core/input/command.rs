//! What the user can ask for.

use crate::core::{Harness, JobAction, Request, RunSettings, SessionKey, Side, When};

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    On(Arm),
    Off,
    Queue(Request),
    Act(JobAction, Target),
    Status,
    Help,
}

/// The options of `on`. Each one that is left out keeps its value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arm {
    /// It is for every open session, so it overrules nothing that was decided about this one.
    pub blanket: bool,
    pub detached: bool,
    pub priority: Option<i32>,
    pub message: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    All,
    /// The jobs of the session that the command is for.
    Here,
    /// The job whose id begins so.
    Id(String),
}

/// Where a command came from.
#[derive(Clone, Copy, Debug)]
pub struct Caller {
    /// How the user calls us there, for replies that name a command.
    pub command_prefix: &'static str,
    /// False if an agent may have run it, which must not be able to reset its own cap.
    pub is_person: bool,
}

/// A change to a queued prompt.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// It is about to be opened in an editor.
    Open,
    /// The editor has closed.
    Close,
    Text(String),
    Time(When),
    /// Moves it next to the job whose id begins so.
    Move(Side, String),
}

/// A prompt for a session that does not exist yet.
#[derive(Clone, Debug)]
pub struct NewSession {
    pub harness: Harness,
    pub settings: RunSettings,
    pub request: Request,
}

/// Moves a session's work to a new session in another harness.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub from: SessionKey,
    pub harness: Harness,
    pub route: TransferRoute,
}

#[derive(Clone, Debug)]
pub enum TransferRoute {
    /// We start the new session headless, with this brief. It keeps the old one's title, worktree
    /// and `AC_*` variables, whatever `settings` says.
    Headless { settings: Box<RunSettings>, brief: String, automatic: bool },
    /// The user opens it in a terminal.
    ByHand,
}

impl Caller {
    pub fn person_in(harness: Harness) -> Self {
        Self { command_prefix: harness.command(), is_person: true }
    }
}

impl Target {
    pub fn named(word: &str) -> Self {
        match word.trim().to_lowercase() {
            word if word == "all" => Self::All,
            word => Self::Id(word),
        }
    }
}
