//! Finding the reset time in an error message.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{grammar, pattern};
use crate::core::{Moment, minutes, seconds};

/// The reset that normalised `text` names, read against the time at which it was written.
pub fn find(text: &str, now: Timestamp, zone: &TimeZone) -> Option<Moment> {
    instant_field(text).or_else(|| delay_field(text, now)).or_else(|| prose(text, now, zone))
}

/// `"resets_at": 1775317531`, `quotaResetTimeStamp: "2025-…Z"`, `limit reached|1749924000`.
fn instant_field(text: &str) -> Option<Moment> {
    let field = pattern!(
        r#"(?:\||resets?[_-]?(?:at|time|timestamp)?\\?"? ?[:=] ?\\?"?)(\d{10,13}\b|\d{4}-[\d-]+t[\d:.]+(?:z|[+-][\d:]+))"#
    );
    let (_, [value]) = field.captures(text)?.extract();
    let epoch = value.parse().ok().or_else(|| Some(value.parse::<Timestamp>().ok()?.as_second()));
    Moment::from_epoch(epoch?)
}

/// `"resets_in_seconds": 602705`, `retry-after: 7200`, `"retryDelay": "34s"`.
fn delay_field(text: &str, now: Timestamp) -> Option<Moment> {
    let field = pattern!(
        r#"(?:resets?_(?:in|after)_seconds|retry[_-]?(?:after|delay)(?:_seconds)?)\\?"? ?[:=] ?\\?"?(\d{1,7})(?:\.\d+)?s?\b"#
    );
    let (_, [value]) = field.captures(text)?.extract();
    Some(Moment::exact(now + seconds(value.parse().ok()?)))
}

/// A time that follows a word such as "resets" or "try again".
fn prose(text: &str, now: Timestamp, zone: &TimeZone) -> Option<Moment> {
    const CUES: [&str; 15] = [
        "reset",
        "again",
        "retry",
        "wait",
        "until",
        "access",
        "available",
        "ends",
        "renew",
        "refresh",
        "resume",
        "continu",
        "back",
        "restore",
        "lift",
    ];
    let fillers = pattern!(
        r"^[a-z]*(?:[ :,~*\[]|(?:at|in|on|after|for|by|about|around|approximately|automatically|time|is|less than|under)\b)*"
    );
    let mut cues: Vec<_> = CUES.iter().flat_map(|cue| text.match_indices(cue)).collect();
    cues.sort_unstable();
    cues.into_iter().find_map(|(start, _)| {
        let rest = &text[start + fillers.find(&text[start..])?.end()..];
        if let Some(((span, exact), _)) = grammar::duration(rest) {
            return Some(Moment { at: now + span, exact });
        }
        // Harnesses drop the seconds, so a time that is just past means today, not tomorrow.
        grammar::parts(rest)?.0.first_from(now - minutes(2), now, zone)
    })
}
