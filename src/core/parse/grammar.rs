//! The small grammar of times that typed arguments and limit messages share.
//!
//! A time is a duration, or any of a day, a clock time and a zone in any order. Each parser takes
//! normalised text and returns what it read from the front, with the rest.

use jiff::SignedDuration;
use jiff::civil::{Time, Weekday};
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use regex_lite::{Captures, Regex};

use super::calendar::{Day, Parts};
use super::text::pattern;

type Parsed<'a, T> = Option<(T, &'a str)>;

/// No limit lasts longer, and the bound keeps all later arithmetic in range.
const LONGEST: SignedDuration = SignedDuration::from_hours(400 * 24);

fn take<'a>(pattern: &Regex, text: &'a str) -> Parsed<'a, Captures<'a>> {
    let found = pattern.captures(text)?;
    let rest = &text[found.get(0)?.end()..];
    Some((found, rest))
}

fn number<T: std::str::FromStr>(found: &Captures, group: usize) -> Option<T> {
    found.get(group)?.as_str().parse().ok()
}

/// `90m`, `1h30m`, `5 days, 22 hours and 11 minutes`. The flag is set if it counts seconds.
pub fn duration(text: &str) -> Parsed<'_, (SignedDuration, bool)> {
    let term = pattern!(r"^(?:,? (?:and )?)?(\d{1,9}(?:\.\d+)?|an?\b|one\b) ?([a-z]+)");
    let (mut total, mut exact, mut rest) = (0.0, false, text);
    while let Some((found, after)) = take(term, rest) {
        let unit = match &found[2] {
            "ms" | "millisecond" | "milliseconds" => 0.001,
            "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
            "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => 86_400.0,
            "w" | "week" | "weeks" => 604_800.0,
            _ => break,
        };
        total += unit * number(&found, 1).unwrap_or(1.0);
        exact = unit <= 1.0;
        rest = after;
    }
    let total = SignedDuration::try_from_secs_f64(total).ok()?;
    (rest.len() < text.len() && total <= LONGEST).then_some(((total, exact), rest))
}

/// `3pm`, `3:30 p.m.`, `15:30`, `15:30:10`, `noon`. The flag is set if it counts seconds.
pub fn clock(text: &str) -> Parsed<'_, (Time, bool)> {
    if let Some((word, rest)) = take(pattern!(r"^(noon|midnight)\b"), text) {
        return Some((
            (Time::constant(if &word[1] == "noon" { 12 } else { 0 }, 0, 0, 0), false),
            rest,
        ));
    }
    let digits = pattern!(r"^(\d\d?)(?:[:.](\d\d)(?::(\d\d)(?:\.\d+)?)?)?(?: ?([ap])\.?m\b\.?)?");
    let (found, rest) = take(digits, text)?;
    let hour: i8 = number(&found, 1)?;
    let hour = match found.get(4).map(|half| half.as_str()) {
        Some(_) if !(1..=12).contains(&hour) => return None,
        Some(half) => hour % 12 + if half == "p" { 12 } else { 0 },
        None if found[0].contains(':') => hour,
        None => return None,
    };
    let second = number(&found, 3);
    let time = Time::new(hour, number(&found, 2).unwrap_or(0), second.unwrap_or(0), 0).ok()?;
    (!rest.starts_with(|c: char| c.is_ascii_digit())).then_some(((time, second.is_some()), rest))
}

/// The position in `names` of the one that `word` spells or abbreviates.
fn name_index(names: &str, word: &str) -> Option<i8> {
    names.split(' ').zip(1..).find(|(name, _)| name.starts_with(word)).map(|(_, index)| index)
}

fn month(word: &str) -> Option<i8> {
    let names =
        "january february march april may june july august september october november december";
    name_index(names, word)
}

/// `tomorrow`, `Mon`, `Jan 5th, 2027`, `5 January`, `2027-01-05`, `1/5/2027`, `01-05`.
fn day(text: &str) -> Parsed<'_, Day> {
    let date = |year, month: Option<i8>, day: Option<i8>, rest| {
        Some((Day::Date { year, month: month?, day: day? }, rest))
    };
    if let Some((it, rest)) = take(pattern!(r"^(\d{4})[-/](\d\d?)[-/](\d\d?)t?"), text) {
        return date(number(&it, 1), number(&it, 2), number(&it, 3), rest);
    }
    // Every harness that prints slashes puts the month first.
    if let Some((it, rest)) = take(pattern!(r"^(\d\d?)/(\d\d?)/(\d{4})\b"), text) {
        return date(number(&it, 3), number(&it, 1), number(&it, 2), rest);
    }
    if let Some((it, rest)) = take(pattern!(r"^(\d\d?)-(\d\d?) "), text) {
        // Without a clock time after it, `5-10` is more likely a range.
        return clock(rest).and(date(None, number(&it, 1), number(&it, 2), rest));
    }
    let day_first =
        pattern!(r"^(\d\d?)(?:st|nd|rd|th)? (?:of )?([a-z]{3,9})\b\.?(?:,? (\d{4})\b)?");
    if let Some((it, rest)) = take(day_first, text) {
        return date(number(&it, 3), month(&it[2]), number(&it, 1), rest);
    }
    let (word, rest) = take(pattern!(r"^([a-z]{3,9})\b\.?"), text)?;
    if let Some(month) = month(&word[1]) {
        let (it, rest) = take(pattern!(r"^ (\d\d?)(?:st|nd|rd|th)?\b(?:,? (\d{4})\b)?"), rest)?;
        return date(number(&it, 2), Some(month), number(&it, 1), rest);
    }
    let weekdays = "monday tuesday wednesday thursday friday saturday sunday";
    let day = match &word[1] {
        "today" => Day::Ahead(0),
        "tomorrow" => Day::Ahead(1),
        word => Day::Weekday(Weekday::from_monday_one_offset(name_index(weekdays, word)?).ok()?),
    };
    Some((day, rest))
}

/// `(Europe/Berlin)`, `UTC`, `GMT-3`, `+05:30`, `Z`, `PST`. A zone that is named but unknown reads
/// as `Some(None)`, which must not be mistaken for local time.
pub fn zone(text: &str) -> Parsed<'_, Option<TimeZone>> {
    let offset = pattern!(r"^\(?(?:utc|gmt)? ?([+-])(\d\d?)(?::?(\d\d))?\b\)?");
    if let Some((it, rest)) = take(offset, text) {
        let seconds = number::<i32>(&it, 2)? * 3600 + number(&it, 3).unwrap_or(0) * 60;
        let offset = Offset::from_seconds(if &it[1] == "-" { -seconds } else { seconds });
        return Some((offset.ok().map(TimeZone::fixed), rest));
    }
    let (it, rest) = take(pattern!(r"^\(?([a-z]+(?:/ ?[a-z0-9_+-]+)*)\)?"), text)?;
    let fixed = |hours| Some((Some(TimeZone::fixed(Offset::constant(hours))), rest));
    // People write PST all year round for Pacific time, so the American names follow the region.
    let name = match &it[1] {
        "z" | "utc" | "gmt" => return fixed(0),
        "bst" | "cet" => return fixed(1),
        "cest" | "eet" => return fixed(2),
        "eest" | "msk" => return fixed(3),
        "sgt" | "hkt" | "beijing" => return fixed(8),
        "jst" | "kst" => return fixed(9),
        "aest" => return fixed(10),
        "aedt" => return fixed(11),
        "ist" => "Asia/Kolkata",
        "et" | "est" | "edt" | "eastern" => "America/New_York",
        "ct" | "cst" | "cdt" => "America/Chicago",
        "mt" | "mst" | "mdt" => "America/Denver",
        "pt" | "pst" | "pdt" | "pacific" => "America/Los_Angeles",
        name => name,
    };
    // The bundled copy has the old names, such as Asia/Calcutta, that some systems leave out.
    let zone = TimeZoneDatabase::bundled().get(&name.replace(' ', "")).ok();
    let bracketed = it[0].starts_with('(');
    (name.contains('/') && (bracketed || zone.is_some()) || bracketed && zone.is_some())
        .then_some((zone, rest))
}

/// A day, a clock time and a zone, in any order, of which one of the first two must be there.
pub fn parts(text: &str) -> Parsed<'_, Parts> {
    let (mut parts, mut rest) = (Parts::default(), text);
    loop {
        let (_, next) = take(pattern!(r"^(?:[ ,@]|(?:at|on|the|next)\b)*"), rest)?;
        if let Some((clock, after)) = clock(next).filter(|_| parts.clock.is_none()) {
            (parts.clock, rest) = (Some(clock), after);
        } else if let Some((day, after)) = day(next).filter(|_| !parts.has_date()) {
            (parts.day, rest) = (Some(day), after);
        } else if let Some((zone, after)) = zone(next).filter(|_| parts.wants_zone()) {
            (parts.zone, rest) = (Some(zone?), after);
        } else {
            return (parts.clock.is_some() || parts.day.is_some()).then_some((parts, rest));
        }
    }
}
