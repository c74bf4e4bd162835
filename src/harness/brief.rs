//! The brief with which another harness takes over a session's work. It is made from the transcript
//! and git alone, with no model request.

use std::fmt::Write;

use super::adapter::Adapter;
use super::changes;
use super::history::Entry;
use super::launch;
use crate::core::continuation::MARKER;
use crate::core::{Session, text};

/// The most characters of each part. Together they stay within the 10,000 that a hook may add to a prompt.
const TASK: usize = 2400;
const INSTRUCTIONS: usize = 2200;
const PLAN: usize = 1100;
const MESSAGES: usize = 1500;
const FILES: usize = 700;
const DIFFSTAT: usize = 800;

pub fn write(adapter: &dyn Adapter, session: &Session) -> String {
    let (mut asked, mut said, mut plan, mut files) = (Vec::new(), Vec::new(), None, Vec::new());
    for entry in adapter.history(session) {
        match entry {
            Entry::User(text) if text.starts_with(MARKER) && !asked.is_empty() => {}
            Entry::User(text) => asked.push(text),
            Entry::Agent(text) => said.push(text),
            Entry::Plan(text) => plan = Some(text),
            Entry::File(path) => {
                files.retain(|it| *it != path);
                files.push(path);
            }
        }
    }
    let settings = session.settings();
    let task = asked.first().or(settings.title.as_ref());
    let mut brief = format!(
        "{MARKER} This message is automatic. You are taking over work that {} began in this worktree. Check the \
         present state of the files, continue from where it stopped, and repeat nothing that is already done.\n",
        session.key().harness.label()
    );
    let mut section = |heading: &str, body: Option<String>| {
        if let Some(body) = body.filter(|body| !body.trim().is_empty()) {
            let _ = write!(brief, "\n## {heading}\n{body}\n");
        }
    };
    section("The task, as the user gave it", task.map(|it| shorten(it, TASK)));
    section(
        "The user's later instructions",
        Some(latest(asked.get(1..).unwrap_or_default(), INSTRUCTIONS, 900)),
    );
    section("The plan", plan.map(|it| shorten(&it, PLAN)));
    section(
        "The agent's last messages",
        Some(latest(&said[said.len().saturating_sub(3)..], MESSAGES, 700)),
    );
    section("Files that it wrote", Some(latest(&files, FILES, 200)));
    section(
        "Uncommitted changes",
        changes::uncommitted(&settings.worktree.path).map(|it| shorten(&it, DIFFSTAT)),
    );
    let whole = adapter.transcript(session).map(|path| path.to_string());
    let whole = whole
        .unwrap_or_else(|| format!("{} export {}", adapter.program().name, session.key().id()));
    section("The whole conversation", Some(whole));

    let brief = launch::redact(&settings.launch, &brief);
    brief.replace(|c: char| text::steers_terminal(c) && c != '\n' && c != '\t', " ")
}

/// As many of the last items as fit in `most` characters, as a list in their own order.
fn latest(items: &[String], most: usize, most_each: usize) -> String {
    let mut room = most;
    let fits =
        |line: &String| room.checked_sub(line.chars().count()).map(|left| room = left).is_some();
    let mut lines: Vec<_> = items
        .iter()
        .rev()
        .map(|it| format!("- {}", shorten(it, most_each)))
        .take_while(fits)
        .collect();
    let left_out = items.len() - lines.len();
    lines.extend((left_out > 0).then(|| format!("({left_out} earlier ones are left out.)")));
    lines.reverse();
    lines.join("\n")
}

/// Cuts the middle out of a long text. Its end often has the point.
fn shorten(text: &str, most: usize) -> String {
    let (text, length) = (text.trim(), text.trim().chars().count());
    if length <= most {
        return text.to_owned();
    }
    let (start, end): (String, String) =
        (text.chars().take(most * 2 / 3).collect(), text.chars().skip(length - most / 3).collect());
    format!("{start} […] {end}")
}
