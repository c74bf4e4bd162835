//! Claude Code's transcript.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::Value;

use super::{failure, rights, wake};
use crate::core::{
    Author, Ending, Failure, FailureKind, Launch, Moment, Progress, RunSettings, Scope, Session,
    StalledAgent, TranscriptTail, UsageWindow, parse, text,
};
use crate::harness::history::{self, Entry};
use crate::harness::transcript::{ONE_TURN, lines_backwards, raw_lines_backwards};
use crate::harness::{json, tools, worktree};
use crate::{os, store};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: String,
    timestamp: Timestamp,
    is_sidechain: bool,
    is_meta: bool,
    is_compact_summary: bool,
    prompt_id: Option<String>,
    prompt_source: Option<String>,
    permission_mode: Option<String>,
    cwd: Option<Utf8PathBuf>,
    origin: Option<Origin>,
    message: Message,
    /// The text of a notice.
    content: Option<String>,
    is_api_error_message: bool,
    api_error: Option<String>,
    api_error_params: Option<Params>,
    error: Option<String>,
    quota_limits: Option<Quota>,
}

#[derive(Deserialize)]
struct Origin {
    kind: String,
}

#[derive(Deserialize)]
struct Params {
    limit_model: Option<String>,
    rate_limit_info: Option<Quota>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    model: Option<String>,
    stop_reason: Option<String>,
    /// A string, or a list of blocks.
    content: Value,
    usage: Usage,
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
    /// A tool's result, or a Stop hook's reason for going on.
    Feedback,
    Interruption,
    Prompt,
}

/// Whether a notice says that the user ended Claude Code's own wait, by Esc or by moving the session
/// away. It says much the same when Claude Code exits or relaunches, which other events tell better.
pub fn is_wait_cancelled(notice: &str) -> bool {
    notice
        .strip_prefix("Automatic continue cancelled")
        .is_some_and(|why| !why.starts_with(" · Claude Code "))
}

/// Who wrote a prompt. A hook's payload does not say, so the text must.
pub fn author(text: &str, has_person: bool) -> Author {
    let wrappers = [
        "<task-notification>",
        "<system-reminder>",
        "<teammate-message",
        "<channel ",
        "<cross-session",
    ];
    if wrappers.iter().any(|tag| text.starts_with(tag)) {
        wake::job_in(text).map_or(Author::Machine, Author::Job)
    } else if text.starts_with("Your claude.ai usage") && text.contains("Continue the task") {
        Author::Native
    } else if has_person {
        Author::Person
    } else {
        Author::Machine
    }
}

impl Line {
    fn blocks(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.message
            .content
            .as_array()
            .into_iter()
            .flatten()
            .filter(move |block| block["type"] == kind)
    }

    fn text(&self) -> &str {
        let content = &self.message.content;
        content
            .as_str()
            .or_else(|| self.blocks("text").last()?["text"].as_str())
            .unwrap_or_default()
    }

    fn kind(&self) -> Option<Kind> {
        match self.r#type.as_str() {
            _ if self.is_sidechain || self.is_compact_summary => None,
            "assistant" if self.is_api_error_message => Some(Kind::Error),
            "assistant" if self.message.model.as_deref() != Some("<synthetic>") => {
                Some(Kind::Answer)
            }
            "user" if self.blocks("tool_result").next().is_some() => Some(Kind::Feedback),
            "user" if self.is_meta && self.text().starts_with("Stop hook feedback") => {
                Some(Kind::Feedback)
            }
            "user" if self.text().starts_with("[Request interrupted by user") => {
                Some(Kind::Interruption)
            }
            "user" if self.origin.is_some() || self.prompt_source.is_some() || !self.is_meta => {
                Some(Kind::Prompt)
            }
            _ => None,
        }
    }

    /// An editor's prompts look like a script's, so `has_person` decides about those.
    fn author(&self, has_person: bool) -> Author {
        let is_typed = self.origin.as_ref().is_some_and(|origin| origin.kind == "human");
        author(
            self.text(),
            is_typed
                || has_person
                    && self.prompt_source.as_deref() == Some("sdk")
                    && self.origin.is_none(),
        )
    }

    fn progress(&self) -> Progress {
        let calls = self
            .blocks("tool_use")
            .map(|call| tools::progress_of(call["name"].as_str().unwrap_or_default()));
        calls.max().unwrap_or(Progress::Answered)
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
    fn ending(&self, launch: &Launch) -> Option<Ending> {
        match self.kind()? {
            Kind::Error => Some(Ending::Failed { failure: self.failure(launch), worked: None }),
            Kind::Interruption => Some(Ending::Interrupted),
            Kind::Answer if self.message.stop_reason.as_deref() == Some("end_turn") => {
                Some(Ending::Healthy)
            }
            _ => None,
        }
    }

    fn failure(&self, launch: &Launch) -> Failure {
        let (text, at) = (self.text(), self.timestamp);
        let by_text = || {
            failure::coded(
                self.error.as_deref().unwrap_or_default(),
                text,
                at,
                &os::zone(launch.tz()),
            )
        };
        if self.api_error.as_deref() != Some("usage_limit_reached") {
            return by_text();
        }
        let mut failure = self.reset().map_or_else(by_text, |reset| {
            Failure::new(FailureKind::UsageLimit, Some(reset), text, at)
        });
        // A spend cap is a limit of this kind too, and only one with a reset is worth the wait.
        if failure.reset.is_some() || failure.kind != FailureKind::Billing {
            failure.kind = FailureKind::UsageLimit;
        }
        let model = self.api_error_params.as_ref().and_then(|it| it.limit_model.as_deref());
        Failure {
            scope: model.map_or(Scope::Account, |model| Scope::Model(model.to_lowercase())),
            ..failure
        }
    }

    fn reset(&self) -> Option<Moment> {
        let in_params = || self.api_error_params.as_ref()?.rate_limit_info.as_ref();
        Moment::from_epoch(self.quota_limits.as_ref().or_else(in_params)?.resets_at?)
    }

    fn full_window(&self) -> Option<UsageWindow> {
        let quota = self.quota_limits.as_ref().filter(|_| self.is_api_error_message)?;
        failure::window(quota.rate_limit_type.as_deref()?, 100.0, self.reset()?.at)
    }

    fn entries(self) -> Vec<Entry> {
        let text = self.text().to_owned();
        match self.kind() {
            Some(Kind::Prompt)
                if !self.is_meta && !text.starts_with('<') && parse::arguments(&text).is_none() =>
            {
                vec![Entry::User(text)]
            }
            Some(Kind::Answer) => {
                let calls = self.blocks("tool_use").flat_map(|it| {
                    history::of_tool_call(it["name"].as_str().unwrap_or_default(), &it["input"])
                });
                (!text.is_empty()).then_some(Entry::Agent(text)).into_iter().chain(calls).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The latest turn that the model or an error answered, or else the one that we know to be running.
/// Local commands and blocked prompts leave lines too, but no answer.
pub fn tail(path: &Utf8Path, session: &Session) -> Option<TranscriptTail> {
    let known_turn = session.turn().and_then(|turn| turn.id().as_deref());
    let is_known = |line: &Line| known_turn.is_some() && line.prompt_id.as_deref() == known_turn;
    let mut tail = TranscriptTail::default();
    let mut lines = lines_backwards::<Line>(path, ONE_TURN);

    let last = lines.find(|line| {
        if line.r#type == "system" && line.content.as_deref().is_some_and(is_wait_cancelled) {
            tail.wait_cancelled.get_or_insert(line.timestamp);
        }
        line.kind().is_some_and(|kind| kind != Kind::Prompt || is_known(line))
    });
    let Some(last) = last else { return tail.wait_cancelled.is_some().then_some(tail) };
    tail.active_at = last.timestamp;
    tail.ending = last.ending(&session.settings().launch);
    tail.usage.extend(last.full_window());

    let mut lines = [last].into_iter().chain(lines);
    for line in &mut lines {
        let Some(kind) = line.kind() else { continue };
        tail.turn = tail.turn.or_else(|| line.prompt_id.clone());
        if kind == Kind::Answer {
            tail.tokens.get_or_insert(line.tokens());
            tail.progress = tail.progress.max(line.progress());
            tail.last_message = tail
                .last_message
                .or_else(|| Some(line.text().to_owned()).filter(|it| !it.is_empty()));
        } else if kind == Kind::Feedback {
            tail.progress = tail.progress.max(Progress::Answered);
        } else if kind == Kind::Prompt {
            tail.prompt = Some((
                line.timestamp,
                line.author(session.settings().host.has_person()),
                line.text().to_owned(),
            ));
        }
        // The prompt of a long turn is far back, and of no use if we saw it go in.
        if tail.prompt.is_some() || tail.progress == Progress::Acted && is_known(&line) {
            break;
        }
    }
    match &mut tail.ending {
        Some(Ending::Failed { worked, .. }) => {
            *worked = Some(tail.progress > Progress::Unanswered)
                .filter(|worked| *worked || tail.prompt.is_some());
        }
        Some(Ending::Healthy)
            if tail.turn.as_deref().is_some_and(|id| was_told_to_wrap_up(path, id)) =>
        {
            tail.ending = Some(failure::wrap_up(tail.active_at));
        }
        _ => {}
    }
    tail.tokens =
        tail.tokens.or_else(|| Some(lines.find(|it| it.kind() == Some(Kind::Answer))?.tokens()));
    Some(tail)
}

/// Whether Claude Code added its wrap-up note to turn `id`. Every turn's end asks, so this parses nothing
/// and stops at the first line that belongs to another turn.
pub fn was_told_to_wrap_up(path: &Utf8Path, id: &str) -> bool {
    let [any_turn, this_turn, note, start] =
        ["\"promptId\":", id, "\"usageLimitNote\":", "\"turnPromptId\":"].map(Finder::new);
    for line in raw_lines_backwards(path, 1 << 20).filter(|line| any_turn.find(line).is_some()) {
        if this_turn.find(&line).is_none() {
            return false;
        } else if note.find(&line).is_some() {
            return json::parse::<Value>(line)
                .is_some_and(|line| line["usageLimitNote"].is_string());
        } else if start.find(&line).is_some() {
            return false;
        }
    }
    false
}

fn agent_file(transcript: &Utf8Path, id: &str, extension: &str) -> Option<Utf8PathBuf> {
    let is_plain = id.chars().all(|c| c.is_ascii_alphanumeric());
    is_plain
        .then(|| transcript.with_extension("").join(format!("subagents/agent-{id}.{extension}")))
}

/// What a subagent was asked to do, from the file beside its own transcript.
pub fn agent_description(transcript: &Utf8Path, id: &str) -> Option<String> {
    let meta: Value = json::read(&agent_file(transcript, id, "meta.json")?)?;
    Some(text::excerpt(meta["description"].as_str()?, 80))
}

/// The subagent, if its own transcript ends on a limit with an exact reset.
pub fn stalled_agent(transcript: &Utf8Path, id: &str) -> Option<StalledAgent> {
    let path = agent_file(transcript, id, "jsonl")?;
    let last = lines_backwards::<Line>(&path, ONE_TURN)
        .find(|line| matches!(line.r#type.as_str(), "user" | "assistant"))?;
    let failure = last
        .reset()
        .filter(|_| last.is_api_error_message)
        .map(|_| last.failure(&Launch::default()))?;
    let description = agent_description(transcript, id)?;
    failure.is_limit().then(|| StalledAgent { id: id.to_owned(), description, failure })
}

pub fn history(path: &Utf8Path) -> Vec<Entry> {
    history::of_transcript(path, Line::entries)
}

pub fn find(launch: &Launch, id: &str) -> Option<Utf8PathBuf> {
    let projects = store::entries(&launch.config_dir.join("projects"));
    projects.map(|project| project.join(format!("{id}.jsonl"))).find(|path| path.is_file())
}

pub fn discover(id: &str, settings: &mut RunSettings) {
    let Some(path) = find(&settings.launch, id) else { return };
    let prompts = lines_backwards::<Line>(&path, ONE_TURN)
        .filter(|line| line.permission_mode.is_some() && line.cwd.is_some());
    // A line's directory follows `cd`, so the earliest is nearest to the session's own.
    for (n, line) in prompts.enumerate() {
        worktree::move_to(settings, line.cwd.as_deref().unwrap_or(Utf8Path::new("")));
        settings.title = Some(text::excerpt(line.text(), 60));
        if n == 0 {
            settings.profile.update(rights::profile(line.permission_mode));
        }
    }
    settings.transcript = Some(path);
}
