//! One line of a rollout.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::core::{Moment, Progress, UsageWindow, parse};
use crate::harness::history::{self, Entry};
use crate::harness::output::percent;
use crate::harness::tools;

/// What stands for the prompt of a compaction, which has none.
pub const COMPACT: &str = "/compact";

#[derive(Deserialize)]
pub struct Line {
    #[serde(default)]
    pub timestamp: Timestamp,
    r#type: String,
    pub payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    r#type: Option<String>,
    role: Option<String>,
    pub turn_id: Option<String>,
    turn_attribution: Option<Attribution>,
    pub collaboration_mode_kind: Option<String>,
    pub last_agent_message: Option<String>,
    pub error: Option<Error>,
    item: Option<Item>,
    /// A tool's name, with its `arguments` as JSON text or its `input` as free text.
    name: Option<String>,
    arguments: Value,
    input: Value,
    info: Value,
    rate_limits: Option<RateLimits>,
    pub cwd: Option<Utf8PathBuf>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub approval_policy: Option<Value>,
    pub sandbox_policy: Value,
    pub active_permission_profile: Value,
}

#[derive(Deserialize)]
struct Attribution {
    turn_trigger: Option<String>,
}

#[derive(Deserialize)]
pub struct Error {
    pub message: String,
    /// A string, or an object with one key.
    #[serde(default)]
    pub codex_error_info: Value,
}

/// Something that the window has shown.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    r#type: String,
    content: Value,
    text: Value,
    command: Value,
    source: Value,
    changes: Value,
}

#[derive(Deserialize)]
struct RateLimits {
    /// Set if the windows are one model's own.
    limit_name: Option<String>,
    primary: Option<Window>,
    secondary: Option<Window>,
}

/// The app server gives the same in other words.
#[derive(Deserialize)]
pub struct Window {
    #[serde(alias = "usedPercent")]
    used_percent: f64,
    #[serde(alias = "windowDurationMins")]
    window_minutes: Option<u32>,
    #[serde(alias = "resetsAt")]
    resets_at: Option<i64>,
}

impl Window {
    pub fn read(&self) -> Option<UsageWindow> {
        let resets_at = Moment::from_epoch(self.resets_at?)?.at;
        let used_percent = percent(self.used_percent);
        Some(UsageWindow { minutes: self.window_minutes?, used_percent, resets_at })
    }
}

impl Item {
    fn text(&self) -> Option<&str> {
        self.content.as_array()?.iter().find_map(|part| part["text"].as_str())
    }

    fn progress(&self) -> Progress {
        match self.r#type.as_str() {
            // The user ran it with `!`, and the model had no part in that.
            "CommandExecution" if self.source == "user_shell" => Progress::Unanswered,
            "CommandExecution" => {
                let script = self.command.as_array().and_then(|words| words.last()?.as_str());
                script.map_or(Progress::Acted, tools::progress_of_command)
            }
            "FileChange"
            | "SubAgentActivity"
            | "McpToolCall"
            | "DynamicToolCall"
            | "CollabAgentToolCall" => Progress::Acted,
            "AgentMessage" => Progress::Answered,
            _ => Progress::Unanswered,
        }
    }
}

impl Line {
    pub fn kind(&self) -> &str {
        self.payload.r#type.as_deref().unwrap_or(&self.r#type)
    }

    /// What began the turn: `user`, `exec`, `queue` or `goal`.
    pub fn trigger(&self) -> Option<&str> {
        self.payload.turn_attribution.as_ref()?.turn_trigger.as_deref()
    }

    pub fn is_start(&self) -> bool {
        self.kind() == "task_started"
    }

    pub fn is_end(&self) -> bool {
        matches!(self.kind(), "task_complete" | "turn_aborted")
    }

    pub fn progress(&self) -> Progress {
        let it = &self.payload;
        match (self.kind(), &it.item) {
            (_, Some(item)) => item.progress(),
            ("function_call" | "custom_tool_call", _) => self.progress_of_call(),
            ("token_usage_record" | "reasoning" | "compacted", _) => Progress::Answered,
            _ if it.role.as_deref() == Some("assistant") || it.last_agent_message.is_some() => {
                Progress::Answered
            }
            _ => Progress::Unanswered,
        }
    }

    fn progress_of_call(&self) -> Progress {
        match self.payload.name.as_deref().unwrap_or_default() {
            // These run a script that calls the other tools, and each of those calls leaves an item.
            "exec" | "wait" => Progress::Answered,
            "exec_command" | "shell_command" => {
                let input = self.tool_input();
                let command = input["cmd"].as_str().or(input["command"].as_str());
                command.map_or(Progress::Acted, tools::progress_of_command)
            }
            tool => tools::progress_of(tool),
        }
    }

    fn tool_input(&self) -> Value {
        let arguments =
            self.payload.arguments.as_str().and_then(|it| serde_json::from_str(it).ok());
        arguments.unwrap_or_else(|| self.payload.input.clone())
    }

    pub fn tokens(&self) -> Option<u64> {
        self.payload.info["last_token_usage"]["input_tokens"].as_u64()
    }

    fn message(&self, kind: &str) -> Option<&str> {
        self.payload.item.as_ref().filter(|item| item.r#type == kind)?.text()
    }

    pub fn user_message(&self) -> Option<&str> {
        self.message("UserMessage")
    }

    pub fn agent_message(&self) -> Option<&str> {
        self.payload.last_agent_message.as_deref().or_else(|| self.message("AgentMessage"))
    }

    /// The usage windows that a request reported, which may be those of its model alone.
    pub fn windows(&self) -> Vec<UsageWindow> {
        let windows = self.payload.rate_limits.iter().flat_map(|it| [&it.primary, &it.secondary]);
        windows.flatten().filter_map(Window::read).collect()
    }

    pub fn account_windows(&self) -> Vec<UsageWindow> {
        let is_one_models =
            self.payload.rate_limits.as_ref().is_some_and(|it| it.limit_name.is_some());
        if is_one_models { Vec::new() } else { self.windows() }
    }

    pub fn entries(self) -> Vec<Entry> {
        let Some(item) = &self.payload.item else {
            let call = self.payload.name.as_deref().filter(|_| self.kind().ends_with("_call"));
            return call
                .map(|name| history::of_tool_call(name, &self.tool_input()))
                .unwrap_or_default();
        };
        let text = item.text().map(str::to_owned);
        match item.r#type.as_str() {
            "UserMessage" => text
                .filter(|it| parse::arguments(it).is_none())
                .map(Entry::User)
                .into_iter()
                .collect(),
            "AgentMessage" => text.map(Entry::Agent).into_iter().collect(),
            "Plan" => item.text.as_str().map(|it| Entry::Plan(it.to_owned())).into_iter().collect(),
            "FileChange" => {
                let paths = item.changes.as_object().into_iter().flat_map(|changes| changes.keys());
                paths.cloned().map(Entry::File).collect()
            }
            _ => Vec::new(),
        }
    }
}
