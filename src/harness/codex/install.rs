//! Setting Codex up, through its own plugin commands. Trusting the hooks is left to the user.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde_json::{Value, json};

use super::Codex;
use super::app_server::AppServer;
use crate::core::Harness::Codex as CODEX;
use crate::harness::Adapter;
use crate::install::{Finding, Installer, NAME, PLUGIN_ID, Site, VERSION, lookup, run};
use crate::{launch, os, store};

fn plugin() -> Result<Option<Value>> {
    lookup(CODEX, &["plugin", "list", "--json"], "/installed", "pluginId", PLUGIN_ID)
}

fn marketplace() -> Result<Option<Value>> {
    lookup(CODEX, &["plugin", "marketplace", "list", "--json"], "/marketplaces", "name", NAME)
}

fn cache() -> Utf8PathBuf {
    Codex.environment().config_dir().join("plugins/cache").join(NAME)
}

/// Codex runs a copy of the plugin.
fn has_current_copy(site: &Site) -> bool {
    site.is_current(&cache().join(NAME).join(VERSION))
}

fn is_ours(source: &Value, site: &Site) -> bool {
    source.as_str().is_some_and(|path| os::real_path(path.into()) == os::real_path(&site.root))
}

fn hooks_are_trusted() -> Result<bool> {
    let mut server = AppServer::private(&launch::capture(Codex.environment()))?;
    let listed = server.call("hooks/list", json!({}))?;
    let hooks = listed["data"][0]["hooks"].as_array().into_iter().flatten();
    let ours: Vec<_> = hooks.filter(|hook| hook["pluginId"] == PLUGIN_ID).collect();
    Ok(!ours.is_empty()
        && ours.iter().all(|hook| hook["trustStatus"] == "trusted" && hook["enabled"] == true))
}

impl Installer for Codex {
    /// The one that was run. Earlier ones may lack `PostModelRequest` or the queue.
    fn least_version(&self) -> Option<[u32; 3]> {
        Some([0, 177, 0])
    }

    fn hook_command(&self, site: &Site) -> Option<(&'static str, String)> {
        Some((r#""${PLUGIN_ROOT}/hooks/launch" hook codex"#, site.shell_hook(CODEX)))
    }

    fn install(&self, site: &Site) -> Result<String> {
        os::create_private_dir(&self.environment().config_dir())?;
        if marketplace()?.is_some_and(|entry| !is_ours(&entry["root"], site)) {
            run(CODEX, &["plugin", "marketplace", "remove", NAME])?;
        }
        run(CODEX, &["plugin", "marketplace", "add", site.root.as_str()])?;
        // Copying again could cost the user's trust, which covers every byte of the copy.
        if plugin()?.is_none_or(|entry| entry["enabled"] == false) || !has_current_copy(site) {
            run(CODEX, &["plugin", "add", PLUGIN_ID])?;
        }
        Ok(match hooks_are_trusted() {
            Ok(true) => "Type $auto-continue in a session.",
            _ => {
                "Start codex. It will say \"Hooks need review\": trust auto-continue's hooks, or none will run. \
                 It asks again after each upgrade. Then type $auto-continue in a session."
            }
        }
        .to_owned())
    }

    fn uninstall(&self, _: &Site) -> Result<bool> {
        let (had_plugin, had_marketplace) = (plugin()?.is_some(), marketplace()?.is_some());
        if had_plugin {
            run(CODEX, &["plugin", "remove", PLUGIN_ID])?;
        }
        if had_marketplace {
            run(CODEX, &["plugin", "marketplace", "remove", NAME])?;
        }
        store::remove_folder(&cache())?;
        Ok(had_plugin || had_marketplace)
    }

    fn check(&self, site: &Site) -> Result<Vec<Finding>> {
        let Some(entry) = plugin()? else { return Ok(vec![Finding::of_plugin(CODEX, None, None)]) };
        let plugin = match is_ours(&entry["source"]["path"], site) && !has_current_copy(site) {
            true => Finding::reinstall("its copy of the plugin is out of date", CODEX),
            false => Finding::of_plugin(CODEX, Some(&entry), entry["version"].as_str()),
        };
        let trust = match hooks_are_trusted()? {
            true => Finding::ok("the hooks are trusted"),
            false => Finding::problem(
                "the hooks are not trusted, so Codex skips them in silence; it asks for trust when it starts",
                "codex",
            ),
        };
        Ok(vec![plugin, trust])
    }
}
