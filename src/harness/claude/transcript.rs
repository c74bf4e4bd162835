//! Claude Code's transcript.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;

use super::{coded_failure, hooks};
use crate::core::{
    Author, Ending, Failure, FailureKind, Moment, Record, Session, UsageWindow, messages,
};
use crate::harness::transcript::{ONE_TURN, lines_backwards};
use crate::{setup, store};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: String,
    timestamp: Timestamp,
    is_sidechain: bool,
    is_meta: bool,
    is_compact_summary: bool,
    prompt_id: Option<String>,
    permission_mode: Option<String>,
    cwd: Option<Utf8PathBuf>,
    origin: Option<Origin>,
    message: Message,
    /// The text of a notice.
    content: Option<String>,
    is_api_error_message: bool,
    api_error: Option<String>,
    error: Option<String>,
    quota_limits: Option<Quota>,
}

#[derive(Deserialize)]
struct Origin {
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    model: Option<String>,
    stop_reason: Option<String>,
    content: Option<Content>,
    usage: Usage,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Blocks(Vec<Block>),
}

#[derive(Deserialize)]
struct Block {
    r#type: String,
    text: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    output_tokens: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Quota {
    resets_at: Option<i64>,
    rate_limit_type: Option<String>,
}

#[derive(PartialEq)]
enum Kind {
    Error,
    Answer,
    ToolResult,
    Interruption,
    Prompt,
}

impl Line {
    fn text(&self) -> &str {
        match &self.message.content {
            Some(Content::Text(text)) => text,
            Some(Content::Blocks(blocks)) => {
                blocks.iter().find_map(|it| it.text.as_deref()).unwrap_or_default()
            }
            None => "",
        }
    }

    fn kind(&self) -> Option<Kind> {
        let is_result = matches!(&self.message.content, Some(Content::Blocks(blocks))
            if blocks.iter().any(|block| block.r#type == "tool_result"));
        match self.r#type.as_str() {
            _ if self.is_sidechain || self.is_compact_summary => None,
            "assistant" if self.is_api_error_message => Some(Kind::Error),
            "assistant" if self.message.model.as_deref() != Some("<synthetic>") => {
                Some(Kind::Answer)
            }
            "user" if is_result => Some(Kind::ToolResult),
            "user" if self.text().starts_with("[Request interrupted by user") => {
                Some(Kind::Interruption)
            }
            "user" if self.origin.is_some() || !self.is_meta => Some(Kind::Prompt),
            _ => None,
        }
    }

    fn author(&self) -> Author {
        hooks::author(
            self.text(),
            self.origin.as_ref().is_some_and(|origin| origin.kind == "human"),
        )
    }

    fn tokens(&self) -> u64 {
        let it = &self.message.usage;
        let parts = [
            it.input_tokens,
            it.cache_creation_input_tokens,
            it.cache_read_input_tokens,
            it.output_tokens,
        ];
        parts.into_iter().flatten().map(u64::from).sum()
    }

    /// How the turn ended, if this is its last line.
    fn ending(&self) -> Option<Ending> {
        match self.kind()? {
            Kind::Error => Some(Ending::Failed { failure: self.failure(), worked: false }),
            Kind::Interruption => Some(Ending::Interrupted),
            Kind::Answer if self.message.stop_reason.as_deref() == Some("end_turn") => {
                Some(Ending::Healthy)
            }
            _ => None,
        }
    }

    fn failure(&self) -> Failure {
        let is_limit = self.api_error.as_deref() == Some("usage_limit_reached");
        let (text, at) = (self.text(), self.timestamp);
        if let reset @ Some(_) = self.reset().filter(|_| is_limit) {
            return Failure::new(FailureKind::UsageLimit, reset, text, at);
        }
        let mut failure = coded_failure(self.error.as_deref().unwrap_or_default(), text, at);
        // A spend cap is a limit of this kind too, and only one with a reset is worth the wait.
        if is_limit && (failure.reset.is_some() || failure.kind != FailureKind::Billing) {
            failure.kind = FailureKind::UsageLimit;
        }
        failure
    }

    fn reset(&self) -> Option<Moment> {
        Moment::from_epoch(self.quota_limits.as_ref()?.resets_at?)
    }

    fn full_window(&self) -> Option<UsageWindow> {
        let kind = self
            .quota_limits
            .as_ref()
            .filter(|_| self.is_api_error_message)?
            .rate_limit_type
            .as_deref();
        hooks::window(kind?, 100.0, self.reset()?.at)
    }
}

/// The latest turn that the model or an error answered, or else the running one, `known_turn`.
/// Local commands and blocked prompts leave lines too, but no answer.
pub fn latest_turn(path: &Utf8Path, known_turn: Option<&str>) -> Option<Record> {
    let is_known = |line: &Line| known_turn.is_some() && line.prompt_id.as_deref() == known_turn;
    let mut record = Record::default();
    let mut lines = lines_backwards::<Line>(path, ONE_TURN);

    let last = lines.find(|line| {
        if line.r#type == "system" && line.content.as_deref().is_some_and(hooks::is_wait_cancelled)
        {
            record.wait_cancelled.get_or_insert(line.timestamp);
        }
        line.kind().is_some_and(|kind| kind != Kind::Prompt || is_known(line))
    });
    let Some(last) = last else { return record.wait_cancelled.is_some().then_some(record) };
    record.active_at = last.timestamp;
    record.ending = last.ending();
    record.usage.extend(last.full_window());

    // The prompt of a long turn is far back, and of no use if we saw it go in.
    let mut lines = [last].into_iter().chain(lines);
    for line in &mut lines {
        record.turn =
            record.turn.or_else(|| line.prompt_id.clone().filter(|_| line.kind().is_some()));
        match line.kind() {
            Some(Kind::Answer) => record.tokens = record.tokens.or(Some(line.tokens())),
            Some(Kind::Prompt) => {
                record.prompt = Some((line.timestamp, line.author(), line.text().to_owned()))
            }
            _ => {}
        }
        if record.prompt.is_some() || record.tokens.is_some() && is_known(&line) {
            break;
        }
    }
    record.worked = record.tokens.is_some();
    if let Some(Ending::Failed { worked, .. }) = &mut record.ending {
        *worked = record.worked;
    }
    record.tokens =
        record.tokens.or_else(|| Some(lines.find(|it| it.kind() == Some(Kind::Answer))?.tokens()));
    Some(record)
}

pub fn discover(session: &mut Session) {
    let name = format!("{}.jsonl", session.key.id());
    let setup = &mut session.setup;
    let projects = store::entries(&setup.launch.config_dir.join("projects"));
    let Some(path) = projects.map(|project| project.join(&name)).find(|path| path.is_file()) else {
        return;
    };
    let prompts = lines_backwards::<Line>(&path, ONE_TURN)
        .filter(|line| line.permission_mode.is_some() && line.cwd.is_some());
    // A line's directory follows `cd`, so the earliest is nearest to the session's own.
    for (n, line) in prompts.enumerate() {
        setup::move_to(setup, line.cwd.as_deref().unwrap_or(Utf8Path::new("")));
        setup.title = Some(messages::excerpt(line.text(), 60));
        if n == 0 {
            setup.profile.update(hooks::profile(line.permission_mode));
        }
    }
    setup.transcript = Some(path);
}
