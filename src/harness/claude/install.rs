//! Setting Claude Code up, through its own plugin commands.

use anyhow::{Context, Result};
use serde_json::Value;

use super::rights::PROGRAM;
use crate::core::Harness;
use crate::harness::install::{
    Finding, Installer, NAME, PLUGIN_ID, Plugin, Site, VERSION, Versions, embed, read_settings,
};
use crate::store;

pub struct Claude;

fn entry(site: &Site) -> Result<Option<Value>> {
    // Claude Code would write its entries over a settings file that it cannot read.
    let path = site.config_dir(PROGRAM.config.1).join("settings.json");
    let text = read_settings(&path)?;
    if !text.trim().is_empty() {
        serde_json::from_str::<Value>(&text)
            .with_context(|| format!("{path} is not valid JSON, so it was left as it is"))?;
    }
    site.look_up(&PROGRAM, &["plugin", "list", "--json"], "", ("id", PLUGIN_ID))
}

impl Installer for Claude {
    fn plugin(&self) -> Plugin {
        Plugin {
            files: embed![
                ".claude-plugin/commands/auto-continue-cancel.md",
                ".claude-plugin/commands/auto-continue-status.md",
                ".claude-plugin/commands/auto-continue.md",
                ".claude-plugin/marketplace.json",
                ".claude-plugin/plugin.json",
                "hooks/hooks.json",
                "hooks/register.ts",
            ],
            hook_command: Some(("${CLAUDE_PLUGIN_ROOT}/hooks/launch", |binary| binary.to_string())),
        }
    }

    /// The least is the first with mods.
    fn versions(&self) -> Option<Versions> {
        Some(Versions { least: [2, 1, 287], tested: [2, 1, 358] })
    }

    fn config_variable(&self) -> Option<&'static str> {
        Some(PROGRAM.config.0)
    }

    fn install(&self, site: &Site) -> Result<String> {
        let before = entry(site)?;
        site.run(&PROGRAM, &["plugin", "marketplace", "add", site.root.as_str()])?;
        site.run(&PROGRAM, &["plugin", "install", PLUGIN_ID])?;
        if before.is_some_and(|entry| entry["version"] != VERSION) {
            site.run(&PROGRAM, &["plugin", "update", PLUGIN_ID])?;
        }
        if entry(site)?.is_some_and(|entry| entry["enabled"] == false) {
            site.run(&PROGRAM, &["plugin", "enable", PLUGIN_ID])?;
        }
        Ok("Restart any open session, then type /auto-continue in it.".to_owned())
    }

    fn uninstall(&self, site: &Site) -> Result<bool> {
        let had_plugin = entry(site)?.is_some();
        if had_plugin {
            site.run(&PROGRAM, &["plugin", "uninstall", PLUGIN_ID])?;
        }
        let marketplace = site.look_up(
            &PROGRAM,
            &["plugin", "marketplace", "list", "--json"],
            "",
            ("name", NAME),
        )?;
        if marketplace.is_some() {
            site.run(&PROGRAM, &["plugin", "marketplace", "remove", NAME])?;
        }
        store::remove_folder(&site.config_dir(PROGRAM.config.1).join("plugins/cache").join(NAME))?;
        Ok(had_plugin || marketplace.is_some())
    }

    fn check(&self, site: &Site) -> Result<Vec<Finding>> {
        let entry = entry(site)?;
        let version =
            entry.as_ref().and_then(|it| it["folderVersion"].as_str().or(it["version"].as_str()));
        Ok(vec![Finding::of_plugin(Harness::Claude, entry.as_ref(), version)])
    }
}
