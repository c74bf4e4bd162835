//! Setting Codex up, through its own plugin commands. Trusting the hooks is left to the user.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde_json::{Value, json};

use super::app_server::AppServer;
use super::rights::PROGRAM;
use crate::core::Harness;
use crate::harness::install::{
    Finding, Installer, NAME, PLUGIN_ID, Plugin, Site, VERSION, Versions, embed,
};
use crate::harness::launch;
use crate::{os, store};

pub struct Codex;

fn entry(site: &Site) -> Result<Option<Value>> {
    site.look_up(&PROGRAM, &["plugin", "list", "--json"], "/installed", ("pluginId", PLUGIN_ID))
}

fn marketplace(site: &Site) -> Result<Option<Value>> {
    let list = ["plugin", "marketplace", "list", "--json"];
    site.look_up(&PROGRAM, &list, "/marketplaces", ("name", NAME))
}

fn cache(site: &Site) -> Utf8PathBuf {
    site.config_dir(PROGRAM.config.1).join("plugins/cache").join(NAME)
}

/// Codex runs a copy of the plugin.
fn has_current_copy(site: &Site) -> bool {
    site.is_current(&cache(site).join(NAME).join(VERSION))
}

fn is_ours(source: &Value, site: &Site) -> bool {
    source.as_str().is_some_and(|path| os::real_path(path.into()) == os::real_path(&site.root))
}

fn hooks_are_trusted(site: &Site) -> Result<bool> {
    let (mut launch, variable) = (launch::capture(&PROGRAM), PROGRAM.config.0);
    launch.environment.remove(variable);
    launch.environment.extend(site.config.iter().map(|it| (variable.to_owned(), it.to_string())));
    let listed = AppServer::private(&launch)?.call("hooks/list", json!({}))?;
    let hooks = listed["data"][0]["hooks"].as_array().into_iter().flatten();
    let ours: Vec<_> = hooks.filter(|hook| hook["pluginId"] == PLUGIN_ID).collect();
    let may_run = |hook: &&Value| hook["trustStatus"] == "trusted" && hook["enabled"] == true;
    Ok(!ours.is_empty() && ours.iter().all(may_run))
}

impl Installer for Codex {
    fn plugin(&self) -> Plugin {
        Plugin {
            files: embed![
                ".agents/plugins/marketplace.json",
                ".codex-plugin/plugin.json",
                ".codex-plugin/skills/auto-continue/SKILL.md",
                "hooks/codex.json",
            ],
            hook_command: Some((r#""${PLUGIN_ROOT}/hooks/launch" hook codex"#, |binary| {
                format!("{} hook codex", os::invoke(binary))
            })),
        }
    }

    /// Earlier ones may lack `PostModelRequest` or the queue.
    fn versions(&self) -> Option<Versions> {
        Some(Versions { least: [0, 177, 0], tested: [0, 177, 4] })
    }

    fn config_variable(&self) -> Option<&'static str> {
        Some(PROGRAM.config.0)
    }

    fn install(&self, site: &Site) -> Result<String> {
        os::create_private_dir(&site.config_dir(PROGRAM.config.1))?;
        if marketplace(site)?.is_some_and(|entry| !is_ours(&entry["root"], site)) {
            site.run(&PROGRAM, &["plugin", "marketplace", "remove", NAME])?;
        }
        site.run(&PROGRAM, &["plugin", "marketplace", "add", site.root.as_str()])?;
        // Copying again could cost the user's trust, which covers every byte of the copy.
        if entry(site)?.is_none_or(|entry| entry["enabled"] == false) || !has_current_copy(site) {
            site.run(&PROGRAM, &["plugin", "add", PLUGIN_ID])?;
        }
        let next = match hooks_are_trusted(site) {
            Ok(true) => "Type $auto-continue in a session.",
            _ => {
                "Start codex. It will say \"Hooks need review\": trust auto-continue's hooks, or none will run. \
                 It asks again after each upgrade. Then type $auto-continue in a session."
            }
        };
        Ok(next.to_owned())
    }

    fn uninstall(&self, site: &Site) -> Result<bool> {
        let (had_plugin, had_marketplace) = (entry(site)?.is_some(), marketplace(site)?.is_some());
        if had_plugin {
            site.run(&PROGRAM, &["plugin", "remove", PLUGIN_ID])?;
        }
        if had_marketplace {
            site.run(&PROGRAM, &["plugin", "marketplace", "remove", NAME])?;
        }
        store::remove_folder(&cache(site))?;
        Ok(had_plugin || had_marketplace)
    }

    fn check(&self, site: &Site) -> Result<Vec<Finding>> {
        let Some(entry) = entry(site)? else {
            return Ok(vec![Finding::of_plugin(Harness::Codex, None, None)]);
        };
        let plugin = match is_ours(&entry["source"]["path"], site) && !has_current_copy(site) {
            true => Finding::reinstall("its copy of the plugin is out of date", Harness::Codex),
            false => Finding::of_plugin(Harness::Codex, Some(&entry), entry["version"].as_str()),
        };
        let trust = match hooks_are_trusted(site)? {
            true => Finding::ok("the hooks are trusted"),
            false => Finding::problem(
                "the hooks are not trusted, so Codex skips them in silence; it asks for trust when it starts",
                "codex",
            ),
        };
        Ok(vec![plugin, trust])
    }
}
