//! The limits on each account and on its models.

use std::collections::BTreeMap;

use auto_continue::core::*;
use fastrand::Rng;
use jiff::Timestamp;

/// An account, and one of its models or else all of them.
pub type Quota = (Harness, Option<String>);

#[derive(Clone, Copy)]
pub struct Window {
    /// The reset that the provider names, and the one that it keeps.
    pub named: Timestamp,
    kept: Timestamp,
}

#[derive(Default)]
pub struct Provider {
    full: BTreeMap<Quota, Window>,
    /// When there was last a sign that each quota can be used.
    signs: BTreeMap<Quota, Timestamp>,
}

fn quotas(harness: Harness, model: &str) -> [Quota; 2] {
    [(harness, None), (harness, Some(model.to_owned()))]
}

impl Provider {
    pub fn limit(&self, harness: Harness, model: &str, now: Timestamp) -> Option<(Quota, Window)> {
        quotas(harness, model).into_iter().find_map(|quota| {
            let window = *self.full.get(&quota).filter(|it| now < it.kept)?;
            Some((quota, window))
        })
    }

    /// The limit that a request meets, which is a new one if none is in force.
    pub fn run_out(
        &mut self,
        harness: Harness,
        model: &str,
        now: Timestamp,
        rng: &mut Rng,
    ) -> (Quota, Window) {
        self.limit(harness, model, now).unwrap_or_else(|| {
            let wait = seconds(if rng.u8(..20) == 0 { 200_000 } else { rng.i64(60..7000) });
            let kept = match rng.u8(..6) {
                0 => wait + seconds(rng.i64(20..2000)),
                1 => wait / 4,
                _ => wait,
            };
            let quota = rng.choice(quotas(harness, model)).unwrap();
            let window = Window { named: now + wait, kept: now + kept };
            self.full.insert(quota.clone(), window);
            (quota, window)
        })
    }

    pub fn note_answer(&mut self, harness: Harness, model: &str, now: Timestamp) {
        self.signs.extend(quotas(harness, model).map(|quota| (quota, now)));
    }

    /// Its word on the whole account, which is now and then stale.
    pub fn usage(&mut self, harness: Harness, now: Timestamp, rng: &mut Rng) -> UsageReport {
        let allowed = self.limit(harness, "", now).is_none() || rng.u8(..5) == 0;
        self.signs.extend(allowed.then_some(((harness, None), now)));
        UsageReport { allowed: Some(allowed), ..UsageReport::default() }
    }

    pub fn showed_a_sign(&self, quota: &Quota, since: Timestamp) -> bool {
        self.signs.get(quota).is_some_and(|at| *at >= since)
    }
}
