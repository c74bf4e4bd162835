//! The command line that a user types inside a session.

use super::{moment, pattern};
use crate::core::{Arm, Command, Context, JobAction, Moment, Target};

/// If `line` invokes our command, in any harness's spelling, what follows the name.
pub fn arguments(line: &str) -> Option<String> {
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let (name, rest) = split_word(line.strip_prefix(['/', '$'])?);
    let name = name.to_ascii_lowercase();
    match name.strip_prefix("auto-continue:").unwrap_or(&name).strip_prefix("auto-continue")? {
        "" => Some(rest.to_owned()),
        "-status" => Some("status".to_owned()),
        "-cancel" => Some(format!("cancel {}", split_word(rest).0)),
        _ => None,
    }
}

/// What the user asks for. A verb counts only if the whole line is that verb with its arguments;
/// anything else is a prompt.
pub fn command(arguments: &str, cx: &Context) -> Result<Command, String> {
    let words: Vec<_> = arguments.split_whitespace().take(3).map(str::to_lowercase).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let action = words.first().and_then(|verb| JobAction::named(verb));
    Ok(match (words.as_slice(), action) {
        ([] | ["on"], _) => Command::On(Arm::default()),
        (["on", "detached" | "--detached"], _) => {
            Command::On(Arm { detached: true, ..Arm::default() })
        }
        (["off"], _) => Command::Off,
        (["status" | "list"], _) => Command::Status,
        (["help" | "--help"], _) => Command::Help,
        ([_], Some(action)) => Command::Act(action, Target::Here),
        ([_, target], Some(action)) => Command::Act(action, Target::named(target)),
        _ => {
            let (at, text) = timed(arguments, cx)?;
            Command::Queue { at, text: text.to_owned(), origin: None }
        }
    })
}

/// Splits `at 3pm run the tests` into the time and the prompt. What follows `at` is taken for a
/// time, and must then be one, if it begins like one: `at least run the tests` is all prompt.
pub fn timed<'a>(line: &'a str, cx: &Context) -> Result<(Option<Moment>, &'a str), String> {
    let (first, after_at) = split_word(line.trim_start());
    if !first.eq_ignore_ascii_case("at") {
        return Ok((None, line));
    }
    // Only a word that can go on a time may be taken from the prompt, and then the longest reading
    // wins, so that `at 3:30 pm` is not half past three in the morning.
    let goes_on = pattern!(
        r"^(?:(?i:[ap]\.?m\.?|at|today|tomorrow|noon|midnight|utc|gmt|\d[\d:.]*(?:[ap]m|[hms])?|hours?|min(?:ute)?s?)|[A-Z]{1,3}T|[A-Z][a-z]+/\S+)[,:]?$"
    );
    let zone = (cx.zone)();
    let mut readings = Vec::new();
    let mut rest = after_at;
    while readings.is_empty() || readings.len() < 5 && goes_on.is_match(split_word(rest).0) {
        rest = split_word(rest).1;
        let time = after_at[..after_at.len() - rest.len()].trim_end().trim_end_matches([',', ':']);
        readings.push((moment(time, cx.now, &zone), rest));
    }
    let begins_like_a_time = after_at.trim_start_matches(['+', '-']).starts_with(char::is_numeric)
        || pattern!(r"(?i)^(?:today|tomorrow)(?:\s|$)").is_match(after_at);
    match readings.iter().rfind(|(time, _)| time.is_ok()).or(readings.last()) {
        Some((Ok(at), prompt)) => Ok((Some(*at), prompt)),
        Some((Err(problem), _)) if begins_like_a_time => Err(problem.clone()),
        _ => Ok((None, line)),
    }
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}
