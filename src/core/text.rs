//! Putting times, sizes and other people's text into words that are safe to show.

use jiff::{SignedDuration, Timestamp};

use crate::core::{Context, hours};

/// A time on the user's clock, with the date if it is not today.
pub fn time(at: Timestamp, cx: &Context) -> String {
    let zone = cx.zone();
    let (then, now) = (zone.to_datetime(at), zone.to_datetime(cx.now));
    let format = if then.date() == now.date() {
        "%H:%M"
    } else if at.duration_since(cx.now).abs() < hours(180 * 24) {
        "%a %-d %b %H:%M"
    } else {
        "%-d %b %Y %H:%M"
    };
    then.strftime(format).to_string()
}

/// A length of time in its two largest units.
pub fn span(length: SignedDuration) -> String {
    let total = length.as_secs().max(0);
    let (days, hours, minutes, seconds) =
        (total / 86_400, total / 3600 % 24, total / 60 % 60, total % 60);
    match (days, hours, minutes) {
        (0, 0, 0) => format!("{seconds}s"),
        (0, 0, 1..10) => format!("{minutes}m {seconds}s"),
        (0, 0, _) => format!("{minutes}m"),
        (0, ..) => format!("{hours}h {minutes}m"),
        _ => format!("{days}d {hours}h"),
    }
}

pub fn tokens(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        1000..999_500 => format!("{}k", (count + 500) / 1000),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

/// A control character, or one that reorders the text around it.
pub fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Untrusted text on one line, with nothing in it that a terminal would act on.
pub fn plain(text: &str) -> String {
    excerpt(text, usize::MAX)
}

/// The same, cut to at most `most` characters.
pub fn excerpt(text: &str, most: usize) -> String {
    let visible = anstream::adapter::strip_str(text).flat_map(str::chars);
    let mut line = String::new();
    let mut length = 0;
    for c in visible.map(|c| if steers_terminal(c) || c.is_whitespace() { ' ' } else { c }) {
        if c == ' ' && (line.is_empty() || line.ends_with(' ')) {
            continue;
        }
        if length == most && c != ' ' {
            line.pop();
            return line + "…";
        }
        if length < most {
            line.push(c);
            length += 1;
        }
    }
    line.trim_end().to_owned()
}
