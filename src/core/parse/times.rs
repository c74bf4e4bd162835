//! Times as people type them in commands and settings.

use jiff::civil::Time;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::calendar::{Day, Parts};
use super::text::normalise;
use super::{grammar, spoken};
use crate::core::{Moment, TypedTime, hours};

fn whole<T>(parsed: Option<(T, &str)>) -> Option<T> {
    parsed.filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value)
}

pub fn clock(text: &str) -> Option<Time> {
    Some(whole(grammar::clock(&normalise(text)))?.0)
}

pub fn duration(text: &str) -> Option<SignedDuration> {
    let text = normalise(text);
    Some(whole(grammar::duration(text.strip_prefix('+').unwrap_or(&text)))?.0)
}

/// A day without a time of day is left unread, since midnight would be a guess.
fn parts(text: &str) -> Option<Parts> {
    whole(grammar::parts(&normalise(text))).filter(|parts| parts.clock.is_some())
}

/// The time that `text` names, looking ahead from `now`. A full date may lie in the past.
pub fn moment(text: &str, now: Timestamp, zone: &TimeZone) -> Result<TypedTime, String> {
    let plain = spoken::plain(&normalise(text));
    let relative = duration(&plain).map(|span| Moment::exact(now + span).into());
    let absolute = || {
        let parts = parts(&plain)?;
        Some(TypedTime {
            moment: parts.first_from(now, now, zone)?,
            clock: parts.clock.map(|(time, _)| time),
            zone: parts.zone.map(|zone| match zone.iana_name() {
                Some(name) => name.to_owned(),
                None => zone.to_offset(now).to_string(),
            }),
        })
    };
    relative.or_else(absolute).ok_or_else(|| not_a_time(text))
}

/// The zone that [`moment`] gave this name.
pub fn zone(name: &str) -> Option<TimeZone> {
    whole(grammar::zone(&format!("({})", name.to_lowercase())))?
}

pub fn not_a_time(text: &str) -> String {
    format!("\"{text}\" is not a time. Write 3pm, 15:30, +90m, 1h30m, tomorrow 9am or RFC 3339.")
}

/// The time that `text` names, looking back from `now`: `8h` is eight hours ago.
pub fn moment_before(text: &str, now: Timestamp, zone: &TimeZone) -> Result<Timestamp, String> {
    let absolute = || {
        let parts = parts(text)?;
        let back = now - if parts.day.is_some() { hours(7 * 24) } else { hours(24) };
        let weekday = matches!(parts.day, Some(Day::Weekday(_)));
        Some(parts.first_from(back, if weekday { back } else { now }, zone)?.at)
    };
    let problem =
        || format!("\"{text}\" is not a time. Write 8h, 2d, 10pm, friday 9am or RFC 3339.");
    duration(text).map(|span| now - span).or_else(absolute).ok_or_else(problem)
}
