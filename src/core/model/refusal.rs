//! What a refused request tells us: which limit it met, and how long to wait.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::{Moment, Scope, Site, minutes};

/// What the provider's refusal amounts to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    pub site: Site,
    pub scope: Scope,
    pub timing: Timing,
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

impl Timing {
    pub fn reset(self) -> Option<Moment> {
        match self.cause {
            Cause::Limit { reset } => reset,
            Cause::Overload => None,
        }
    }
}
