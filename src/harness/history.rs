//! The parts of a conversation from which a brief is made. Tool output is never among them.

use camino::Utf8Path;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::transcript::{ONE_TURN, lines_backwards, lines_forwards};

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    User(String),
    Agent(String),
    Plan(String),
    /// A file that the agent wrote or edited.
    File(String),
}

/// The entries of a JSONL transcript, in order: its first prompt, and all of its last few megabytes.
pub fn of_transcript<T: DeserializeOwned>(
    path: &Utf8Path,
    entries: fn(T) -> Vec<Entry>,
) -> Vec<Entry> {
    let first =
        lines_forwards(path, ONE_TURN).flat_map(entries).find(|it| matches!(it, Entry::User(_)));
    let mut last: Vec<_> = lines_backwards(path, 4 * ONE_TURN)
        .flat_map(|line| entries(line).into_iter().rev())
        .collect();
    last.extend(first.filter(|first| !last.contains(first)));
    last.reverse();
    last
}

/// What a call to a tool adds to the history. The harnesses name their tools' inputs much alike.
pub fn of_tool_call(name: &str, input: &Value) -> Vec<Entry> {
    let field =
        |names: &[&str]| names.iter().find_map(|name| input[name].as_str()).map(str::to_owned);
    match name.to_ascii_lowercase().replace('_', "").as_str() {
        "todowrite" | "updateplan" | "updatetodo" => plan(input).into_iter().collect(),
        "exitplanmode" => field(&["plan"]).map(Entry::Plan).into_iter().collect(),
        "write" | "edit" | "multiedit" | "notebookedit" | "create" | "strreplace" => {
            field(&["file_path", "filePath", "notebook_path", "path"])
                .map(Entry::File)
                .into_iter()
                .collect()
        }
        "applypatch" | "patch" => {
            let patch = input
                .as_str()
                .map(str::to_owned)
                .or_else(|| field(&["patchText", "input", "patch"]));
            let file = |line: &str| {
                Some(Entry::File(line.strip_prefix("*** ")?.split_once(" File: ")?.1.to_owned()))
            };
            patch.unwrap_or_default().lines().filter_map(file).collect()
        }
        _ => Vec::new(),
    }
}

fn plan(input: &Value) -> Option<Entry> {
    let steps = input["todos"].as_array().or(input["plan"].as_array())?;
    let line = |step: &Value| {
        let what = step["content"].as_str().or(step["step"].as_str())?;
        Some(format!("- [{}] {what}", step["status"].as_str().unwrap_or("pending")))
    };
    Some(Entry::Plan(steps.iter().filter_map(line).collect::<Vec<_>>().join("\n")))
}
