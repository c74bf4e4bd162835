//! All that the product says about sessions and jobs, so that every surface says it alike.

mod news;
mod reasons;
mod replies;

use jiff::{SignedDuration, Timestamp};

pub use news::{Alert, AlertKind, News, news};
pub use reasons::*;
pub use replies::*;

use super::{Context, Session};

/// How the user calls us from a shell.
pub const SHELL: &str = "auto-continue";

/// What every continuation begins with.
pub const MARKER: &str = "[auto-continue]";

pub const WARMUP_PROMPT: &str = "Reply with the word ok.";

/// The prompt that continues a session's stop.
pub fn continuation(session: &Session) -> String {
    let stop = session.stop.as_ref();
    let body = session.armed().and_then(|armed| armed.message.clone()).unwrap_or_else(|| {
        let cause = match stop {
            Some(stop) if !stop.is_limit() => "a passing service error",
            _ => "a usage limit, which has now reset",
        };
        format!(
            "This message is automatic. Your last turn was cut short by {cause}. Before you go on, \
             check the present state of the work, subagents included. Then continue from where you \
             stopped, and repeat nothing that is already done."
        )
    });
    let changed = " The worktree changed while you waited, so re-read any file before you edit it.";
    let note = if stop.is_some_and(|stop| stop.worktree_changed()) { changed } else { "" };
    format!("{MARKER} {body}{note}")
}

/// A time on the user's clock, with the date if it is not today.
pub fn time(at: Timestamp, cx: &Context) -> String {
    let zone = (cx.zone)();
    let (then, now) = (zone.to_datetime(at), zone.to_datetime(cx.now));
    let format = if then.date() == now.date() {
        "%H:%M"
    } else if at.duration_since(cx.now).abs() < super::hours(180 * 24) {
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

/// The project that a session works on.
pub fn project(session: &Session) -> String {
    if session.key.is_warmup() {
        return "warm-up".to_owned();
    }
    let place = &session.setup.place;
    excerpt(place.file_name().unwrap_or(place.as_str()), 40)
}

/// A session as a person would know it: harness, project, and title or id.
pub fn session(session: &Session) -> String {
    let harness = session.key.harness.label();
    match &session.setup.title {
        _ if session.key.is_warmup() => harness.to_owned(),
        Some(title) => format!("{harness} in {}, \"{}\"", project(session), excerpt(title, 40)),
        None => format!("{harness} in {}, session {}", project(session), session.key.short()),
    }
}
