//! What Cursor's loader makes of a hooks file. It ignores a file with any fault, and says nothing.

use anyhow::{Context, Result, bail, ensure};
use jsonc_parser::cst::{CstNode, CstRootNode};
use regex_lite::Regex;
use serde_json::Value;

use crate::harness::json;

/// Those of its SDK 1.5.3.
const EVENTS: &str = "afterAgentResponse afterAgentThought afterFileEdit afterMCPExecution afterShellExecution \
    afterTabFileEdit beforeMCPExecution beforeReadFile beforeShellExecution beforeSubmitPrompt beforeTabFileRead \
    postToolUse postToolUseFailure preCompact preToolUse sessionEnd sessionStart stop subagentStart subagentStop \
    workspaceOpen";

/// The file as Cursor reads it, or the reason for which it would not. Cursor cuts out `//` comments
/// and then `/* */` comments, with no regard for what they are within.
pub fn load(text: &str) -> Result<Value> {
    let root = CstRootNode::parse(text, &json::WITH_COMMENTS)?;
    if root.value().is_none() {
        return Ok(Value::Null);
    }
    if let Some(string) = string_with_slashes(root.children()) {
        bail!("it takes the // in {string} for a comment; write that as /\\/");
    }
    let without_lines = Regex::new(r"//[^\r\n]*")?.replace_all(text, "");
    let bare = Regex::new(r"(?s)/\*.*?\*/")?.replace_all(&without_lines, "");
    let file: Value = serde_json::from_str(&bare).ok().context(
        "it cuts comments out wrongly where a /* comment holds //, or a string holds /*",
    )?;
    let version = file.get("version");
    ensure!(
        version.is_none_or(|it| it.as_f64() >= Some(1.0)),
        "its \"version\" must be the number 1"
    );
    Ok(file)
}

fn string_with_slashes(nodes: Vec<CstNode>) -> Option<String> {
    nodes.into_iter().find_map(|node| match node.as_string_lit() {
        Some(string) => Some(string.raw_value()).filter(|raw| raw.contains("//")),
        None => string_with_slashes(node.children()),
    })
}

/// A warning about an event that is either misspelt or newer than our list.
pub fn doubt(file: &Value) -> Option<String> {
    let is_unknown = |event: &&String| !EVENTS.split_whitespace().any(|it| it == *event);
    let event = file["hooks"].as_object()?.keys().find(is_unknown)?;
    Some(format!(
        "Your hooks.json has the event \"{event}\". If Cursor does not know it, it ignores the whole file"
    ))
}
