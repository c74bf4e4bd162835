//! What a rule has to say. It is put into words only once the state has settled.

use crate::core::{Caller, JobAction, JobId, SessionKey, Step};

#[derive(Default)]
pub struct Effect {
    pub reply: Option<(Reply, Caller)>,
    pub block: Option<Block>,
    pub notice: Option<Notice>,
    pub text: Option<(JobId, String)>,
    pub step: Option<Step>,
}

pub enum Reply {
    Armed { key: SessionKey, warn_of_approval: bool },
    Disarmed { key: SessionKey, cancelled: bool },
    Queued { key: SessionKey, job: JobId, warn_of_approval: bool },
    Acted { action: JobAction, jobs: Vec<JobId>, native_blocked: Option<SessionKey> },
    Job(JobId),
    Transferred { from: SessionKey, job: Option<JobId> },
    Status(SessionKey),
    Help,
}

pub enum Block {
    Native(SessionKey, NativeBlock),
    /// A copy of this job, which the harness had parked, is no longer wanted.
    Withheld(SessionKey, JobId),
}

/// The evidence on which the harness's own continuation is blocked.
#[derive(Clone, Debug, PartialEq)]
pub enum NativeBlock {
    AlreadyContinued,
    Declined,
    Capped,
    MovedOn,
    /// The user, or a setting of theirs, holds or puts off this continuation of ours.
    Deferred(JobId),
}

/// What a person who writes in session `here` is told about other sessions.
pub struct Notice {
    pub here: SessionKey,
    /// Those that are now held, because their work is being taken up here.
    pub held: Vec<SessionKey>,
    /// Those in this worktree that are still going to resume.
    pub waiting: Vec<SessionKey>,
    /// The session to which this one's work was transferred.
    pub moved_to: Option<SessionKey>,
}

impl Effect {
    pub fn reply(reply: Reply, caller: Caller) -> Self {
        Self { reply: Some((reply, caller)), ..Self::default() }
    }

    pub fn block(block: Option<Block>) -> Self {
        Self { block, ..Self::default() }
    }
}
