//! Reading an error message: what failed, until when, and for which model.

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use regex_lite::{Captures, Regex};

use super::kind::{self, LONGEST_THROTTLE};
use super::text::{normalise, pattern};
use super::{chinese, reset};
use crate::core::{Failure, FailureKind, Moment, minutes};

/// How much of a message is read, from its end. Real ones are a few hundred characters.
const LONGEST: usize = 8192;

/// Reads an error message that was written at `at`.
pub fn failure(message: &str, at: Timestamp, zone: &TimeZone) -> Failure {
    let message = tail(message);
    let text = readable(message);
    let in_beijing = is_in_beijing_time(&text);
    let text = if chinese::is_chinese(&text) { chinese::glossed(&text) } else { text };

    let beijing = TimeZone::fixed(Offset::constant(8));
    let named = in_beijing
        .then(|| reset::find(&text.replace(" cst", ""), at, &beijing))
        .flatten()
        // A time that is long past in Beijing was not written there after all.
        .filter(|reset| reset.at > at - minutes(10))
        .or_else(|| reset::find(&text, at, zone));
    // A harness's short countdown is its own back-off. A long one is the provider's `Retry-After`.
    let is_long = |reset: &Moment| reset.at > at + LONGEST_THROTTLE;
    let countdown = reset::countdown(&text, at).filter(is_long);

    let wait = |reset: Moment| reset.at.duration_since(at);
    let kind = kind::classify(&text, named.map(wait), countdown.is_some());
    // Google answers a spent daily quota with the delay that suits its per-minute ones.
    let named = named.filter(|reset| is_long(reset) || !text.contains("perdayper"));
    let lifts = matches!(kind, FailureKind::UsageLimit | FailureKind::Transient);
    Failure::new(kind, named.or(countdown).filter(|_| lifts), message, at)
}

/// The lower-case name of the model or family, if the message says that only it is limited.
pub fn limited_model(message: &str) -> Option<String> {
    let text = readable(tail(message));
    // Compiling a pattern takes longer than all else here, so each waits for one of its own words.
    type Pattern = fn() -> &'static Regex;
    let forms: [(&str, Pattern); _] = [
        ("opus sonnet haiku fable", || {
            pattern!(r"\b(opus|sonnet|haiku|fable)(?: [\d.]+)? (?:weekly |daily |usage )*limit")
        }),
        ("seven_day_", || pattern!(r"seven_day_(opus|sonnet|haiku|fable)")),
        ("switch", || {
            pattern!(r"limit for ([^,·]{1,60}?)\. switch to (?:another|a different) model")
        }),
        ("reached exhausted", || {
            pattern!(
                r"(?:usage limit|quota) (?:reached|exhausted) for (?:model )?([a-z]+-?\d[\w.-]*)"
            )
        }),
        ("cooling", || pattern!(r"for model ([\w./:-]+) (?:are|is) cooling down")),
        ("daily", || pattern!(r"your daily ([a-z]+-\d[\w.-]*) quota")),
        ("\"model\"", || {
            pattern!(r#"(?:capacity|quota|limit) (?:on|for) this model.*"model" ?: ?"([^"]+)""#)
        }),
    ];
    let mut likely = forms.iter().filter(|(words, _)| words.split(' ').any(|it| text.contains(it)));
    let name = likely.find_map(|(_, form)| form().captures(&text)?.get(1))?.as_str();
    (!name.ends_with(" model")).then(|| name.trim_end_matches('.').to_owned())
}

fn tail(message: &str) -> &str {
    &message[message.ceil_char_boundary(message.len().saturating_sub(LONGEST))..]
}

/// The normalised message, without the escapes that each gateway on its way has added. When a
/// compaction failed, it is the cause alone.
fn readable(message: &str) -> String {
    let escape = pattern!(r"\\+(?:u([0-9a-fA-F]{4})|([nrt]))?");
    let text = normalise(&escape.replace_all(message, |found: &Captures| {
        let code = found.get(1).and_then(|code| u32::from_str_radix(code.as_str(), 16).ok());
        let space = found.get(2).map(|_| ' ');
        code.and_then(char::from_u32).or(space).map(String::from).unwrap_or_default()
    }));
    let preface = pattern!(r"compaction failed:|during compaction:");
    preface.split(&text).last().unwrap_or_default().trim_start().to_owned()
}

/// Chinese providers give Beijing time with no zone, in their English messages too, where the
/// sign is a full date with seconds. If that guess is wrong, it is early and costs one retry.
fn is_in_beijing_time(text: &str) -> bool {
    let signs = pattern!(
        r"resets? at:? \d{4}-\d\d-\d\d \d\d:\d\d:\d\d",
        r#"|(?:\[|code["']? ?: ?["']?)13[012]\d\b|beijing|\bz\.ai\b|bigmodel|aliyun|dashscope"#,
    );
    chinese::is_chinese(text) || signs.is_match(text)
}
