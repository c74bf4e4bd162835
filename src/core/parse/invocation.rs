//! Telling whether a prompt invokes a command. This runs on every prompt, so it uses no regex.

use memchr::memmem;

use super::text::{head, is_among, split_word};

/// The blocks that Claude Code's editor extensions put before the user's words.
const EDITOR_BLOCKS: [(&str, &str); 3] = [
    ("<ide_opened_file>", "</ide_opened_file>"),
    ("<ide_selection>", "</ide_selection>"),
    ("<ide_diagnostics>", "</ide_diagnostics>"),
];

/// The line with which Codex's editor extensions end their Markdown preamble.
const END_OF_PREAMBLE: &str = "\n## My request for Codex:";

/// More than any command's name, or a link to one, takes up.
const LONGEST_NAME: usize = 64;
const LONGEST_LINK: usize = 4096;

/// If `line` invokes our command, in any harness's or editor's spelling, what follows the name.
pub fn arguments(line: &str) -> Option<String> {
    let line = users_words(line)?;
    let (name, rest) = if line.starts_with('[') { link(line)? } else { name(line) };
    let name = name.strip_prefix(['/', '$'])?.to_ascii_lowercase();
    match name.strip_prefix("auto-continue:").unwrap_or(&name).strip_prefix("auto-continue")? {
        "" => Some(rest.to_owned()),
        "-status" => Some("status".to_owned()),
        "-cancel" => Some(format!("cancel {}", split_word(rest).0)),
        _ => None,
    }
}

/// The name and the arguments of a harness's slash command. A path or a route is not one.
pub fn slash_command(text: &str) -> Option<(&str, &str)> {
    const ROOT_FOLDERS: &str = "applications bin boot data dev etc home lib lib64 library media mnt \
        nix opt private proc root sbin srv sys tmp users usr var volumes workspace workspaces";
    const SAID_OF_A_PATH: &str = "is isn't are was has does doesn't should seems returns gives \
        fails throws needs contains endpoint route folder directory";
    let (name, rest) = split_word(trim_start(text).strip_prefix('/')?);
    let is_name = name.starts_with(char::is_alphabetic)
        && name.ends_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c));
    let is_path = is_among(name, ROOT_FOLDERS) || is_among(split_word(rest).0, SAID_OF_A_PATH);
    (is_name && !is_path).then(|| (name, rest.trim_end()))
}

/// Whether the slash command of this name ends the conversation, or turns to another.
pub fn leaves_session(name: &str) -> bool {
    is_among(name, "clear new reset exit quit resume logout login fork rewind")
}

/// What follows an editor's context. The context quotes files, which may hold anything, so it
/// lasts until the last marker that could end it: a file must not be able to give a command.
fn users_words(prompt: &str) -> Option<&str> {
    let mut rest = trim_start(prompt);
    if rest.starts_with('#') {
        return after_last(rest, END_OF_PREAMBLE);
    }
    while let Some((_, close)) = EDITOR_BLOCKS.iter().find(|(open, _)| rest.starts_with(open)) {
        rest = after_last(rest, close)?;
    }
    Some(rest)
}

fn after_last<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    let start = memmem::find_iter(text.as_bytes(), marker).last()?;
    Some(trim_start(&text[start + marker.len()..]))
}

fn trim_start(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

fn name(line: &str) -> (&str, &str) {
    let name = split_word(head(line, LONGEST_NAME)).0;
    (name, line[name.len()..].trim_start())
}

/// The label of `[$name](path/SKILL.md)`, and what follows the link. The path may hold brackets.
fn link(line: &str) -> Option<(&str, &str)> {
    let start = head(line, LONGEST_LINK).lines().next()?;
    let (label, target) = start.strip_prefix('[')?.split_once("](")?;
    let end = ["SKILL.md)", ")"].iter().find_map(|end| Some(target.find(end)? + end.len()))?;
    Some((label, line[start.len() - target.len() + end..].trim_start()))
}
