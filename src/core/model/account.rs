//! What sessions that share a quota know together.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Accounts by [`Session::account`](super::Session::account).
pub type Accounts = BTreeMap<String, Account>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Account {
    /// The usage windows as the harness last reported them, shortest first.
    pub windows: Vec<UsageWindow>,
    #[schemars(with = "String")]
    pub reported_at: Timestamp,
    /// When a job last got an answer from the model, which shows that the limit had lifted.
    #[schemars(with = "Option<String>")]
    pub worked_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UsageWindow {
    pub minutes: u32,
    pub used_percent: u8,
    #[schemars(with = "String")]
    pub resets_at: Timestamp,
}

impl Account {
    pub fn open_windows(&self, now: Timestamp) -> impl Iterator<Item = &UsageWindow> {
        self.windows.iter().filter(move |window| window.resets_at > now)
    }

    /// Takes in a report that was made at `at`, unless a later one is known.
    pub fn learn(&mut self, report: &[UsageWindow], at: Timestamp) {
        if at < self.reported_at || report.iter().all(|window| self.windows.contains(window)) {
            return;
        }
        self.reported_at = at;
        self.windows.retain(|known| report.iter().all(|new| new.minutes != known.minutes));
        self.windows.extend(report);
        self.windows.sort_by_key(|window| window.minutes);
    }
}
