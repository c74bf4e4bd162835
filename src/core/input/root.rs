//! The one type that the core takes.

use crate::core::{
    Armed, Caller, Command, Delivery, Edit, Event, JobAction, JobId, NewSession, Presence,
    RunSettings, SessionKey, SessionSnapshot, Target, TranscriptTail, Transfer, TurnId, TypedTime,
    UsageReport,
};

#[derive(Clone, Debug)]
pub enum Input {
    /// Nothing has happened but the passing of time.
    Tick,
    /// How a session runs. One that is not known yet begins with this `presence`.
    Describe {
        key: SessionKey,
        settings: Box<RunSettings>,
        presence: Presence,
    },
    /// Arms a session that the user has neither armed nor disarmed, if `AC_ARM` or the settings ask.
    ArmByDefault {
        key: SessionKey,
        asked: Option<Armed>,
    },
    Event(SessionKey, Event),
    /// What the transcript says, which may be more than the hooks have.
    Transcript(SessionKey, Box<TranscriptTail>),
    /// All that can be seen of a session from outside.
    Reconcile(SessionKey, Box<SessionSnapshot>),
    /// A harness's answer, for this account, to the question of how much is used.
    Usage {
        account: String,
        quota: String,
        report: UsageReport,
    },
    /// A command for one session. `turn` is the event that carried it, if it was typed there.
    Command {
        key: SessionKey,
        command: Command,
        turn: TurnId,
        caller: Caller,
    },
    /// A command for jobs, from outside any session.
    Act(JobAction, Target, Caller),
    Edit(JobId, Edit, Caller),
    NewSession(Box<NewSession>, Caller),
    Transfer(Box<Transfer>, Caller),
    Warmup {
        key: SessionKey,
        settings: Box<RunSettings>,
        at: TypedTime,
        daily: bool,
        caller: Caller,
    },
    /// A session's resumer asks for its next step.
    Wake(SessionKey, Box<SessionSnapshot>),
    /// What came of a step.
    Delivery(SessionKey, Delivery),
}

impl Input {
    /// The session that it is about, if it names one.
    pub fn key(&self) -> Option<&SessionKey> {
        match self {
            Self::Describe { key, .. }
            | Self::ArmByDefault { key, .. }
            | Self::Event(key, _)
            | Self::Transcript(key, _)
            | Self::Reconcile(key, _)
            | Self::Command { key, .. }
            | Self::Warmup { key, .. }
            | Self::Wake(key, _)
            | Self::Delivery(key, _) => Some(key),
            Self::Transfer(transfer, _) => Some(&transfer.from),
            Self::Tick
            | Self::Usage { .. }
            | Self::Act(..)
            | Self::Edit(..)
            | Self::NewSession(..) => None,
        }
    }
}
