//! A turn that a limit or an overload cut short.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SessionKey;
use crate::core::{Moment, hours, minutes};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stop {
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub timing: Timing,
    pub fate: Fate,
    /// A turn has ended healthy since, so the limit no longer applies to this session.
    pub lifted: bool,
    pub own_wait: OwnWait,
    pub hand_off: HandOff,
    /// When the user last armed, queued or released, having seen this stop.
    #[schemars(with = "Option<String>")]
    pub affirmed: Option<Timestamp>,
    /// The session vanished while it waited.
    pub orphaned: bool,
    /// It was read from a hook's message, and the transcript may yet correct it.
    pub provisional: bool,
    pub worktree: Option<Survey>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Timing {
    pub cause: Cause,
    /// When the limit is expected to lift: the reset, or the end of a back-off.
    #[schemars(with = "String")]
    pub lifts_at: Timestamp,
    /// The same with the margin added.
    #[schemars(with = "String")]
    pub ready_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Limit { reset: Option<Moment> },
    Overload,
}

/// What has become of the one continuation that a stop may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Open,
    /// The user does not want it. Arming again reopens it.
    Declined,
    Capped,
    /// It has been sent, by us or by the harness.
    Claimed,
    /// The conversation went on without it.
    MovedOn,
}

/// Whether the harness means to resume the session by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OwnWait {
    None,
    /// With a prompt of its own, which we can block.
    Prompt,
    /// By repeating the request within the turn.
    Retry,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HandOff {
    None,
    To {
        successor: SessionKey,
        #[schemars(with = "String")]
        at: Timestamp,
    },
    Released,
}

/// Fingerprints of the worktree, at the stop and when last looked at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Survey {
    pub first: Option<String>,
    pub latest: Option<String>,
    #[schemars(with = "String")]
    pub at: Timestamp,
}

impl Cause {
    pub fn is_same_limit(self, other: Self) -> bool {
        match (self, other) {
            (Self::Limit { reset: Some(a) }, Self::Limit { reset: Some(b) }) => {
                a.at.duration_since(b.at).abs() <= minutes(2)
            }
            _ => self == other && self != Self::Overload,
        }
    }
}

impl Stop {
    pub fn is_limit(&self) -> bool {
        matches!(self.timing.cause, Cause::Limit { .. })
    }

    pub fn reset(&self) -> Option<Moment> {
        match self.timing.cause {
            Cause::Limit { reset } => reset,
            Cause::Overload => None,
        }
    }

    pub fn is_far(&self) -> bool {
        self.timing.lifts_at.duration_since(self.at) > hours(24)
    }

    /// Whether arming would schedule a continuation for it.
    pub fn can_continue(&self) -> bool {
        !self.lifted && matches!(self.fate, Fate::Open | Fate::Declined | Fate::Capped)
    }

    /// The user has asked for its continuation after all.
    pub fn reopen(&mut self, now: Timestamp) {
        (self.fate, self.affirmed, self.orphaned) = (Fate::Open, Some(now), false);
    }

    pub fn release_hand_off(&mut self) {
        if self.hand_off != HandOff::None {
            self.hand_off = HandOff::Released;
        }
    }

    pub fn needs_survey(&self) -> bool {
        !self.lifted && self.worktree.is_none()
    }

    pub fn worktree_changed(&self) -> bool {
        matches!(&self.worktree, Some(Survey { first: Some(a), latest: Some(b), .. }) if a != b)
    }
}
