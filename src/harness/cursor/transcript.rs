//! Cursor's transcript. Its lines have no time and no id.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::Value;

use crate::core::{Ending, Progress, Session, TranscriptTail};
use crate::harness::history::{self, Entry};
use crate::harness::output::read_failure;
use crate::harness::tools;
use crate::harness::transcript::{ONE_TURN, lines_backwards};
use crate::{os, store};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    r#type: String,
    role: String,
    message: Message,
    status: String,
    error: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    content: Vec<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    r#type: String,
    text: String,
    name: String,
    input: Value,
}

impl Line {
    fn text(&self) -> Option<&str> {
        let block = self
            .message
            .content
            .iter()
            .rfind(|it| it.r#type == "text" && !it.text.trim().is_empty());
        block.map(|it| it.text.trim())
    }

    fn calls(&self) -> impl Iterator<Item = &Block> {
        self.message.content.iter().filter(|it| it.r#type == "tool_use")
    }

    fn entries(self) -> Vec<Entry> {
        match self.role.as_str() {
            "user" => self
                .text()
                .map(|text| Entry::User(users_words(text).to_owned()))
                .into_iter()
                .collect(),
            "assistant" => {
                let calls =
                    self.calls().flat_map(|call| history::of_tool_call(&call.name, &call.input));
                self.text()
                    .map(|text| Entry::Agent(text.to_owned()))
                    .into_iter()
                    .chain(calls)
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

/// A prompt without the context that Cursor wraps it in.
fn users_words(text: &str) -> &str {
    let query =
        text.split_once("<user_query>").and_then(|(_, rest)| rest.rsplit_once("</user_query>"));
    query.map_or(text, |(words, _)| words.trim())
}

/// The one that a hook named, or else Cursor's usual place for it.
pub fn path(session: &Session) -> Utf8PathBuf {
    let (settings, id) = (session.settings(), session.key().id());
    settings.transcript.clone().unwrap_or_else(|| {
        let words = settings.directory.as_str().split(|c: char| !c.is_ascii_alphanumeric());
        let project = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        let named = settings.launch.environment.get("CURSOR_DATA_DIR").map(Utf8PathBuf::from);
        let data = named.unwrap_or_else(|| os::home().unwrap_or_default().join(".cursor"));
        data.join(format!("projects/{project}/agent-transcripts/{id}/{id}.jsonl"))
    })
}

/// The latest turn. The file's time stands in for its own, and `tz` is the session's zone.
pub fn tail(path: &Utf8Path, tz: Option<&str>) -> Option<TranscriptTail> {
    let mut tail =
        TranscriptTail { active_at: store::modified(path)?, ..TranscriptTail::default() };
    let mut lines = lines_backwards::<Line>(path, ONE_TURN).peekable();
    let end = lines.next_if(|line| line.r#type == "turn_ended");
    for line in lines.take_while(|line| line.role == "assistant") {
        let by_tools = line.calls().map(|call| tools::progress_of(&call.name)).max();
        tail.progress = tail.progress.max(by_tools.unwrap_or(Progress::Answered));
        tail.last_message = tail.last_message.or_else(|| line.text().map(str::to_owned));
        if tail.progress == Progress::Acted {
            break;
        }
    }
    tail.ending = end.map(|end| match end.status.as_str() {
        "success" => Ending::Healthy,
        "aborted" => Ending::Interrupted,
        _ => Ending::Failed {
            failure: read_failure(&end.error, tail.active_at, &os::zone(tz)),
            worked: Some(tail.progress > Progress::Unanswered),
        },
    });
    Some(tail)
}

pub fn history(path: &Utf8Path) -> Vec<Entry> {
    history::of_transcript(path, Line::entries)
}
