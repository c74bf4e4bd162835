//! One turn of a conversation: from a prompt until the model has no more to do, or is refused.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::{Failure, JobId, TurnId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Turn {
    id: TurnId,
    /// Counts the conversation's turns, since not every harness names them.
    number: u32,
    origin: Origin,
    /// The job that it is doing.
    job: Option<JobId>,
    #[schemars(with = "String")]
    since: Timestamp,
    /// When it was last known to be running.
    #[schemars(with = "String")]
    active_at: Timestamp,
    progress: Progress,
    state: TurnState,
}

/// What began a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// We missed its prompt.
    Unseen,
    Person,
    Script,
    /// The harness itself: a background task's notice, a scheduled tick or a compaction.
    Notice,
    /// One of our prompts.
    Queue,
    /// Our continuation. It counts towards the cap.
    Continuation,
    /// The harness's own continuation, which counts too.
    Native,
}

/// How much the model has done in a turn.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    #[default]
    Unanswered,
    /// It has talked or read.
    Answered,
    /// It has edited a file or run a command.
    Acted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TurnState {
    Running,
    /// A hook has reported a failure, which the transcript has not yet borne out.
    Failing(UnconfirmedFailure),
    /// The model has finished, but another plugin's hook may send it back to work.
    Finishing,
    /// The model has finished, and agents that it started are still working in the background.
    AwaitingAgents,
    Ended {
        #[schemars(with = "String")]
        at: Timestamp,
        how: End,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnconfirmedFailure {
    pub failure: Failure,
    /// False if the harness may yet retry.
    pub ends_turn: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum End {
    Healthy,
    /// The user interrupted it, or we will never hear how it ended.
    Interrupted,
    /// By a limit or an overload.
    Stopped,
    /// By an error that waiting will not mend.
    Failed(String),
}

impl Turn {
    /// The turn after `previous`. A job whose turn had not ended goes on in it.
    pub fn after(previous: Option<&Turn>, id: TurnId, origin: Origin, at: Timestamp) -> Self {
        let job = previous.filter(|it| it.is_live()).and_then(|it| it.job.clone());
        Self {
            id,
            number: previous.map_or(1, |it| it.number.wrapping_add(1)),
            origin,
            progress: if job.is_some() { Progress::Answered } else { Progress::Unanswered },
            job,
            since: at,
            active_at: at,
            state: TurnState::Running,
        }
    }

    pub fn id(&self) -> &TurnId {
        &self.id
    }

    pub fn number(&self) -> u32 {
        self.number
    }

    pub fn origin(&self) -> Origin {
        self.origin
    }

    pub fn job(&self) -> Option<&JobId> {
        self.job.as_ref()
    }

    pub fn since(&self) -> Timestamp {
        self.since
    }

    pub fn active_at(&self) -> Timestamp {
        self.active_at
    }

    pub fn progress(&self) -> Progress {
        self.progress
    }

    pub fn state(&self) -> &TurnState {
        &self.state
    }

    pub fn ended(&self) -> Option<(Timestamp, &End)> {
        match &self.state {
            TurnState::Ended { at, how } => Some((*at, how)),
            _ => None,
        }
    }

    pub fn is_live(&self) -> bool {
        self.ended().is_none()
    }

    /// Whether the model has finished, though the turn may not be over.
    pub fn is_winding_down(&self) -> bool {
        matches!(self.state, TurnState::Finishing | TurnState::AwaitingAgents)
    }

    pub fn was_answered(&self) -> bool {
        self.progress > Progress::Unanswered
    }

    pub fn counts_towards_cap(&self) -> bool {
        matches!(self.origin, Origin::Continuation | Origin::Native)
    }

    pub fn unconfirmed_failure(&self) -> Option<&UnconfirmedFailure> {
        match &self.state {
            TurnState::Failing(unconfirmed) => Some(unconfirmed),
            _ => None,
        }
    }

    pub fn learn_id(&mut self, id: TurnId) {
        self.id = id.or(self.id.take());
    }

    pub fn assign(&mut self, origin: Origin, job: Option<JobId>) {
        (self.origin, self.job) = (origin, job.or(self.job.take()));
    }

    pub fn advance(&mut self, progress: Progress, at: Timestamp) {
        (self.progress, self.active_at) = (self.progress.max(progress), self.active_at.max(at));
    }

    pub fn enter(&mut self, state: TurnState, now: Timestamp) {
        (self.state, self.active_at) = (state, now);
    }

    pub fn end(&mut self, how: End, now: Timestamp) {
        self.state = TurnState::Ended { at: now, how };
    }
}
