//! Codex's transcript, which it calls a rollout.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::core::{Author, Ending, FailureKind, Moment, Profile, Record, UsageWindow};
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

/// The latest turn that reached the model, or tried to. A blocked prompt leaves a turn with nothing
/// in it, which must not be taken for a healthy one.
pub fn latest_turn(path: &Utf8Path, known_turn: Option<&str>) -> Option<Record> {
    let mut record = Record::default();
    let mut worked = false;
    let is_real = |it: &Record, worked| {
        worked || it.prompt.is_some() || it.ending.as_ref().is_some_and(|it| *it != Ending::Healthy)
    };
    for line in lines_backwards::<Line>(path, ONE_TURN) {
        let payload = &line.payload;
        record.turn = record.turn.or_else(|| payload.turn_id.clone());
        worked |= line.is_work();
        match line.kind() {
            "task_complete" | "turn_aborted"
                if is_real(&record, worked) && record.active_at > line.timestamp =>
            {
                break;
            }
            "task_complete" | "turn_aborted" => {
                (record.turn, record.active_at) = (payload.turn_id.clone(), line.timestamp);
                record.ending = Some(line.ending());
            }
            "token_count" => {
                record.tokens =
                    record.tokens.or(payload.info["last_token_usage"]["input_tokens"].as_u64());
                if record.usage.is_empty() {
                    record.usage = line.windows();
                }
            }
            "item_completed" => {
                let message = payload.item.as_ref().filter(|item| item.r#type == "UserMessage");
                if let Some(text) = message.and_then(|item| item.content[0]["text"].as_str()) {
                    record.prompt = Some((line.timestamp, Author::Machine, text.to_owned()));
                }
            }
            "task_started" if is_real(&record, worked) || line.trigger() == Some("goal") => {
                let author =
                    if line.trigger() == Some("user") { Author::Person } else { Author::Machine };
                let text = record.prompt.take().map(|(.., text)| text);
                record.prompt = Some((line.timestamp, author, text.unwrap_or_default()));
                break;
            }
            "task_started" => record = Record::default(),
            _ => {}
        }
        if record.ending.is_none() && is_real(&record, worked) {
            record.active_at = record.active_at.max(line.timestamp);
        }
        // The start of a long turn is far back, and of no use if we saw it begin.
        if worked
            && record.tokens.is_some()
            && known_turn.is_some()
            && record.turn.as_deref() == known_turn
        {
            break;
        }
    }
    record.active_at =
        record.active_at.max(record.prompt.as_ref().map(|(at, ..)| *at).unwrap_or_default());
    if let Some(Ending::Failed { failure, worked: did_work }) = &mut record.ending {
        *did_work = worked;
        // No field names the window that ran out. A limit during compaction reports none at all.
        let full = record.usage.iter().filter(|window| window.used_percent >= 100);
        let exact = full.map(|window| window.resets_at).max().map(Moment::exact);
        // One model's own limit is in the text alone, and may outlast a full window.
        let outlasts = |exact: &Moment| failure.reset.is_some_and(|it| it.at > exact.at);
        failure.reset = exact
            .filter(|it| failure.kind == FailureKind::UsageLimit && !outlasts(it))
            .or(failure.reset);
    }
    is_real(&record, worked).then_some(record)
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
    let last =
        lines.find(|line| matches!(line.kind(), "task_started" | "task_complete" | "turn_aborted"));
    last.is_some_and(|line| line.kind() == "turn_aborted")
}
