//! Splitting a line into the time at its start, if it has one, and the prompt.
//!
//! To send a prompt now that was meant for later costs a request, and to refuse one costs only a
//! message. So a line that may or may not begin with a time is refused.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::spoken::with_digits;
use super::text::{SEND_ANYWAY, head, is_among, is_slip_of, normalise, pattern, split_word};
use super::times::{duration, moment, not_a_time};
use crate::core::TypedTime;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum When {
    Now,
    At(TypedTime),
    /// At the account's next reset.
    Reset,
}

/// No way of writing a time takes more.
const MOST_WORDS: usize = 8;
const MOST_BYTES: usize = 120;

/// The value of `--at`: a time, `reset` or `now`.
pub fn when(text: &str, now: Timestamp, zone: &TimeZone) -> Result<When, String> {
    let reset = pattern!(
        r"^(?:(?:at |after )?(?:the |my )?(?:next )?(?:(?:usage |rate )?limit |quota )?reset",
        r"|(?:after|when|once) (?:the |my )?(?:(?:usage |rate )?limits?|quota|usage|it) ",
        r"(?:resets?|(?:has|is) reset|lifts))$",
    );
    match normalise(text).as_str() {
        "now" => Ok(When::Now),
        plain if reset.is_match(plain) => Ok(When::Reset),
        _ => moment(text, now, zone).map(When::At),
    }
}

/// Splits `at 3pm run the tests` or `in 2h run the tests` into the time and the prompt. A line
/// that does not begin with a time is all prompt, for now.
pub fn timed<'a>(
    line: &'a str,
    now: Timestamp,
    zone: &TimeZone,
) -> Result<(When, &'a str), String> {
    let start = line.trim_start();
    let (first, after_first) = split_word(start);
    let found = if first.eq_ignore_ascii_case("at") {
        after_at(after_first, now, zone)
    } else {
        without_at(start, now, zone)
    };
    let found = found.and_then(|found| match (found, vague_time(start)) {
        (None, Some(problem)) => Err(problem),
        (found, _) => Ok(found),
    });
    Ok(found.map_err(|problem| format!("{problem} {SEND_ANYWAY}"))?.unwrap_or((When::Now, line)))
}

/// The longest time that `text` begins with, and the rest. The longest wins so that `3:30 pm` is
/// not half past three in the morning.
pub fn leading_time<'a>(text: &'a str, now: Timestamp, zone: &TimeZone) -> Option<(When, &'a str)> {
    // Once there is a time, only these words may lengthen it: `a second pass` is all prompt.
    let goes_on = pattern!(
        r"^(?:(?i:[ap]\.?m\.?|at|on|in|the|this|next|and|a|half|from|now|later|o['’]?clock|today",
        r"|tomorrow|tonight|morning|afternoon|evening|night|noon|midnight|utc|gmt",
        r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?",
        r"|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?",
        r"|\d[\d:.]*(?:[ap]m|[hms]|mins?|st|nd|rd|th)?|hours?|hrs?|min(?:ute)?s?)",
        r"|May|[A-Z]{1,3}T|[A-Z][a-z]+/\S+)[,:.;]?$",
    );
    let (mut found, mut rest) = (None, text);
    for _ in 0..MOST_WORDS {
        let (word, after) = split_word(rest);
        let read = &text[..text.len() - rest.len() + word.len()];
        if word.is_empty() || read.len() > MOST_BYTES || found.is_some() && !goes_on.is_match(word)
        {
            break;
        }
        rest = after;
        match when(read.trim_end_matches([',', ':', '.', ';']), now, zone) {
            Ok(When::Now) | Err(_) => {}
            Ok(time) => found = Some((time, rest)),
        }
    }
    found
}

type Found<'a> = Result<Option<(When, &'a str)>, String>;

/// What follows `at` must be a time if it begins like one. `at least run the tests` is all prompt.
fn after_at<'a>(text: &'a str, now: Timestamp, zone: &TimeZone) -> Found<'a> {
    let word = head(split_word(text).0, MOST_BYTES).trim_end_matches([',', ':']);
    let begins_like_a_time = word.trim_start_matches(['+', '-']).starts_with(char::is_numeric)
        || is_among(word, "today tomorrow");
    match leading_time(text, now, zone) {
        None if begins_like_a_time => Err(not_a_time(word)),
        Some((When::Reset, rest)) if continues_a_sentence(rest) => {
            Err(is_unclear(text[..text.len() - rest.len()].trim_end()))
        }
        // `at a second glance` is a phrase, not a wait.
        Some(_) if text.starts_with("a second") => Ok(None),
        found => Ok(found),
    }
}

/// A time with no `at` before it, which is taken only if the line does not read as a sentence
/// about that time.
fn without_at<'a>(line: &'a str, now: Timestamp, zone: &TimeZone) -> Found<'a> {
    let lead_in = pattern!(
        r"(?i)^(?:@ ?|~|(?:after|around|about|by|before|from|until|within|wait(?: for| until)?)\s+)"
    );
    let lead_in = lead_in.find(head(line, MOST_BYTES)).map_or("", |found| found.as_str());
    let found = leading_time(line, now, zone);
    let Some((time, prompt)) = found.or_else(|| leading_time(&line[lead_in.len()..], now, zone))
    else {
        return Ok(None);
    };
    let written = line[..line.len() - prompt.len()].trim_end();
    let set_off = written.ends_with([',', ':', ';']);
    let written = written.trim_end_matches([',', ':', ';']);
    let plain = with_digits(&normalise(written));
    let in_a_sentence = !set_off && continues_a_sentence(prompt);

    // `reset the database`, `30s timeout` and `in a second pass` name no time at all.
    let seldom_a_time = pattern!(r"^(?:\S+ second|\d+ ?(?:ms|[sdw])|in (?:a|1) second)$");
    let is_length =
        duration(plain.trim_start_matches("half ")).is_some() && !plain.starts_with('+');
    let is_dimension = matches!(plain.as_str(), "in 2d" | "in 3d") && !begins_an_order(prompt);
    let is_prose = match time {
        When::Reset => !is_among(split_word(&plain).0, "@reset after when once wait before by"),
        _ if seldom_a_time.is_match(&plain) => {
            in_a_sentence || !set_off && !begins_an_order(prompt)
        }
        _ => (is_length || is_dimension) && in_a_sentence,
    };
    if is_prose {
        return Ok(None);
    }

    // A deadline is not a start, `after 30 seconds` often describes a fault, and `3:30` could be
    // morning or afternoon.
    let unclear = pattern!(
        r"^(?:(?:by|before|from|until|within) |(?:[1-9]|1[0-2]):\d\d$",
        r"|(?:after|about|around) .*(?:\d ?[smhd]|(?:sec|second|min|minute|hr|hour|day|week)s?)$)",
    );
    let has_passed = matches!(&time, When::At(typed) if typed.moment.at < now);
    if has_passed {
        Err(format!("\"{written}\" has passed."))
    } else if is_length || is_dimension || in_a_sentence || unclear.is_match(&plain) {
        Err(is_unclear(written))
    } else {
        Ok(Some((time, prompt)))
    }
}

/// Whether the words after a time show that it is the subject of a sentence or describes a thing.
fn continues_a_sentence(rest: &str) -> bool {
    const VERBS: &str = "is isn't are aren't was were seems looks should has fails";
    const OTHERS: &str = "of ago or per old long timeout timeouts delay interval window limit clock \
        format cache ttl expiry rows mode view pass button link handler flow email password";
    let mut words = head(rest, MOST_BYTES).split_whitespace();
    let mut next = || words.next().unwrap_or_default().trim_end_matches([',', '.', ':']);
    let first = next();
    is_among(first, VERBS)
        || is_among(first, OTHERS)
        || !begins_an_order(first) && !is_among(first, "it there this") && is_among(next(), VERBS)
}

fn begins_an_order(rest: &str) -> bool {
    let verbs = "run rerun do fix check continue please then retry try write add finish deploy";
    is_among(split_word(rest).0, verbs)
}

/// The complaint about a line that begins with something like a time that cannot be read as one.
fn vague_time(line: &str) -> Option<String> {
    let text = with_digits(&normalise(head(line, MOST_BYTES)));
    let repeats = pattern!(
        r"^(?:(?:every|each) ?(?:day|night|morning|evening)|daily|nightly) (?:at |@ ?)?\d"
    );
    if repeats.is_match(&text) {
        return Some("To repeat a prompt, write --daily --at 9am before it.".to_owned());
    }
    let vague = pattern!(
        r"^((?:(?:at|on|by|this|next|early|late|first thing) )?",
        r"(?:today|tomorrow|tmrw?|tonight|tonite|(?:mon|tues|wednes|thurs|fri|satur|sun)day)",
        r"|overnight|later|(?:this|next|in the) (?:morning|afternoon|evening|night|week|weekend|month)",
        r"|(?:at|after) (?:night|dawn|lunch|dinner|(?:half|(?:a )?quarter) (?:past|to) \d+)",
        r"|(?:half|quarter) (?:past|to) \d+",
        r"|in (?:a (?:bit|moment|(?:little )?while)|(?:a few|a couple(?: of)?|several|some|\d[\d ]*",
        r"(?:-| to | or | )\d+) ?(?:min(?:ute)?s|h(?:ou)?rs|days|[hm])|(?:\d+|a) months?)",
        r"|@?\d\d?(?:[:.]\d+)? ?[ap]m|@\d\d?|@?\d\d?:\d\d|\+\d+[a-z]+|\d\d? o'?clock)(?:[,:;.]? |[,:;.]?$)",
    );
    let number_first = pattern!(r"^((?:in |at |\+)\d+) ?([a-z]*)(?:[,:]? |$)");
    let first = split_word(&text).0;
    let written = if let Some(found) = vague.captures(&text) {
        found.get(1)?.as_str()
    } else if let Some(found) = number_first.captures(&text) {
        // `in 20 run the tests` lacks its unit, and `in 20 mintues` has it wrong.
        let next = &found[2];
        let is_unit = ["hours", "minute", "minutes"].iter().any(|unit| is_slip_of(next, unit));
        let is_time = is_unit || begins_an_order(next) || found[1].len() == text.len();
        found.get(1).filter(|_| is_time)?.as_str()
    } else {
        let is_slip = strsim::osa_distance(first, "tomorrow") <= 2 || is_slip_of(first, "tonight");
        Some(first)
            .filter(|word| is_slip && word.starts_with('t') && !word.contains(['\'', '.']))?
    };
    Some(is_unclear(written))
}

fn is_unclear(written: &str) -> String {
    format!(
        "It is not clear what time \"{written}\" means. To send the prompt later, begin with a \
         time such as at 3pm, in 2h, tomorrow 9am or at reset."
    )
}
