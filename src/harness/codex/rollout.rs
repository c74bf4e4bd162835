//! Codex's transcript, which it calls a rollout.

use std::iter::Peekable;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::core::{Author, Ending, Failure, FailureKind, Moment, Profile, Record, UsageWindow};
use crate::harness::transcript::{ONE_TURN, lines_backwards};
use crate::harness::{percent, read_failure};

#[derive(Deserialize)]
struct Line {
    #[serde(default)]
    timestamp: Timestamp,
    r#type: String,
    payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    r#type: Option<String>,
    role: Option<String>,
    turn_id: Option<String>,
    turn_attribution: Option<Attribution>,
    last_agent_message: Option<String>,
    error: Option<Error>,
    item: Option<Item>,
    info: Value,
    rate_limits: Option<RateLimits>,
    cwd: Option<Utf8PathBuf>,
    model: Option<String>,
    effort: Option<String>,
    approval_policy: Option<Value>,
}

#[derive(Deserialize)]
struct Attribution {
    turn_trigger: Option<String>,
}

#[derive(Deserialize)]
struct Error {
    message: String,
    /// A string, or an object with one key.
    #[serde(default)]
    codex_error_info: Value,
}

#[derive(Deserialize)]
struct Item {
    r#type: String,
    #[serde(default)]
    content: Value,
}

#[derive(Deserialize)]
struct RateLimits {
    primary: Option<Window>,
    secondary: Option<Window>,
}

#[derive(Deserialize)]
struct Window {
    used_percent: f64,
    window_minutes: Option<u32>,
    resets_at: Option<i64>,
}

/// The settings of the latest turn.
#[derive(Default)]
pub struct Context {
    pub profile: Profile,
    pub directory: Option<Utf8PathBuf>,
    /// `codex exec` began it.
    pub is_script: bool,
}

impl Line {
    fn kind(&self) -> &str {
        self.payload.r#type.as_deref().unwrap_or(&self.r#type)
    }

    fn trigger(&self) -> Option<&str> {
        self.payload.turn_attribution.as_ref()?.turn_trigger.as_deref()
    }

    fn is_work(&self) -> bool {
        matches!(
            self.kind(),
            "token_usage_record" | "function_call" | "custom_tool_call" | "reasoning"
        ) || self.payload.role.as_deref() == Some("assistant")
            || self.payload.last_agent_message.is_some()
    }

    fn is_end(&self) -> bool {
        matches!(self.kind(), "task_complete" | "turn_aborted")
    }

    fn tokens(&self) -> Option<u64> {
        self.payload.info["last_token_usage"]["input_tokens"].as_u64()
    }

    fn user_message(&self) -> Option<&str> {
        self.payload.item.as_ref().filter(|item| item.r#type == "UserMessage")?.content[0]["text"]
            .as_str()
    }

    fn windows(&self) -> Vec<UsageWindow> {
        let windows =
            self.payload.rate_limits.iter().flat_map(|it| [&it.primary, &it.secondary]).flatten();
        let read = |it: &Window| {
            let resets_at = Moment::from_epoch(it.resets_at?)?.at;
            Some(UsageWindow {
                minutes: it.window_minutes?,
                used_percent: percent(it.used_percent),
                resets_at,
            })
        };
        windows.filter_map(read).collect()
    }

    fn ending(&self) -> Ending {
        let Some(error) = &self.payload.error else {
            return if self.kind() == "turn_aborted" {
                Ending::Interrupted
            } else {
                Ending::Healthy
            };
        };
        let mut failure = read_failure(&error.message, self.timestamp);
        // Its code for a usage limit also covers credits and quota, so there the text decides.
        if let Some("rate_limit_exceeded" | "server_overloaded" | "internal_server_error") =
            error.codex_error_info.as_str()
        {
            failure.kind = FailureKind::Transient;
        }
        Ending::Failed { failure, worked: false }
    }
}

/// The lines of one turn, last first.
struct Turn(Vec<Line>);

impl Turn {
    /// Cuts the next turn from the lines. The start of a long one is far back, and of no use if it
    /// is the `known` one that we saw begin.
    fn next(lines: &mut Peekable<impl Iterator<Item = Line>>, known: Option<&str>) -> Option<Self> {
        let mut turn = Vec::new();
        let (mut is_known, mut worked, mut has_tokens, mut has_end) = (false, false, false, false);
        while let Some(line) = lines.next_if(|line| !(has_end && line.is_end())) {
            is_known |= known.is_some() && line.payload.turn_id.as_deref() == known;
            worked |= line.is_work();
            has_tokens |= line.tokens().is_some();
            has_end |= line.is_end();
            let is_enough = line.kind() == "task_started" || is_known && worked && has_tokens;
            turn.push(line);
            if is_enough {
                break;
            }
        }
        (!turn.is_empty()).then_some(Self(turn))
    }

    fn worked(&self) -> bool {
        self.0.iter().any(Line::is_work)
    }

    fn start(&self) -> Option<&Line> {
        self.0.last().filter(|line| line.kind() == "task_started")
    }

    fn end(&self) -> Option<&Line> {
        self.0.iter().find(|line| line.is_end())
    }

    fn message(&self) -> Option<&str> {
        self.0.iter().rev().find_map(Line::user_message)
    }

    /// A blocked prompt leaves a turn with nothing in it, which must not be taken for a healthy one.
    fn reached_the_model(&self) -> bool {
        self.worked()
            || self.message().is_some()
            || self.start().is_some_and(|start| start.trigger() == Some("goal"))
            || self
                .end()
                .is_some_and(|end| end.payload.error.is_some() || end.kind() == "turn_aborted")
    }

    fn record(&self) -> Record {
        let usage = self
            .0
            .iter()
            .map(Line::windows)
            .find(|windows| !windows.is_empty())
            .unwrap_or_default();
        let mut ending = self.end().map(Line::ending);
        if let Some(Ending::Failed { failure, worked }) = &mut ending {
            *worked = self.worked();
            failure.reset = exact_reset(failure, &usage).or(failure.reset);
        }
        let prompt = self.start().map(|start| {
            let author =
                if start.trigger() == Some("user") { Author::Person } else { Author::Machine };
            (start.timestamp, author, self.message().unwrap_or_default().to_owned())
        });
        Record {
            turn: self
                .end()
                .into_iter()
                .chain(&self.0)
                .find_map(|line| line.payload.turn_id.clone()),
            active_at: self.end().or(self.0.first()).map(|line| line.timestamp).unwrap_or_default(),
            tokens: self.0.iter().find_map(Line::tokens),
            worked: self.worked(),
            prompt,
            ending,
            usage,
            wait_cancelled: None,
        }
    }
}

/// No field names the window that ran out, and a limit during compaction reports no window at all.
/// One model's own limit is in the text alone, and may outlast a full window.
fn exact_reset(failure: &Failure, windows: &[UsageWindow]) -> Option<Moment> {
    let full = windows.iter().filter(|window| window.used_percent >= 100);
    let latest = full.map(|window| window.resets_at).max()?;
    let fits = failure.kind == FailureKind::UsageLimit
        && failure.reset.is_none_or(|named| named.at <= latest);
    fits.then(|| Moment::exact(latest))
}

/// The latest turn that reached the model, or tried to.
pub fn latest_turn(path: &Utf8Path, known_turn: Option<&str>) -> Option<Record> {
    let mut lines = lines_backwards::<Line>(path, ONE_TURN).peekable();
    let mut turns = std::iter::from_fn(|| Turn::next(&mut lines, known_turn));
    Some(turns.find(Turn::reached_the_model)?.record())
}

pub fn context(path: &Utf8Path) -> Context {
    let mut context = Context::default();
    for line in lines_backwards::<Line>(path, ONE_TURN) {
        if line.kind() == "turn_context" && context.directory.is_none() {
            let Payload { cwd, model, effort, approval_policy, .. } = line.payload;
            let asks = approval_policy.map(|policy| policy != "never");
            (context.directory, context.profile) =
                (cwd, Profile { model, effort, asks, ..Profile::default() });
        } else if line.kind() == "task_started" {
            context.is_script = line.trigger() == Some("exec");
            break;
        }
    }
    context
}

/// The usage windows of the request that has just ended a turn.
pub fn usage(path: &Utf8Path) -> Vec<UsageWindow> {
    let mut lines = lines_backwards::<Line>(path, 32 << 10);
    lines.find(|line| line.kind() == "token_count").map(|line| line.windows()).unwrap_or_default()
}

/// Whether nothing at all, not even a blocked prompt, has followed an interrupted turn.
pub fn ends_with_esc(path: &Utf8Path) -> bool {
    let mut lines = lines_backwards::<Line>(path, 32 << 10);
    let last = lines.find(|line| line.kind() == "task_started" || line.is_end());
    last.is_some_and(|line| line.kind() == "turn_aborted")
}
