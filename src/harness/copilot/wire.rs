//! Copilot's session events. Its extensions, its transcript and its JSON output all have the same.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::core::continuation::MARKER;
use crate::core::{Author, Progress};
use crate::harness::tools;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionEvent {
    pub r#type: String,
    #[serde(default)]
    pub data: Data,
    #[serde(default)]
    pub timestamp: Timestamp,
    /// Set on a subagent's events.
    pub agent_id: Option<String>,
}

/// The fields that we read, of every type of event.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Data {
    /// The text of a prompt or of an answer.
    pub content: String,
    pub message_id: Option<String>,
    /// Who sent a prompt or changed the model.
    pub source: Option<String>,
    pub delivery: Option<String>,
    is_autopilot_continuation: bool,
    pub tool_requests: Vec<ToolRequest>,
    pub tool_call_id: Option<String>,
    pub tool_name: Option<String>,
    /// Why a tool failed.
    error: Value,
    pub aborted: bool,
    pub new_model: Option<String>,
    pub context: Option<Context>,
    /// The text of an error or of a notice.
    pub message: String,
    pub info_type: Option<String>,
    pub error_type: Option<String>,
    pub error_code: Option<String>,
    pub status_code: Option<u16>,
    pub retry_after_seconds: Option<u32>,
    /// The provider's own answer to a request that failed, and the model that was asked for.
    pub error_message: Option<String>,
    pub model: Option<String>,
}

#[derive(Deserialize)]
pub struct ToolRequest {
    pub name: String,
    #[serde(default)]
    pub arguments: Value,
}

#[derive(Deserialize)]
pub struct Context {
    pub cwd: Utf8PathBuf,
}

impl SessionEvent {
    pub fn is_top_level(&self) -> bool {
        self.agent_id.is_none()
    }
}

impl Data {
    /// Whether Copilot, a schedule or another agent wrote this prompt.
    pub fn is_automatic(&self) -> bool {
        let is_typed = |source: &str| source == "user" || source.starts_with("command-");
        self.is_autopilot_continuation || !self.source.as_deref().is_none_or(is_typed)
    }

    pub fn author(&self, has_person: bool) -> Author {
        let is_typed = has_person && !self.is_automatic();
        if is_typed { Author::Person } else { Author::Machine }
    }

    /// Whether this prompt is a continuation or a brief.
    pub fn is_marked(&self) -> bool {
        self.content.starts_with(MARKER)
    }

    /// How far this answer takes its turn.
    pub fn progress(&self) -> Progress {
        let by_tools = self.tool_requests.iter().map(|it| tools::progress_of(&it.name)).max();
        by_tools.unwrap_or(Progress::Answered)
    }

    /// Whether this tool was denied because nobody could be asked. What the user's own rules deny
    /// would have been denied in a window too.
    pub fn lacked_approval(&self) -> bool {
        let by_rule =
            self.error["message"].as_str().is_some_and(|it| it.contains("following rules"));
        self.error["code"] == "denied" && !by_rule
    }

    pub fn said(&self) -> Option<String> {
        Some(self.content.clone()).filter(|text| !text.trim().is_empty())
    }
}
