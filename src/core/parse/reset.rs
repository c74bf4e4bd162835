//! Finding the reset time in an error message.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::grammar;
use super::text::pattern;
use crate::core::{Moment, minutes, seconds};

/// The reset that normalised `text` names, read against the time at which it was written.
pub fn find(text: &str, now: Timestamp, zone: &TimeZone) -> Option<Moment> {
    instant_field(text)
        .or_else(|| delay_field(text, now))
        .or_else(|| prose(text, now, zone))
        .or_else(|| retry_field(text, now))
}

/// When the harness itself will next try: `[retrying in 2m 22s]`.
pub fn countdown(text: &str, now: Timestamp) -> Option<Moment> {
    let ((span, exact), _) = grammar::duration(text.split_once("retrying in ")?.1)?;
    Some(Moment { at: now + span, exact })
}

/// `"resets_at": 1775317531`, `quotaResetTimeStamp: "2025-…Z"`, `limit reached|1749924000`.
fn instant_field(text: &str) -> Option<Moment> {
    let field = pattern!(
        r#"(?:\||resets?[_-]?(?:at|time|timestamp|date)?["']? ?[:=] ?["']?)"#,
        r"(\d{10,13}\b|\d{4}-[\d-]+t[\d:.]+(?:z|[+-][\d:]+))",
    );
    let (_, [value]) = field.captures(text)?.extract();
    let epoch = value.parse().ok().or_else(|| Some(value.parse::<Timestamp>().ok()?.as_second()));
    Moment::from_epoch(epoch?)
}

/// `"resets_in_seconds": 602705`, `"reset_seconds": 1768`.
fn delay_field(text: &str, now: Timestamp) -> Option<Moment> {
    let field =
        pattern!(r#"(?:resets?_?(?:in|after)?|cooldown)_?seconds["']? ?[:=] ?["']?(\d{1,7})\b"#);
    let (_, [value]) = field.captures(text)?.extract();
    Some(Moment::exact(now + seconds(value.parse().ok()?)))
}

/// `retry-after: 7200`, `retry-after-ms=997000`, `"retryDelay": "34s"`.
fn retry_field(text: &str, now: Timestamp) -> Option<Moment> {
    let field = pattern!(
        r#"retry[_-]?(?:after|delay)[_-]?(ms|seconds)?["']? ?[:=] ?["']?(\d{1,10})(?:\.\d+)?s?\b"#
    );
    let found = field.captures(text)?;
    let in_millis = found.get(1).is_some_and(|unit| unit.as_str() == "ms");
    let delay = found[2].parse::<i64>().ok()? / if in_millis { 1000 } else { 1 };
    (delay < 10_000_000).then(|| Moment::exact(now + seconds(delay)))
}

/// A time that follows a word such as "resets" or "try again".
fn prose(text: &str, now: Timestamp, zone: &TimeZone) -> Option<Moment> {
    const CUES: [&str; 19] = [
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
        "recover",
        "replenish",
        "cooldown",
        "cooling down",
    ];
    let fillers = pattern!(
        r#"^[a-z]*(?:[ :,~*\["'_-]|(?:at|in|on|after|for|by|about|around|approximately|down"#,
        r"|automatically|daily|time|is|less than|under)\b)*",
    );
    let mut cues: Vec<_> = CUES.iter().flat_map(|cue| text.match_indices(cue)).collect();
    cues.retain(|(start, _)| !text[*start..].starts_with("retrying"));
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
