//! Small helpers for instants and lengths of time.

use jiff::civil::Time;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const fn seconds(n: i64) -> SignedDuration {
    SignedDuration::from_secs(n)
}

pub const fn minutes(n: i64) -> SignedDuration {
    SignedDuration::from_mins(n)
}

pub const fn hours(n: i64) -> SignedDuration {
    SignedDuration::from_hours(n)
}

/// A point in time, and whether it is known to the second or only to the minute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Moment {
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub exact: bool,
}

/// A time as the user typed it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypedTime {
    pub moment: Moment,
    /// The time of day that they named, if they did. A change of the clocks may skip it on the day.
    pub clock: Option<Time>,
    /// The zone that they named, if they did.
    pub zone: Option<String>,
}

impl From<Moment> for TypedTime {
    fn from(moment: Moment) -> Self {
        Self { moment, clock: None, zone: None }
    }
}

impl Moment {
    pub fn exact(at: Timestamp) -> Self {
        Self { at, exact: true }
    }

    /// An exact moment from seconds or milliseconds since the epoch, if it lies in this century.
    pub fn from_epoch(epoch: i64) -> Option<Self> {
        let second = if epoch >= 100_000_000_000 { epoch / 1000 } else { epoch };
        let at = Timestamp::from_second(second).ok()?;
        (946_684_800..4_102_444_800).contains(&second).then(|| Self::exact(at))
    }
}
