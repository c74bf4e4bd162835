//! What the sessions that share a quota know together.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::{Scope, Timing, hours, minutes};

/// Accounts by their names, as `Session::account` gives them.
pub type Accounts = BTreeMap<String, Account>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Account {
    /// The usage windows as the harness last reported them, shortest first.
    windows: Vec<UsageWindow>,
    #[schemars(with = "String")]
    reported_at: Timestamp,
    /// When a resumer last asked the harness for them.
    #[schemars(with = "String")]
    asked_at: Timestamp,
    /// When a job last got an answer from the model, which shows that a reset has really come.
    #[schemars(with = "Option<String>")]
    worked_at: Option<Timestamp>,
    limits: Vec<Limit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UsageWindow {
    pub minutes: u32,
    pub used_percent: u8,
    #[schemars(with = "String")]
    pub resets_at: Timestamp,
}

/// The latest that any session has learned about one limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Limit {
    /// See `Launch::quota`.
    pub quota: String,
    pub scope: Scope,
    #[schemars(with = "String")]
    pub refused_at: Timestamp,
    pub timing: Timing,
    pub sign: Sign,
}

/// Whether a limit has been seen to lift before its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    None,
    Lifted(#[schemars(with = "String")] Timestamp),
    /// It seemed to have lifted, and then refused a request again.
    Misleading,
}

impl Limit {
    pub fn is_in_force(&self, at: Timestamp) -> bool {
        !matches!(self.sign, Sign::Lifted(_)) && at < self.timing.ready_at
    }
}

impl Account {
    pub fn open_windows(&self, now: Timestamp) -> impl Iterator<Item = &UsageWindow> {
        self.windows.iter().filter(move |window| window.resets_at > now)
    }

    pub fn reported_at(&self) -> Timestamp {
        self.reported_at
    }

    pub fn asked_at(&self) -> Timestamp {
        self.asked_at
    }

    pub fn worked_at(&self) -> Option<Timestamp> {
        self.worked_at
    }

    pub fn limits(&self) -> &[Limit] {
        &self.limits
    }

    pub fn limit(&self, quota: &str, scope: &Scope) -> Option<&Limit> {
        self.limits.iter().find(|it| it.quota == quota && it.scope == *scope)
    }

    /// When the last of the windows that are full resets.
    pub fn full_until(&self, now: Timestamp) -> Option<Timestamp> {
        self.open_windows(now).filter(|it| it.used_percent >= 100).map(|it| it.resets_at).max()
    }

    /// Takes in a report that was made at `at`, unless a later one is known. One that says nothing
    /// new is noted only now and then, since that costs a hook a write.
    pub fn learn(&mut self, report: &[UsageWindow], at: Timestamp) {
        let is_news = report.iter().any(|window| !self.windows.contains(window));
        if at < self.reported_at || !is_news && at < self.reported_at + minutes(5) {
            return;
        }
        self.reported_at = at;
        self.windows.retain(|known| report.iter().all(|new| new.minutes != known.minutes));
        for new in report {
            self.windows.insert(self.windows.partition_point(|it| it.minutes <= new.minutes), *new);
        }
    }

    pub fn note_asked(&mut self, now: Timestamp) {
        self.asked_at = now;
    }

    pub fn note_work(&mut self, now: Timestamp) {
        self.worked_at = Some(now);
    }

    /// Takes in a refusal, unless a later one by the same limit is known.
    pub fn note_refusal(&mut self, quota: String, scope: Scope, at: Timestamp, timing: Timing) {
        let known = self.limit(&quota, &scope);
        let sign = match known {
            Some(known) if known.refused_at > at => return,
            Some(known) if known.refused_at == at => known.sign,
            Some(known) if known.sign != Sign::None && at < known.timing.lifts_at => {
                Sign::Misleading
            }
            _ => Sign::None,
        };
        let limit = Limit { quota, scope, refused_at: at, timing, sign };
        if known != Some(&limit) {
            let is_stale = |it: &Limit| at.duration_since(it.timing.ready_at) > hours(24);
            self.limits.retain(|it| {
                (&it.quota, &it.scope) != (&limit.quota, &limit.scope) && !is_stale(it)
            });
            self.limits.push(limit);
        }
    }

    pub fn lift_limits(&mut self, quota: &str, now: Timestamp, has_gone: impl Fn(&Limit) -> bool) {
        for limit in &mut self.limits {
            if limit.quota == quota
                && limit.is_in_force(now)
                && now < limit.timing.lifts_at
                && has_gone(limit)
            {
                limit.sign = Sign::Lifted(now);
            }
        }
    }
}
