//! Single values as people write them. Each error quotes the value and says what would do.

use jiff::SignedDuration;
use toml_edit::Value;

use crate::core::{Harness, parse};

/// The value for an error message, without its comments.
pub fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{:?}", text.value()),
        _ => value
            .clone()
            .decorated("", "")
            .to_string()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
    }
}

/// The value as lower-case text, so that it reads the same in quotes as without.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.value().trim().to_lowercase(),
        Value::Integer(number) => number.value().to_string(),
        Value::Boolean(flag) => flag.value().to_string(),
        _ => shown(value),
    }
}

pub fn is_off(value: &Value) -> bool {
    matches!(text(value).as_str(), "" | "off" | "none" | "false" | "no" | "never" | "disabled")
}

/// Reads a setting that can be turned off.
pub fn optional<T>(
    value: &Value,
    read: impl FnOnce(&Value) -> Result<T, String>,
) -> Result<Option<T>, String> {
    (!is_off(value)).then(|| read(value)).transpose()
}

pub fn flag(value: &Value) -> Result<bool, String> {
    match text(value).as_str() {
        "true" | "on" | "yes" | "1" => Ok(true),
        "false" | "off" | "no" | "0" | "none" => Ok(false),
        _ => Err(format!("{} is not true or false", shown(value))),
    }
}

pub fn count(value: &Value) -> Result<std::num::NonZeroU32, String> {
    text(value).parse().map_err(|_| format!("{} is not a whole number from 1 up", shown(value)))
}

pub fn percent(value: &Value) -> Result<u8, String> {
    let percent = text(value).trim_end_matches(['%', ' ']).parse().ok();
    let problem = || format!("{} is not a whole percentage from 0 to 100", shown(value));
    percent.filter(|percent| *percent <= 100).ok_or_else(problem)
}

/// `100000`, `100,000`, `100k` or `1.5M`.
pub fn tokens(value: &Value) -> Result<u64, String> {
    let text = text(value).replace(['_', ' '], "");
    let scaled = |suffix, scale: f64| {
        let number = text.strip_suffix(suffix)?.parse::<f64>().ok()? * scale;
        (0.0..1e15).contains(&number).then(|| number.round() as u64)
    };
    let in_thousands = text.split(',').skip(1).all(|group| group.len() == 3);
    let whole = text.replace(',', "").parse::<i64>().ok().filter(|_| in_thousands);
    let tokens = whole.and_then(|whole| whole.try_into().ok());
    tokens.or_else(|| scaled('k', 1e3)).or_else(|| scaled('m', 1e6)).ok_or_else(|| {
        format!("{} is not a number of tokens such as 100000 or \"100k\"", shown(value))
    })
}

/// A number of seconds, or a duration such as `30m`.
pub fn seconds(value: &Value) -> Result<u32, String> {
    let text = text(value);
    let seconds = text.parse().ok().or_else(|| parse::duration(&text)?.as_secs().try_into().ok());
    seconds.ok_or_else(|| {
        format!("{} is not a whole number of seconds, or a duration such as \"30m\"", shown(value))
    })
}

pub fn duration(value: &Value) -> Result<SignedDuration, String> {
    match text(value).as_str() {
        "0" => Ok(SignedDuration::ZERO),
        text => parse::duration(text).ok_or_else(|| {
            format!("{} is not a duration such as \"30m\" or \"24h\"", shown(value))
        }),
    }
}

/// A duration in the largest unit that divides it.
pub fn duration_to_toml(span: SignedDuration) -> Value {
    let units = [(3_600_000, "h"), (60_000, "m"), (1000, "s")];
    let millis = span.as_millis();
    let (size, unit) = units.into_iter().find(|(size, _)| millis % size == 0).unwrap_or((1, "ms"));
    format!("{}{unit}", millis / size).into()
}

pub fn command(value: &Value) -> Result<Option<String>, String> {
    match value.as_str() {
        // In quotes, this is the name of a program.
        Some("false") => Ok(Some("false".to_owned())),
        _ if is_off(value) => Ok(None),
        Some(command) => Ok(Some(command.to_owned())),
        None => Err(format!("{} is not a shell command in quotes", shown(value))),
    }
}

/// A list of arguments, or one string that is split as a shell would split it.
pub fn arguments(value: &Value) -> Result<Vec<String>, String> {
    let argument = |value: &Value| match value {
        Value::String(text) => Some(text.value().clone()),
        Value::Integer(number) => Some(number.value().to_string()),
        _ => None,
    };
    let arguments = match value {
        Value::Array(list) => list.iter().map(argument).collect(),
        // Splitting would drop the backslashes of a Windows path, and ignore curly quotes.
        Value::String(line) if !line.value().contains(['\\', '“', '”']) => {
            shlex::split(line.value())
        }
        _ => None,
    };
    let example = r#"["--model", "sonnet"]"#;
    arguments
        .ok_or_else(|| format!("{} is not a list of arguments such as {example}", shown(value)))
}

pub fn harness(name: &str) -> Result<Harness, String> {
    let names = Harness::ALL.map(|harness| harness.to_string());
    name.parse().map_err(|_| unknown(name, "a harness", &names.each_ref().map(String::as_str)))
}

/// Says that `name` is not `what`, and suggests the nearest of `known`, or else all of them.
pub fn unknown(name: &str, what: &str, known: &[&str]) -> String {
    let lower = name.to_lowercase();
    let scored = known.iter().map(|known| (strsim::jaro_winkler(&lower, known), known));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(score, _)| *score > 0.8) {
        Some((_, nearest)) => format!("{name:?} is not {what}; did you mean {nearest}?"),
        None => format!("{name:?} is not {what}; the choices are {}", known.join(", ")),
    }
}
