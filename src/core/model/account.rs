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

    /// Takes in a report, which may be older than what is known: usage within a window only grows.
    pub fn learn(&mut self, report: &[UsageWindow]) {
        for new in report {
            match self.windows.iter_mut().find(|known| known.minutes == new.minutes) {
                Some(known) => {
                    if (new.resets_at, new.used_percent) > (known.resets_at, known.used_percent) {
                        *known = *new;
                    }
                }
                None => self.windows.push(*new),
            }
        }
        self.windows.sort_by_key(|window| window.minutes);
    }
}
