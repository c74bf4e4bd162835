//! Counting the copies of a job that an open harness has yet to submit.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Copies of a job that were handed to an open harness, and have not come back as a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Parked {
    None,
    Copies(u8),
    /// We tried to take them back and could not, so they are blocked if they turn up.
    Stuck(u8),
}

impl Parked {
    fn count(self) -> u8 {
        match self {
            Self::None => 0,
            Self::Copies(count) | Self::Stuck(count) => count,
        }
    }

    pub fn one_more(self) -> Self {
        Self::Copies(self.count().saturating_add(1))
    }

    pub fn one_fewer(self) -> Self {
        match self {
            Self::Copies(count @ 2..) => Self::Copies(count - 1),
            Self::Stuck(count @ 2..) => Self::Stuck(count - 1),
            _ => Self::None,
        }
    }

    pub fn after_withdrawal(self, succeeded: bool) -> Self {
        if succeeded || self.count() == 0 { Self::None } else { Self::Stuck(self.count()) }
    }
}
