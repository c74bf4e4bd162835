//! The command line that a user types inside a session.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::invocation::{leaves_session, slash_command};
use super::text::{SEND_ANYWAY, head, is_among, is_slip_of, split_word};
use super::timed::{When, leading_time, timed, when};
use super::verbs::{JobAction, is_for_the_shell, near_command, near_verb};
use crate::core::Harness;

#[derive(Clone, Debug, PartialEq)]
pub enum Typed {
    On {
        detached: bool,
    },
    Off,
    Status,
    Help,
    /// With a job's id or `all`, in lower case, if one was given.
    Act(JobAction, Option<String>),
    Queue(Request),
    Transfer {
        harness: Harness,
        mode: Option<String>,
        model: Option<String>,
    },
}

/// A prompt to queue.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub when: When,
    pub daily: bool,
    pub new_session: bool,
    pub text: String,
}

/// A line that is longer than this is no verb with its arguments.
const LONGEST_COMMAND: usize = 256;

/// What the user asks for. A verb counts only if the whole line is that verb with its arguments.
/// A line that is nearly a verb is refused, and anything else is a prompt.
pub fn command(arguments: &str, now: Timestamp, zone: &TimeZone) -> Result<Typed, String> {
    let line = arguments.trim();
    let typed = if line.len() <= LONGEST_COMMAND { verb(line)? } else { None };
    typed.map_or_else(|| request(arguments, now, zone).map(Typed::Queue), Ok)
}

fn verb(line: &str) -> Result<Option<Typed>, String> {
    let lower = line.to_lowercase();
    let words: Vec<_> = lower.split_whitespace().collect();
    let is = |word: &str, name| word == name || option(word) == Some(name);
    let action = words.first().and_then(|word| word.parse::<JobAction>().ok());
    Ok(Some(match (words.as_slice(), action) {
        ([] | ["on"], _) => Typed::On { detached: false },
        (["on", word], _) if is(word, "detached") => Typed::On { detached: true },
        (["off"], _) => Typed::Off,
        (["status" | "list"], _) => Typed::Status,
        ([word], _) if is(word, "help") || *word == "-h" => Typed::Help,
        ([_], Some(action)) => Typed::Act(action, None),
        ([_, target], Some(action)) => {
            let target = target.trim_matches(|c: char| !c.is_alphanumeric());
            if target.is_empty() {
                return Err(did_you_mean(&action.to_string()));
            }
            Typed::Act(action, Some(target.to_owned()))
        }
        (["transfer", ..], _) => return transfer(split_word(line).1),
        ([first, ..], _) if matches!(option(first), Some("" | "new" | "daily" | "at")) => {
            return Ok(None);
        }
        (["on", word, ..], _) if option(word).is_some_and(|name| !name.is_empty()) => {
            return Err(format!("In a session, on takes only \"detached\". {SEND_ANYWAY}"));
        }
        ([first, harness, ..], _)
            if is_slip_of(first, "transfer") && harness.parse::<Harness>().is_ok() =>
        {
            return Err(did_you_mean(&format!("transfer {}", split_word(line).1)));
        }
        _ if is_for_the_shell(&words) => {
            return Err(format!("Run that in a shell: auto-continue {line}. {SEND_ANYWAY}"));
        }
        // `/clear` is the harness's own command, though "clear" is a word for one of ours.
        _ if slash_command(line).is_some_and(|(name, _)| leaves_session(name)) => return Ok(None),
        _ => {
            let meant = near_verb(line).map(str::to_owned).or_else(|| near_command(&words));
            return meant.map_or(Ok(None), |meant| Err(did_you_mean(&meant)));
        }
    }))
}

fn did_you_mean(command: &str) -> String {
    format!("Did you mean \"{command}\"? {SEND_ANYWAY}")
}

/// Reads what follows `transfer`. A sentence, as in `transfer the rows to a file`, gives `None`.
fn transfer(arguments: &str) -> Result<Option<Typed>, String> {
    let usage = || {
        let names = Harness::ALL.map(|harness| harness.to_string()).join(", ");
        format!(
            "Write transfer HARNESS [--mode MODE] [--model MODEL], where HARNESS is one of \
             {names}. {SEND_ANYWAY}"
        )
    };
    let words: Vec<_> = arguments.split(['=', ' ', '\t', '\r', '\n', '\u{a0}']).collect();
    let mut words = words.into_iter().filter(|word| !word.is_empty()).peekable();
    words.next_if(|word| word.eq_ignore_ascii_case("to"));
    let (mut harness, mut mode, mut model) = (None, None, None);
    while let Some(word) = words.next() {
        let mut value = || {
            let value = words.next_if(|value| !value.starts_with(is_dash)).ok_or_else(usage);
            value.map(|value| Some(value.trim_matches(is_quote).to_owned()))
        };
        match option(&word.to_lowercase()) {
            Some("mode") => mode = value()?,
            Some("model") => model = value()?,
            None if harness.is_none() => match word.parse() {
                Ok(named) => harness = Some(named),
                Err(_) if words.peek().is_some_and(|next| option(next).is_none()) => {
                    return Ok(None);
                }
                Err(_) => return Err(usage()),
            },
            _ => return Err(usage()),
        }
    }
    Ok(Some(Typed::Transfer { harness: harness.ok_or_else(usage)?, mode, model }))
}

/// Reads options and a time, in any order, up to the first word of the prompt.
fn request(line: &str, now: Timestamp, zone: &TimeZone) -> Result<Request, String> {
    let (mut time, mut daily, mut new_session, mut rest) = (None, false, false, line);
    loop {
        let (word, after) = split_word(rest.trim_start());
        let (word, after) = match word.split_once('=') {
            Some((name, _)) if option(name).is_some_and(|it| it.eq_ignore_ascii_case("at")) => {
                (name, &rest.trim_start()[name.len() + 1..])
            }
            _ => (word, after),
        };
        match option(&head(word, 40).to_lowercase()) {
            Some("") => {
                rest = after;
                break;
            }
            Some("new") => (new_session, rest) = (true, after),
            Some("daily") => (daily, rest) = (true, after),
            Some("at") if time.is_some() => {
                return Err(format!("The prompt is given two times. {SEND_ANYWAY}"));
            }
            Some("at") => {
                let (at, after) = time_option(after, now, zone)?;
                (time, rest) = (Some(at), after);
            }
            Some(name @ ("mode" | "model" | "harness" | "dir")) => {
                return Err(format!(
                    "--{name} works only in a shell, with auto-continue add --new. {SEND_ANYWAY}"
                ));
            }
            Some(name) => {
                return Err(format!(
                    "--{name} is not an option. The options are --new, --daily and --at TIME. \
                     {SEND_ANYWAY}"
                ));
            }
            None if time.is_some() => break,
            None => match timed(rest, now, zone)? {
                (When::Now, _) => break,
                (at, after) => (time, rest) = (Some(at), after),
            },
        }
    }
    Ok(Request { when: time.unwrap_or(When::Now), daily, new_session, text: rest.to_owned() })
}

/// The value of `--at`, in quotes or not, and what follows it.
fn time_option<'a>(
    text: &'a str,
    now: Timestamp,
    zone: &TimeZone,
) -> Result<(When, &'a str), String> {
    let quoted = text.strip_prefix(is_quote).and_then(|inner| inner.split_once(is_quote));
    if let Some(found) = leading_time(text, now, zone).filter(|_| quoted.is_none()) {
        return Ok(found);
    }
    let (value, rest) = quoted.unwrap_or_else(|| split_word(text));
    let time = when(head(value, 80), now, zone);
    Ok((time.map_err(|problem| format!("{problem} {SEND_ANYWAY}"))?, rest.trim_start()))
}

/// The name of the option that `word` is, which is empty for `--` alone. Phones and editors turn
/// two hyphens into one long dash. A single hyphen counts only before a name that we know.
fn option(word: &str) -> Option<&str> {
    let name = word.trim_start_matches(is_dash);
    let dashes = &word[..word.len() - name.len()];
    let is_option = match dashes.chars().count() {
        1 if !dashes.starts_with(['–', '—', '―']) => {
            is_among(name, "new daily at mode model")
        }
        1 | 2 => name.is_empty() || name.starts_with(char::is_alphabetic),
        _ => false,
    };
    is_option.then_some(name)
}

fn is_dash(c: char) -> bool {
    matches!(c, '-' | '‐'..='―' | '−' | '－')
}

fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'' | '“' | '”' | '„' | '‘' | '’')
}
