//! The hours in which nothing starts.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::TimeZone;

use crate::core::parse;

/// A daily stretch of local time, which may span midnight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QuietHours {
    from: Time,
    to: Time,
}

impl QuietHours {
    /// The end of the quiet hours, if `at` falls within them.
    pub fn end_after(self, at: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let time = zone.to_datetime(at).time();
        let within = if self.from < self.to {
            self.from <= time && time < self.to
        } else {
            self.from <= time || time < self.to
        };
        within.then(|| parse::next_occurrence(self.to, at, zone)).flatten()
    }
}

impl FromStr for QuietHours {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        let range = lower.strip_prefix("from ").unwrap_or(&lower);
        let separators = ["-", "–", "—", "−", " to ", " until ", " till ", "..", "~"];
        let problem = || format!("{text:?} is not a range of times such as \"23:00-07:00\"");
        let (start, end) =
            separators.iter().find_map(|it| range.split_once(it)).ok_or_else(problem)?;
        let (start, end) = (start.trim(), end.trim());
        let (from, to) = clock(start).zip(clock(end)).ok_or_else(problem)?;

        // On a 24-hour clock, `9-5`, `1-5pm` and `1pm-5` would last 12 hours longer than meant.
        let is_bare = |text: &str| !text.starts_with('0') && matches!(text.parse(), Ok(1..=12_u8));
        let is_long = (to.hour() - from.hour()).rem_euclid(24) > 12;
        let is_24_hour =
            |text: &str| text.get(..2).is_some_and(|hour| matches!(hour.parse(), Ok(13..=24_u8)));
        if is_long && (is_bare(start) && !is_24_hour(end) || is_bare(end) && !is_24_hour(start)) {
            return Err(format!(
                "{text:?} needs am and pm, or a 24-hour clock as in \"23:00-07:00\""
            ));
        }
        if from == to {
            return Err(format!("{text:?} begins and ends at the same time"));
        }
        Ok(Self { from, to })
    }
}

/// One end of a range, where `22`, `22h`, `2200`, `22.00` and `24:00` are times too.
fn clock(text: &str) -> Option<Time> {
    let (hour, minute) = match text.split_once([':', '.', 'h']) {
        Some((hour, "")) => (hour, "00"),
        Some(parts) => parts,
        None => text.split_at_checked(2).filter(|_| text.len() == 4).unwrap_or((text, "00")),
    };
    match (hour.parse(), minute.parse()) {
        (Ok(24), Ok(0)) => Some(Time::midnight()),
        (Ok(hour), Ok(number)) if minute.len() == 2 => Time::new(hour, number, 0, 0).ok(),
        _ => parse::clock(text),
    }
}

impl fmt::Display for QuietHours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |time: Time| {
            let seconds =
                if time.second() == 0 { String::new() } else { format!(":{:02}", time.second()) };
            format!("{:02}:{:02}{seconds}", time.hour(), time.minute())
        };
        write!(f, "{}-{}", show(self.from), show(self.to))
    }
}
