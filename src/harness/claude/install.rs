//! Setting Claude Code up, through its own plugin commands.

use anyhow::Result;
use serde_json::Value;

use super::Claude;
use crate::core::Harness::Claude as CLAUDE;
use crate::harness::Adapter;
use crate::install::{
    Finding, Installer, NAME, PLUGIN_ID, Site, VERSION, lookup, read_settings, run,
};
use crate::store;

fn plugin() -> Result<Option<Value>> {
    // Claude Code would write its entries over a settings file that it cannot read.
    read_settings(&Claude.environment().config_dir().join("settings.json"))?;
    lookup(CLAUDE, &["plugin", "list", "--json"], "", "id", PLUGIN_ID)
}

impl Installer for Claude {
    /// The first with mods.
    fn least_version(&self) -> Option<[u32; 3]> {
        Some([2, 1, 287])
    }

    fn hook_command(&self, site: &Site) -> Option<(&'static str, String)> {
        Some(("${CLAUDE_PLUGIN_ROOT}/hooks/launch", site.binary.to_string()))
    }

    fn install(&self, site: &Site) -> Result<String> {
        let before = plugin()?;
        run(CLAUDE, &["plugin", "marketplace", "add", site.root.as_str()])?;
        run(CLAUDE, &["plugin", "install", PLUGIN_ID])?;
        if before.is_some_and(|entry| entry["version"] != VERSION) {
            run(CLAUDE, &["plugin", "update", PLUGIN_ID])?;
        }
        if plugin()?.is_some_and(|entry| entry["enabled"] == false) {
            run(CLAUDE, &["plugin", "enable", PLUGIN_ID])?;
        }
        Ok("Restart any open session, then type /auto-continue in it.".to_owned())
    }

    fn uninstall(&self, _: &Site) -> Result<bool> {
        let had_plugin = plugin()?.is_some();
        if had_plugin {
            run(CLAUDE, &["plugin", "uninstall", PLUGIN_ID])?;
        }
        let marketplace =
            lookup(CLAUDE, &["plugin", "marketplace", "list", "--json"], "", "name", NAME)?;
        if marketplace.is_some() {
            run(CLAUDE, &["plugin", "marketplace", "remove", NAME])?;
        }
        store::remove_folder(&self.environment().config_dir().join("plugins/cache").join(NAME))?;
        Ok(had_plugin || marketplace.is_some())
    }

    fn check(&self, _: &Site) -> Result<Vec<Finding>> {
        let entry = plugin()?;
        let version =
            entry.as_ref().and_then(|it| it["folderVersion"].as_str().or(it["version"].as_str()));
        Ok(vec![Finding::of_plugin(CLAUDE, entry.as_ref(), version)])
    }
}
