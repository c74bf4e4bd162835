//! A plugin that a harness loads from one file in its own folder, which we make a link to ours.

use std::fs;

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;

use super::finding::Finding;
use super::site::{Site, VERSION};
use crate::core::Harness;
use crate::{os, store};

pub struct PluginLink {
    pub harness: Harness,
    /// The plugin's path among our files, and its text as the repository has it.
    pub file: (&'static str, &'static str),
    /// Where the harness looks for it.
    pub link: Utf8PathBuf,
}

impl PluginLink {
    /// A link, whatever it points to, or a copy of some version of our plugin.
    fn is_ours(&self) -> bool {
        self.link.is_symlink()
            || fs::read_to_string(&self.link).is_ok_and(|text| text.contains("auto-continue"))
    }

    pub fn make(&self, site: &Site) -> Result<()> {
        let link = &self.link;
        ensure!(
            self.is_ours() || !link.exists(),
            "{link} is not our plugin, so it was left as it is"
        );
        store::remove(link)?;
        let made = link
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| os::link(&site.root.join(self.file.0), link));
        made.with_context(|| format!("could not make the link {link}"))
    }

    pub fn remove(&self) -> Result<bool> {
        Ok(self.is_ours() && store::remove(&self.link)?)
    }

    pub fn check(&self, site: &Site) -> Finding {
        let installed = fs::read_to_string(site.root.join(self.file.0)).ok();
        match fs::read_to_string(&self.link) {
            Ok(text) if Some(&text) == installed.as_ref() || text == self.file.1 => {
                Finding::ok(format!("plugin {VERSION}"))
            }
            Ok(_) => Finding::reinstall("the plugin is out of date", self.harness),
            Err(_) => Finding::of_plugin(self.harness, None, None),
        }
    }
}
