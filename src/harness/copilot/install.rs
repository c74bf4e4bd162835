//! Setting Copilot CLI up, by a link in its extensions folder and the flag that makes it load them.

use std::fs;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;

use super::flag;
use super::rights::PROGRAM;
use crate::core::Harness;
use crate::harness::install::{
    Finding, Installer, NAME, Plugin, PluginLink, Site, Versions, embed, read_settings,
    write_settings,
};
use crate::harness::json;
use crate::store::{self, Durability};

const FILES: &[(&str, &str)] = embed![".copilot/extension.mjs"];

pub struct Copilot;

fn settings_path(site: &Site) -> Utf8PathBuf {
    site.config_dir(PROGRAM.config.1).join("settings.json")
}

fn folder(site: &Site) -> Utf8PathBuf {
    site.config_dir(PROGRAM.config.1).join("extensions").join(NAME)
}

fn link(site: &Site) -> PluginLink {
    PluginLink {
        harness: Harness::Copilot,
        file: FILES[0],
        link: folder(site).join("extension.mjs"),
    }
}

/// Holds the flag's earlier value, if it was we who turned it on.
fn note_path(site: &Site) -> Utf8PathBuf {
    folder(site).join("flag-before.json")
}

/// The flag's value at present, and the settings as they would be with `value`.
fn plan(site: &Site, value: Option<bool>) -> Result<(Option<bool>, String)> {
    let path = settings_path(site);
    let text = read_settings(&path)?;
    let planned = flag::read(&text).and_then(|now| Ok((now, flag::with(&text, value)?)));
    planned.with_context(|| format!("could not read {path}, so it was left as it is"))
}

fn restore_flag(site: &Site) -> Result<()> {
    let Some(before) = json::read(&note_path(site)) else { return Ok(()) };
    let (path, (now, restored)) = (settings_path(site), plan(site, before)?);
    match now {
        Some(true) if flag::is_bare(&restored) && !path.is_symlink() => {
            store::remove(&path).map(drop)
        }
        Some(true) => write_settings(&path, &restored),
        // The user has changed it since.
        _ => Ok(()),
    }
}

impl Installer for Copilot {
    fn plugin(&self) -> Plugin {
        Plugin {
            files: FILES,
            hook_command: Some(("../hooks/launch", |binary| binary.to_string())),
        }
    }

    fn versions(&self) -> Option<Versions> {
        Some(Versions { least: [1, 0, 102], tested: [1, 0, 102] })
    }

    fn config_variable(&self) -> Option<&'static str> {
        Some(PROGRAM.config.0)
    }

    fn install(&self, site: &Site) -> Result<String> {
        let next = "Restart Copilot CLI, then type /auto-continue in a session.";
        let (before, turned_on) = plan(site, Some(true))?;
        link(site).make(site)?;
        if before == Some(true) {
            return Ok(next.to_owned());
        }
        let path = settings_path(site);
        store::replace(&note_path(site), &serde_json::to_vec(&before)?, Durability::Atomic)?;
        write_settings(&path, &turned_on)?;
        Ok(format!(
            "Turned on {} in {path}, so Copilot CLI now loads extensions: this one, and any others \
             that you or a trusted project have. uninstall puts it back. {next}",
            flag::NAME
        ))
    }

    fn uninstall(&self, site: &Site) -> Result<bool> {
        restore_flag(site)?;
        let removed = link(site).remove()? | store::remove(&note_path(site))?;
        // Each goes only if it is empty.
        folder(site).ancestors().take(2).for_each(|it| drop(fs::remove_dir(it)));
        Ok(removed)
    }

    fn check(&self, site: &Site) -> Result<Vec<Finding>> {
        let (path, plugin) = (settings_path(site), link(site).check(site));
        let of_flag = match flag::read(&read_settings(&path)?) {
            Ok(Some(true)) => Some(Finding::ok("extensions are on")),
            Ok(_) if !link(site).link.exists() => None,
            Ok(_) => Some(Finding::reinstall("extensions are turned off", Harness::Copilot)),
            Err(error) => Some(Finding::problem(
                format!("could not read {path}: {error:#}"),
                format!("mend that file, then run: {NAME} install copilot"),
            )),
        };
        Ok([plugin].into_iter().chain(of_flag).collect())
    }
}
