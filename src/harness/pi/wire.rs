//! Messages as pi writes them, in events and session files alike, and the end of a turn.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::core::{Ending, Failure, Progress, Site};
use crate::harness::output::fresh_failure;
use crate::harness::provider::Refusal;
use crate::harness::tools;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    pub role: String,
    /// A string, or a list of blocks.
    content: Value,
    stop_reason: String,
    error_message: String,
    usage: Value,
}

/// What our extension saw of a turn, once pi has nothing more to try.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settled {
    aborted: bool,
    answered: bool,
    last: Message,
    response: Response,
    compaction_error: Option<String>,
    /// The type of the session's last entry.
    leaf: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    status: Option<u16>,
    headers: BTreeMap<String, String>,
}

impl Message {
    fn blocks(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.content.as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
    }

    /// Its last text, unless that is blank.
    pub fn text(&self) -> Option<String> {
        let text = self.content.as_str().or_else(|| self.blocks("text").last()?["text"].as_str());
        text.filter(|it| !it.trim().is_empty()).map(str::to_owned)
    }

    /// The name and the input of each tool that it calls.
    pub fn calls(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.blocks("toolCall")
            .map(|it| (it["name"].as_str().unwrap_or_default(), &it["arguments"]))
    }

    pub fn progress(&self) -> Progress {
        self.calls().map(|(name, _)| tools::progress_of(name)).max().unwrap_or(Progress::Answered)
    }

    /// How many tokens the request after this answer will read.
    pub fn tokens(&self) -> Option<u64> {
        self.usage["totalTokens"].as_u64().filter(|count| *count > 0)
    }
}

impl Settled {
    pub fn ending(&self) -> Ending {
        let failed = |failure| Ending::Failed { failure, worked: Some(self.answered) };
        match (self.last.stop_reason.as_str(), &self.compaction_error) {
            _ if self.aborted => Ending::Interrupted,
            // The context was full, and the request that was to make room failed.
            ("error", Some(error)) => failed(compaction_failure(error)),
            // pi takes an error out of the context when it means to retry, so Esc ended the back-off.
            ("error", None) if self.leaf == "context_edit" => Ending::Interrupted,
            ("error", None) => failed(self.refusal().failure()),
            ("aborted" | "", _) => Ending::Interrupted,
            _ => Ending::Healthy,
        }
    }

    /// An error within a stream follows a response whose headers tell of no limit.
    fn refusal(&self) -> Refusal<'_> {
        const NONE: &BTreeMap<String, String> = &BTreeMap::new();
        let status = self.response.status.filter(|code| *code >= 400);
        let headers = if status.is_some() { &self.response.headers } else { NONE };
        Refusal { status, headers, message: &self.last.error_message, body: "" }
    }
}

pub fn compaction_failure(error: &str) -> Failure {
    Failure { site: Site::Compaction, ..fresh_failure(error) }
}
