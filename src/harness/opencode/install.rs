//! Setting OpenCode up, by a link in its plugin folder.

use anyhow::Result;

use super::product::Product;
use crate::harness::install::{Finding, Installer, Plugin, PluginLink, Site, Versions, embed};

const FILES: &[(&str, &str)] = embed![".opencode/plugins/auto-continue.ts"];

impl Product {
    fn link(&self, site: &Site) -> PluginLink {
        let link = site.config_dir(".config").join(self.folder).join("plugins/auto-continue.ts");
        PluginLink { harness: self.harness, file: FILES[0], link }
    }
}

impl Installer for Product {
    fn plugin(&self) -> Plugin {
        Plugin { files: FILES, hook_command: None }
    }

    fn versions(&self) -> Option<Versions> {
        Some(Versions { least: self.least_version, tested: self.tested_version })
    }

    fn config_variable(&self) -> Option<&'static str> {
        Some("XDG_CONFIG_HOME")
    }

    fn install(&self, site: &Site) -> Result<String> {
        self.link(site).make(site)?;
        Ok(format!("Restart {}, then type /auto-continue in a session.", self.harness.label()))
    }

    fn uninstall(&self, site: &Site) -> Result<bool> {
        self.link(site).remove()
    }

    fn check(&self, site: &Site) -> Result<Vec<Finding>> {
        Ok(vec![self.link(site).check(site)])
    }
}
