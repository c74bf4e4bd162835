//! The latest turn of a rollout, and how it ended.

use std::iter::Peekable;

use camino::Utf8Path;

use super::line::{COMPACT, Line};
use crate::core::{
    Author, Ending, Failure, FailureKind, Launch, Moment, Progress, Scope, Session, TranscriptTail,
    UsageWindow,
};
use crate::harness::output::read_failure;
use crate::harness::transcript::{ONE_TURN, lines_backwards};
use crate::os;

/// The latest turn that reached the model, or tried to.
pub fn read(path: &Utf8Path, session: &Session) -> Option<TranscriptTail> {
    let known = session.turn().and_then(|turn| turn.id().as_deref());
    let mut lines = lines_backwards::<Line>(path, ONE_TURN).peekable();
    let mut turns = std::iter::from_fn(|| Turn::next(&mut lines, known));
    Some(turns.find(Turn::reached_the_model)?.tail(&session.settings().launch))
}

/// The lines of one turn, last first.
struct Turn(Vec<Line>);

impl Turn {
    /// Cuts the next turn from the lines. The start of a long one is far back, and of no use if it
    /// is the `known` one that we saw begin.
    fn next(lines: &mut Peekable<impl Iterator<Item = Line>>, known: Option<&str>) -> Option<Self> {
        let mut turn = Vec::new();
        let (mut is_known, mut has_acted, mut has_tokens, mut has_end) =
            (false, false, false, false);
        while let Some(line) = lines.next_if(|line| !(has_end && line.is_end())) {
            is_known |= known.is_some() && line.payload.turn_id.as_deref() == known;
            has_acted |= line.progress() == Progress::Acted;
            has_tokens |= line.tokens().is_some();
            has_end |= line.is_end();
            let is_enough = line.is_start() || is_known && has_acted && has_tokens;
            turn.push(line);
            if is_enough {
                break;
            }
        }
        (!turn.is_empty()).then_some(Self(turn))
    }

    fn progress(&self) -> Progress {
        self.0.iter().map(Line::progress).max().unwrap_or_default()
    }

    fn start(&self) -> Option<&Line> {
        self.0.last().filter(|line| line.is_start())
    }

    fn end(&self) -> Option<&Line> {
        self.0.iter().find(|line| line.is_end())
    }

    fn prompt(&self) -> Option<&str> {
        self.0.iter().rev().find_map(Line::user_message)
    }

    /// A blocked prompt and a `!` command each leave a turn, which must not be taken for a healthy one.
    fn reached_the_model(&self) -> bool {
        self.progress() > Progress::Unanswered
            || self.prompt().is_some()
            || self.start().is_some_and(|start| start.trigger() == Some("goal"))
            || self
                .end()
                .is_some_and(|end| end.payload.error.is_some() || end.kind() == "turn_aborted")
    }

    fn ending(&self, launch: &Launch) -> Option<Ending> {
        let end = self.end()?;
        let Some(error) = &end.payload.error else {
            return Some(if end.kind() == "turn_aborted" {
                Ending::Interrupted
            } else {
                Ending::Healthy
            });
        };
        let mut failure = read_failure(&error.message, end.timestamp, &os::zone(launch.tz()));
        let code = error.codex_error_info.as_str().unwrap_or_default();
        // Other providers send their usage limits under any code, so a limit in the text prevails.
        let is_transient =
            matches!(code, "rate_limit_exceeded" | "server_overloaded" | "internal_server_error");
        if is_transient && failure.kind == FailureKind::Other {
            failure.kind = FailureKind::Transient;
        }
        if failure.is_limit() || code == "usage_limit_exceeded" {
            take_reset_from(
                &self.last_report().map(Line::windows).unwrap_or_default(),
                &mut failure,
            );
        }
        Some(Ending::Failed { failure, worked: Some(self.progress() > Progress::Unanswered) })
    }

    fn last_report(&self) -> Option<&Line> {
        self.0.iter().find(|line| !line.windows().is_empty())
    }

    fn tail(&self, launch: &Launch) -> TranscriptTail {
        let prompt = self.start().map(|start| {
            // An editor names no trigger.
            let is_typed =
                matches!(start.trigger(), None | Some("user")) && self.prompt().is_some();
            let compaction =
                self.0.iter().any(|line| line.kind() == "compacted").then_some(COMPACT);
            let text = self.prompt().or(compaction).unwrap_or_default().to_owned();
            (start.timestamp, if is_typed { Author::Person } else { Author::Machine }, text)
        });
        TranscriptTail {
            turn: self
                .end()
                .into_iter()
                .chain(&self.0)
                .find_map(|line| line.payload.turn_id.clone()),
            prompt,
            active_at: self.end().or(self.0.first()).map(|line| line.timestamp).unwrap_or_default(),
            progress: self.progress(),
            ending: self.ending(launch),
            last_message: self.0.iter().find_map(Line::agent_message).map(str::to_owned),
            tokens: self.0.iter().find_map(Line::tokens),
            usage: self.last_report().map(Line::account_windows).unwrap_or_default(),
            wait_cancelled: None,
            stalled_agents: Vec::new(),
        }
    }
}

/// No field names the window that ran out, so it is the full one that resets last. One model's own
/// limit may outlast that, and then the time in the text stands.
fn take_reset_from(windows: &[UsageWindow], failure: &mut Failure) {
    let full = windows.iter().filter(|window| window.used_percent >= 100);
    let Some(latest) = full.map(|window| window.resets_at).max() else { return };
    // Credits are what goes beyond a full window, so their lack ends with its reset too.
    if !failure.is_limit() && latest > failure.at {
        (failure.kind, failure.scope) = (FailureKind::UsageLimit, Scope::Account);
    }
    if failure.is_limit() && failure.reset.is_none_or(|named| named.at <= latest) {
        failure.reset = Some(Moment::exact(latest));
    }
}
