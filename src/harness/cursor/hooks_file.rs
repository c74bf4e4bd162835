//! Editing the text of a user's `hooks.json`, with its comments and its layout kept.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde::Deserialize;
use serde_json::Value;

use crate::harness::install::NAME;

#[derive(Deserialize)]
pub struct Hook {
    command: String,
    timeout: u32,
}

/// Each of our hooks, with its event.
pub type Hooks = [(String, Hook)];

impl Hook {
    fn to_input(&self) -> CstInputValue {
        let fields = [("command", (&self.command).into()), ("timeout", self.timeout.into())];
        CstInputValue::Object(fields.map(|(name, value)| (name.to_owned(), value)).into())
    }
}

fn command_of(entry: &CstNode) -> Option<String> {
    Some(entry.to_serde_value()?["command"].as_str()?.to_owned())
}

fn is_ours(entry: &CstNode) -> bool {
    command_of(entry).is_some_and(|it| it.ends_with(" hook cursor") && it.contains(NAME))
}

/// Whether the file holds nothing, not even a comment.
pub fn is_bare(text: &str) -> bool {
    serde_json::from_str::<Value>(text)
        .is_ok_and(|it| it == serde_json::json!({ "version": 1, "hooks": {} }))
}

/// `text` with `ours` in place of whichever of its hooks are ours.
pub fn merged(text: &str, ours: &Hooks) -> Result<String> {
    // Our hooks can be taken out of a file that Cursor does not load.
    let root = CstRootNode::parse(text, &ParseOptions::default())?;
    if ours.is_empty() && root.object_value().and_then(|file| file.object_value("hooks")).is_none()
    {
        return Ok(text.to_owned());
    }
    let file = root.object_value_or_create().context("it is not a JSON object")?;
    if !ours.is_empty() && file.get("version").is_none() {
        file.insert(0, "version", 1_u32.into());
    }
    let events = file.object_value_or_create("hooks").context("its \"hooks\" is not an object")?;
    remove_others(&events, ours);
    for (event, hook) in ours {
        let entries = events
            .array_value_or_create(event)
            .with_context(|| format!("its \"{event}\" is not a list"))?;
        let mut present = entries.elements().into_iter().filter(is_ours);
        match present.next() {
            Some(entry) if command_of(&entry).as_ref() == Some(&hook.command) => {}
            Some(entry) => _ = entry.as_object().map(|it| it.replace_with(hook.to_input())),
            None => _ = entries.append(hook.to_input()),
        }
        present.for_each(take_out);
    }
    Ok(root.to_string())
}

/// Takes our hooks out of the events that are not among `kept`, and removes an event that had no others.
fn remove_others(events: &CstObject, kept: &Hooks) {
    for event in events.properties() {
        let is_kept = kept.iter().any(|(name, _)| event.decoded_name().as_ref() == Some(name));
        let Some(entries) = event.array_value().filter(|_| !is_kept) else { continue };
        let removed = entries.elements().into_iter().filter(is_ours).map(take_out).count();
        if removed > 0 && entries.elements().is_empty() && !is_commented(&event.clone().into()) {
            event.remove();
        }
    }
}

/// Whether there is a comment on a line of `node`, which the library would remove with it.
fn is_commented(node: &CstNode) -> bool {
    fn holds_comment(node: &CstNode) -> bool {
        node.is_comment() || node.children().iter().any(holds_comment)
    }
    let on_its_line = |it: &CstNode| !it.is_newline();
    let mut beside = node
        .previous_siblings()
        .take_while(on_its_line)
        .chain(node.next_siblings().take_while(on_its_line));
    holds_comment(node) || beside.any(|it| it.is_comment())
}

/// Removes an entry of a list, and leaves the comments beside it.
fn take_out(entry: CstNode) {
    if !is_commented(&entry) {
        return entry.remove();
    }
    let comma = entry.next_siblings().chain(entry.previous_siblings()).find(CstNode::is_comma);
    comma.into_iter().for_each(CstNode::remove);
    let blank = entry.as_object().and_then(|it| it.replace_with("".into())?.as_string_lit());
    blank.inspect(|it| it.set_raw_value(String::new()));
}
