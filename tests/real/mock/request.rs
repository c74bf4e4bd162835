//! What a harness asked of the model.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::clock::now;

/// How every continuation and every brief begins.
pub const MARK: &str = "[auto-continue] ";

#[derive(Clone)]
pub struct Request {
    pub at: f64,
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    /// The last thing that the user said.
    pub prompt: String,
    /// How many tool calls have been answered since the prompt.
    pub step: usize,
    pub refused: bool,
}

impl Request {
    pub fn read(http: &mut tiny_http::Request) -> Self {
        let header =
            |it: &tiny_http::Header| (it.field.to_string().to_lowercase(), it.value.to_string());
        let mut request = Self {
            at: now(),
            path: http.url().split('?').next().unwrap().to_owned(),
            headers: http.headers().iter().map(header).collect(),
            body: serde_json::from_reader(http.as_reader()).unwrap_or_default(),
            prompt: String::new(),
            step: 0,
            refused: false,
        };
        let newest_first = || request.messages().iter().rev();
        let since_prompt = newest_first().take_while(|message| prompt_in(message).is_none());
        (request.step, request.prompt) = (
            since_prompt.filter(|message| is_tool_result(message)).count(),
            newest_first().find_map(prompt_in).unwrap_or_default().to_owned(),
        );
        request
    }

    fn messages(&self) -> &[Value] {
        items(&self.body[if self.is_anthropic() { "messages" } else { "input" }])
    }

    pub fn is_anthropic(&self) -> bool {
        self.path.ends_with("/v1/messages")
    }

    pub fn is_for_a_model(&self) -> bool {
        self.is_anthropic() || self.path.ends_with("/responses")
    }

    /// Whether it belongs to the conversation, unlike a title or a quota probe.
    pub fn is_turn(&self) -> bool {
        let has_tools = |holder: &Value| !items(&holder["tools"]).is_empty();
        let is_title = !self.body["text"]["format"].is_null();
        (has_tools(&self.body) || self.messages().iter().any(has_tools)) && !is_title
    }

    /// Whether Claude Code is asking for a summary to compact the conversation with.
    pub fn is_compaction(&self) -> bool {
        self.prompt.contains("<summary> block") || self.prompt.contains("write this summary")
    }

    /// Whether its prompt is a continuation or a brief.
    pub fn is_ours(&self) -> bool {
        self.prompt.starts_with(MARK)
    }

    pub fn harness(&self) -> &'static str {
        match &self.headers["user-agent"] {
            agent if agent.to_lowercase().contains("kilo") => "kilo",
            agent if agent.starts_with("pi") => "pi",
            _ if self.headers.contains_key("x-interaction-type") => "copilot",
            agent if agent.contains("opencode") => "opencode",
            _ if self.is_anthropic() => "claude",
            _ => "codex",
        }
    }

    pub fn session(&self) -> &str {
        if self.harness() == "copilot" {
            // No header names it, but the instructions give the session's folder.
            let instructions = self.body["instructions"].as_str().unwrap();
            return &instructions.split_once("/session-state/").unwrap().1[..36];
        }
        &self.headers[match self.harness() {
            "claude" => "x-claude-code-session-id",
            "codex" => "thread-id",
            _ => "x-session-affinity",
        }]
    }

    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_default()
    }

    pub fn offers(&self, tool: &str) -> bool {
        items(&self.body["tools"]).iter().any(|it| it["name"] == tool)
    }

    /// Whether `text` is anywhere in the conversation or the instructions.
    pub fn mentions(&self, text: &str) -> bool {
        self.body.to_string().contains(text)
    }

    pub fn uses_an_api_key(&self) -> bool {
        self.headers.contains_key("x-api-key")
    }
}

impl std::fmt::Debug for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { at, refused, step, prompt, .. } = self;
        let start: String = prompt.chars().take(90).collect();
        write!(f, "{at:.1} {} refused={refused} step={step} {start:?}", self.model())
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn is_tool_result(message: &Value) -> bool {
    message["type"] == "function_call_output"
        || items(&message["content"]).iter().any(|block| block["type"] == "tool_result")
}

/// The last text of a user's message, leaving out the notes that harnesses add to it.
fn prompt_in(message: &Value) -> Option<&str> {
    let is_note = |text: &str| {
        let is_reminder = text.trim_start().starts_with("<system-reminder>");
        let is_for_plans = text.contains("Plan Mode") || text.contains("## Plan File");
        text.contains("grace window active")
            || text.trim_start().starts_with("<environment_details>")
            || is_reminder && (is_tool_result(message) || is_for_plans)
    };
    let blocks = items(&message["content"]).iter().rev().map(|block| &block["text"]);
    let mut texts = blocks.chain([&message["content"]]).filter_map(Value::as_str);
    let text = texts.find(|text| !is_note(text)).filter(|_| message["role"] == "user")?;
    // Copilot CLI puts its notes in front of the prompt.
    let ends = ["</current_datetime>\n\n", "</tools_changed_notice>\n\n"];
    Some(ends.iter().fold(text, |text, end| text.split_once(end).map_or(text, |(_, rest)| rest)))
}
