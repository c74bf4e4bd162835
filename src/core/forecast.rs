//! When a usage window will fill, if it goes on being used as it lately has been.

use jiff::{SignedDuration, Timestamp};

use crate::core::{UsageWindow, minutes};

/// How full a window was at some time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub at: Timestamp,
    pub window: UsageWindow,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Forecast {
    FillsAt(Timestamp),
    LastsUntilReset,
}

const FEWEST_READINGS: usize = 3;
const LEAST_RISE: u8 = 3;

/// The forecast for `window`, from readings in order of time. `None` on too little data.
pub fn forecast(window: &UsageWindow, readings: &[Reading], now: Timestamp) -> Option<Forecast> {
    // Work comes in bursts, so the rate is taken over a good part of the window: 90 minutes of a
    // five-hour one, and two days of a week.
    let length = minutes(window.minutes.into());
    let (look_back, least_span) = (length * 3 / 10, length / 30);
    let is_recent = |it: &&Reading| {
        it.window.minutes == window.minutes
            && it.window.resets_at.duration_since(window.resets_at).abs() <= minutes(2)
            && now.duration_since(it.at) <= look_back
    };
    let recent: Vec<_> = readings.iter().filter(is_recent).collect();
    let (first, last) = (recent.first()?, recent.last()?);
    let rise = last.window.used_percent.saturating_sub(first.window.used_percent);
    let left = 100_u8.saturating_sub(window.used_percent);
    if recent.len() < FEWEST_READINGS
        || rise < LEAST_RISE
        || left == 0
        || last.at.duration_since(first.at) < least_span
    {
        return None;
    }
    // The time since the last reading counts too: nothing was used in it.
    let span: SignedDuration = now.duration_since(first.at);
    let fills_at = now + span * i32::from(left) / i32::from(rise);
    Some(if fills_at < window.resets_at {
        Forecast::FillsAt(fills_at)
    } else {
        Forecast::LastsUntilReset
    })
}
