//! Claude Code's transcript.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;

use super::{coded_failure, hooks};
use crate::core::{Author, Ending, FailureKind, Moment, Record, Session};
use crate::harness::transcript::{ONE_TURN, lines_backwards};
use crate::{setup, store};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: String,
    timestamp: Timestamp,
    is_sidechain: bool,
    is_meta: bool,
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
            _ if self.is_sidechain => None,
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

    /// Puts this error line's failure in `record`.
    fn fail(&self, record: &mut Record) {
        let mut failure =
            coded_failure(self.error.as_deref().unwrap_or_default(), self.text(), self.timestamp);
        let quota = self.quota_limits.as_ref();
        if self.api_error.as_deref() == Some("usage_limit_reached") {
            failure.reset =
                quota.and_then(|quota| Moment::from_epoch(quota.resets_at?)).or(failure.reset);
            // A spend cap is a limit of this kind too, and only one with a reset is worth the wait.
            if failure.reset.is_some() || failure.kind != FailureKind::Billing {
                failure.kind = FailureKind::UsageLimit;
            }
            let kind = quota.and_then(|quota| quota.rate_limit_type.as_deref());
            record.usage.extend(
                kind.zip(failure.reset)
                    .and_then(|(kind, reset)| hooks::window(kind, 100.0, reset.at)),
            );
        }
        record.ending = Some(Ending::Failed { failure, worked: false });
    }
}

/// The latest turn that the model or an error answered, or else the running one, `known_turn`.
/// Local commands and blocked prompts leave lines too, but no answer.
pub fn latest_turn(path: &Utf8Path, known_turn: Option<&str>) -> Option<Record> {
    let mut record = Record::default();
    let mut found = false;
    for line in lines_backwards::<Line>(path, ONE_TURN) {
        let is_known = known_turn.is_some() && line.prompt_id.as_deref() == known_turn;
        let kind = match line.kind() {
            Some(Kind::Prompt) if !found && !is_known => continue,
            Some(kind) => kind,
            None => {
                let notice = line.content.filter(|_| !found && line.r#type == "system");
                if notice.is_some_and(|text| text.starts_with(hooks::WAIT_CANCELLED)) {
                    record.wait_cancelled.get_or_insert(line.timestamp);
                }
                continue;
            }
        };
        let is_last = !std::mem::replace(&mut found, true);
        let in_turn = record.prompt.is_none();
        if is_last {
            record.active_at = line.timestamp;
        }
        if in_turn && record.turn.is_none() {
            record.turn.clone_from(&line.prompt_id);
        }
        match kind {
            Kind::Error if is_last => line.fail(&mut record),
            Kind::Interruption if is_last => record.ending = Some(Ending::Interrupted),
            Kind::Answer => {
                record.tokens.get_or_insert(line.tokens());
                if let (Some(Ending::Failed { worked, .. }), true) = (&mut record.ending, in_turn) {
                    *worked = true;
                } else if is_last && line.message.stop_reason.as_deref() == Some("end_turn") {
                    record.ending = Some(Ending::Healthy);
                }
            }
            Kind::Prompt if in_turn => {
                record.prompt = Some((line.timestamp, line.author(), line.text().to_owned()))
            }
            _ => {}
        }
        // The prompt of a long turn is far back, and of no use if we saw it go in.
        let has_prompt =
            record.prompt.is_some() || known_turn.is_some() && record.turn.as_deref() == known_turn;
        if has_prompt && record.tokens.is_some() {
            break;
        }
    }
    (found || record.wait_cancelled.is_some()).then_some(record)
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
        setup.title = Some(crate::core::say::excerpt(line.text(), 60));
        if n == 0 {
            setup.profile.update(hooks::profile(line.permission_mode));
        }
    }
    setup.transcript = Some(path);
}
