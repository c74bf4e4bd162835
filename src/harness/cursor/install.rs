//! Setting Cursor up, by a merge into the user's hooks file. Its CLI runs a plugin's `stop` and
//! `beforeSubmitPrompt` only if that file declares them too.

use std::fs;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use super::hooks_file::{self, Hook, Hooks};
use super::loader;
use crate::core::Harness;
use crate::harness::install::{
    Finding, Installer, NAME, Plugin, Site, VERSION, Versions, embed, read_settings, write_settings,
};
use crate::os;
use crate::store::{self, Durability};

const FILES: &[(&str, &str)] = embed![
    ".cursor-plugin/commands/auto-continue.md",
    ".cursor-plugin/plugin.json",
    "hooks/cursor.json"
];
const COMMAND: &str = FILES[0].1;

pub struct Cursor;

/// Cursor looks here whatever `CURSOR_CONFIG_DIR` says.
fn hooks_path() -> Result<Utf8PathBuf> {
    Ok(os::home()?.join(".cursor/hooks.json"))
}

fn command_path() -> Result<Utf8PathBuf> {
    Ok(os::home()?.join(".cursor/commands/auto-continue.md"))
}

fn hook_command(binary: &Utf8Path) -> String {
    format!("{} hook cursor", os::invoke(binary))
}

fn our_hooks(site: &Site) -> Result<Vec<(String, Hook)>> {
    let file: Value = serde_json::from_str(FILES[2].1)?;
    let hook = |(event, entries): (&String, &Value)| {
        let mut entry = entries[0].clone();
        entry["command"] = hook_command(&site.binary).into();
        Ok((event.clone(), serde_json::from_value(entry)?))
    };
    file["hooks"].as_object().into_iter().flatten().map(hook).collect()
}

/// Cursor does not load a file that begins with one.
fn has_byte_order_mark(path: &Utf8Path) -> bool {
    fs::read_to_string(path).is_ok_and(|text| text.starts_with('\u{feff}'))
}

/// Puts `ours` in the user's file, and says whether that changed it.
fn merge(path: &Utf8Path, ours: &Hooks) -> Result<bool> {
    let before = read_settings(path)?;
    let after = hooks_file::merged(&before, ours)
        .with_context(|| format!("{path} is not a hooks file, so it was left as it is"))?;
    if after == before && (ours.is_empty() || !has_byte_order_mark(path)) {
        return Ok(false);
    }
    if hooks_file::is_bare(&after) && !path.is_symlink() {
        return store::remove(path);
    }
    write_settings(path, &after)?;
    Ok(true)
}

impl Installer for Cursor {
    fn plugin(&self) -> Plugin {
        Plugin {
            files: FILES,
            hook_command: Some((
                r#""${CURSOR_PLUGIN_ROOT}/hooks/launch" hook cursor"#,
                hook_command,
            )),
        }
    }

    fn versions(&self) -> Option<Versions> {
        None
    }

    fn config_variable(&self) -> Option<&'static str> {
        None
    }

    fn install(&self, site: &Site) -> Result<String> {
        let (path, command) = (hooks_path()?, command_path()?);
        let file = loader::load(&read_settings(&path)?)
            .with_context(|| format!("Cursor cannot load {path}, so it was left as it is"))?;
        merge(&path, &our_hooks(site)?)?;
        if !command.exists() {
            store::replace(&command, COMMAND.as_bytes(), Durability::Atomic)?;
        }
        let doubt = loader::doubt(&file).map(|it| format!(" {it}.")).unwrap_or_default();
        Ok(format!(
            "Restart Cursor, then type /auto-continue. This is experimental: Cursor's CLI and editor have never been run with it.{doubt}"
        ))
    }

    fn uninstall(&self, _: &Site) -> Result<bool> {
        let (had_hooks, command) = (merge(&hooks_path()?, &[])?, command_path()?);
        let has_command = fs::read_to_string(&command).is_ok_and(|text| text == COMMAND);
        Ok(has_command && store::remove(&command)? || had_hooks)
    }

    fn check(&self, site: &Site) -> Result<Vec<Finding>> {
        let (path, ours) = (hooks_path()?, our_hooks(site)?);
        let text = read_settings(&path)?;
        let read =
            loader::load(&text).and_then(|file| Ok((file, hooks_file::merged(&text, &ours)?)));
        let (file, merged) = match read {
            Ok(read) => read,
            Err(error) => {
                let fix = format!("mend that file, then run: {NAME} install cursor");
                return Ok(vec![Finding::problem(
                    format!("Cursor cannot load {path}: {error:#}"),
                    fix,
                )]);
            }
        };
        let finding = if merged != text {
            Finding::reinstall("the hooks are missing or out of date", Harness::Cursor)
        } else if has_byte_order_mark(&path) {
            Finding::reinstall(
                format!("Cursor cannot load {path}, which begins with a byte-order mark"),
                Harness::Cursor,
            )
        } else {
            Finding::ok(format!("hooks {VERSION}"))
        };
        Ok([finding]
            .into_iter()
            .chain(loader::doubt(&file).map(|it| Finding::note(it, None)))
            .collect())
    }
}
