//! Past readings of each account's usage windows, one line each.

use std::io::Write;

use camino::Utf8PathBuf;
use jiff::Timestamp;

use super::directory::Store;
use super::{files, logs};
use crate::core::forecast::Reading;
use crate::core::{UsageWindow, digest};
use crate::os;

const MOST_BYTES: u64 = 64 << 10;

impl Store {
    fn usage_path(&self, account: &str) -> Utf8PathBuf {
        self.root().join("usage").join(format!("{}.log", digest(account)))
    }

    pub fn note_usage(&self, account: &str, at: Timestamp, windows: &[UsageWindow]) {
        let path = self.usage_path(account);
        let line = |it: &UsageWindow| {
            format!(
                "{} {} {} {}\n",
                at.as_second(),
                it.minutes,
                it.used_percent,
                it.resets_at.as_second()
            )
        };
        let _ = logs::trim(&path, MOST_BYTES);
        let file = files::open(&path, os::private().append(true).create(true));
        let _ = file.and_then(|mut file| {
            file.write_all(windows.iter().map(line).collect::<String>().as_bytes())
        });
    }

    pub fn usage_readings(&self, account: &str) -> Vec<Reading> {
        let reading = |line: &str| {
            let numbers: Vec<i64> =
                line.split(' ').map(|it| it.parse().ok()).collect::<Option<_>>()?;
            let [at, minutes, used, resets_at] = numbers.try_into().ok()?;
            let (minutes, used_percent) = (minutes.try_into().ok()?, used.try_into().ok()?);
            let window = UsageWindow {
                minutes,
                used_percent,
                resets_at: Timestamp::from_second(resets_at).ok()?,
            };
            Some(Reading { at: Timestamp::from_second(at).ok()?, window })
        };
        std::fs::read_to_string(self.usage_path(account))
            .unwrap_or_default()
            .lines()
            .filter_map(reading)
            .collect()
    }
}
