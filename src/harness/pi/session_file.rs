//! pi's session files: where they are, and what was said in them.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::Value;

use super::rights::SESSION_DIR;
use super::wire::Message;
use crate::core::{RunSettings, Session, text};
use crate::harness::history::{self, Entry};
use crate::harness::transcript::{ONE_TURN, lines_forwards};
use crate::harness::{json, worktree};
use crate::{os, store};

#[derive(Deserialize)]
struct Line {
    /// Only the first line has it.
    cwd: Option<Utf8PathBuf>,
    #[serde(default)]
    message: Message,
}

impl Line {
    fn entries(self) -> Vec<Entry> {
        let message = self.message;
        match message.role.as_str() {
            "user" => message.text().map(Entry::User).into_iter().collect(),
            "assistant" => {
                let calls =
                    message.calls().flat_map(|(name, input)| history::of_tool_call(name, input));
                message.text().map(Entry::Agent).into_iter().chain(calls).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The session's file. There is none before its first prompt.
pub fn of(session: &Session) -> Option<Utf8PathBuf> {
    let settings = session.settings();
    let reported = settings.transcript.clone().filter(|path| path.is_file());
    reported.or_else(|| find(settings, session.key().id()))
}

/// A file is named `TIME_ID.jsonl`.
pub fn id_of(path: &Utf8Path) -> Option<&str> {
    Some(path.file_name()?.strip_suffix(".jsonl")?.split_once('_')?.1)
}

fn find(settings: &RunSettings, id: &str) -> Option<Utf8PathBuf> {
    let usual = store::entries(&settings.launch.config_dir.join("sessions"));
    let folders = chosen_folder(settings).into_iter().chain(usual);
    folders.flat_map(|it| store::entries(&it)).find(|path| id_of(path) == Some(id))
}

/// The folder that the user has named for sessions, in place of one for each directory.
fn chosen_folder(settings: &RunSettings) -> Option<Utf8PathBuf> {
    let launch = &settings.launch;
    let by_flag = launch.flags.iter().skip_while(|it| *it != "--session-dir").nth(1);
    let by_settings = |folder: Utf8PathBuf| {
        let file: Value = json::read(&folder.join("settings.json"))?;
        file["sessionDir"].as_str().map(str::to_owned)
    };
    let named = by_flag.or(launch.environment.get(SESSION_DIR)).cloned().or_else(|| {
        by_settings(settings.directory.join(".pi"))
            .or_else(|| by_settings(launch.config_dir.clone()))
    })?;
    Some(match named.strip_prefix("~/") {
        Some(rest) => os::home().ok()?.join(rest),
        None => settings.directory.join(named),
    })
}

pub fn history(path: &Utf8Path) -> Vec<Entry> {
    history::of_transcript(path, Line::entries)
}

/// pi itself restores a session's model and tools from the file.
pub fn discover(id: &str, settings: &mut RunSettings) {
    let Some(path) = find(settings, id) else { return };
    for line in lines_forwards::<Line>(&path, ONE_TURN) {
        if let Some(directory) = &line.cwd {
            worktree::move_to(settings, directory);
        } else if line.message.role == "user" {
            settings.title = line.message.text().map(|it| text::excerpt(&it, 60));
            break;
        }
    }
    settings.transcript = Some(path);
}
