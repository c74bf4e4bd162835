//! Setting OpenCode up, by a link in its plugin folder.

use std::fs;

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;

use super::OpenCode;
use crate::core::Harness;
use crate::install::{Finding, Installer, Site, VERSION};
use crate::{os, store};

const PLUGIN: &str = ".opencode/plugins/auto-continue.ts";

fn link() -> Result<Utf8PathBuf> {
    let config = os::variable("XDG_CONFIG_HOME")
        .map_or_else(|| os::home().map(|it| it.join(".config")), |it| Ok(it.into()));
    Ok(config?.join("opencode/plugins/auto-continue.ts"))
}

/// A link, whatever it points to, or a copy of some version of our plugin.
fn is_ours(link: &Utf8PathBuf) -> bool {
    link.is_symlink()
        || fs::read_to_string(link).is_ok_and(|text| text.contains("`auto-continue install`"))
}

impl Installer for OpenCode {
    /// The one that was run.
    fn least_version(&self) -> Option<[u32; 3]> {
        Some([1, 19, 0])
    }

    fn hook_command(&self, _: &Site) -> Option<(&'static str, String)> {
        None
    }

    fn install(&self, site: &Site) -> Result<String> {
        let link = link()?;
        ensure!(
            is_ours(&link) || !link.exists(),
            "{link} is not our plugin, so it was left as it is"
        );
        store::remove(&link)?;
        let made = link
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| os::link(&site.root.join(PLUGIN), &link));
        made.with_context(|| format!("could not make the link {link}"))?;
        Ok("Restart OpenCode, then type /auto-continue in a session.".to_owned())
    }

    fn uninstall(&self, _: &Site) -> Result<bool> {
        let link = link()?;
        Ok(is_ours(&link) && store::remove(&link)?)
    }

    fn check(&self, site: &Site) -> Result<Vec<Finding>> {
        let from_repository = include_str!("../../../.opencode/plugins/auto-continue.ts");
        let installed = fs::read_to_string(site.root.join(PLUGIN)).ok();
        Ok(vec![match fs::read_to_string(link()?) {
            Ok(text) if Some(&text) == installed.as_ref() || text == from_repository => {
                Finding::ok(format!("plugin {VERSION}"))
            }
            Ok(_) => Finding::reinstall("the plugin is out of date", Harness::OpenCode),
            Err(_) => Finding::of_plugin(Harness::OpenCode, None, None),
        }])
    }
}
