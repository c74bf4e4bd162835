//! Setting Cursor up, by a merge into the user's hooks file. Its CLI runs a plugin's `stop` and
//! `beforeSubmitPrompt` only if that file declares them too.

use std::fs;
use std::io::Write;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Map, Value, json};

use super::Cursor;
use crate::core::Harness;
use crate::harness::Adapter;
use crate::install::{Finding, Installer, NAME, Site, VERSION, read_settings};
use crate::os;
use crate::store::{self, Durability};

const COMMAND: &str = include_str!("../../../.cursor-plugin/commands/auto-continue.md");

fn hooks_path() -> Utf8PathBuf {
    Cursor.environment().config_dir().join("hooks.json")
}

fn command_path() -> Utf8PathBuf {
    Cursor.environment().config_dir().join("commands/auto-continue.md")
}

fn is_ours(entry: &Value) -> bool {
    entry["command"].as_str().is_some_and(|it| it.ends_with(" hook cursor") && it.contains(NAME))
}

fn our_hooks(site: &Site) -> Result<Map<String, Value>> {
    Ok(serde_json::from_value(
        read_settings(&site.root.join("hooks/cursor.json"))?["hooks"].take(),
    )?)
}

/// `settings` with `ours` in place of whichever of its hooks are ours. `None` if it is no hooks file.
fn merged(mut settings: Value, mut ours: Map<String, Value>) -> Option<Value> {
    let file = settings.as_object_mut()?;
    if !ours.is_empty() {
        file.entry("version").or_insert(json!(1));
    } else if !file.contains_key("hooks") {
        return Some(settings);
    }
    let hooks = file.entry("hooks").or_insert(json!({})).as_object_mut()?;
    let mut emptied = Vec::new();
    for (event, entries) in hooks.iter_mut() {
        let entries = entries.as_array_mut()?;
        let place = entries.iter().position(is_ours);
        entries.retain(|entry| !is_ours(entry));
        match ours.remove(event) {
            Some(mut new) => entries.insert(place.unwrap_or(entries.len()), new[0].take()),
            None if place.is_some() && entries.is_empty() => emptied.push(event.clone()),
            None => {}
        }
    }
    hooks.retain(|event, _| !emptied.contains(event));
    hooks.extend(ours);
    Some(settings)
}

/// Puts `ours` in the user's file, and says whether that changed it.
fn merge(ours: Map<String, Value>) -> Result<bool> {
    let path = hooks_path();
    let before = read_settings(&path)?;
    let after = merged(before.clone(), ours)
        .with_context(|| format!("{path} is not a hooks file, so it was left as it is"))?;
    if after == json!({ "version": 1, "hooks": {} }) && after != before && !path.is_symlink() {
        store::remove(&path)?;
    } else if after != before {
        // It may be a link into the user's dotfiles, and must stay one.
        rewrite(&os::real_path(&path), &format!("{after:#}\n"))
            .with_context(|| format!("could not write {path}"))?;
    }
    Ok(after != before)
}

/// Replaces a user's file in one step, keeping its permissions.
fn rewrite(path: &Utf8Path, text: &str) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map(drop)?)
}

impl Installer for Cursor {
    fn least_version(&self) -> Option<[u32; 3]> {
        None
    }

    fn hook_command(&self, site: &Site) -> Option<(&'static str, String)> {
        Some((
            r#""${CURSOR_PLUGIN_ROOT}/hooks/launch" hook cursor"#,
            site.shell_hook(Harness::Cursor),
        ))
    }

    fn install(&self, site: &Site) -> Result<String> {
        merge(our_hooks(site)?)?;
        if !command_path().exists() {
            store::replace(&command_path(), COMMAND.as_bytes(), Durability::Atomic)?;
        }
        Ok("Restart Cursor, then type /auto-continue. This is experimental: it has never been run against the real Cursor."
            .to_owned())
    }

    fn uninstall(&self, _: &Site) -> Result<bool> {
        let had_hooks = merge(Map::new())?;
        let has_command = fs::read_to_string(command_path()).is_ok_and(|text| text == COMMAND);
        Ok(has_command && store::remove(&command_path())? || had_hooks)
    }

    fn check(&self, site: &Site) -> Result<Vec<Finding>> {
        let settings = read_settings(&hooks_path())?;
        let current = our_hooks(site)
            .ok()
            .filter(|it| !it.is_empty())
            .and_then(|ours| merged(settings.clone(), ours));
        Ok(vec![match current == Some(settings) {
            true => Finding::ok(format!("hooks {VERSION}")),
            false => Finding::reinstall("the hooks are missing or out of date", Harness::Cursor),
        }])
    }
}
