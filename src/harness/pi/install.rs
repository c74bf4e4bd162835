//! Setting pi up, by a link in its extensions folder.

use anyhow::Result;

use super::rights::PROGRAM;
use crate::core::Harness;
use crate::harness::install::{Finding, Installer, Plugin, PluginLink, Site, Versions, embed};

pub struct Pi;

const FILES: &[(&str, &str)] = embed!["hooks/pi/auto-continue.ts"];

fn link(site: &Site) -> PluginLink {
    let link = site.config_dir(PROGRAM.config.1).join("extensions/auto-continue.ts");
    PluginLink { harness: Harness::Pi, file: FILES[0], link }
}

impl Installer for Pi {
    fn plugin(&self) -> Plugin {
        Plugin { files: FILES, hook_command: None }
    }

    fn versions(&self) -> Option<Versions> {
        Some(Versions { least: [1, 11, 0], tested: [1, 11, 0] })
    }

    fn config_variable(&self) -> Option<&'static str> {
        Some(PROGRAM.config.0)
    }

    fn install(&self, site: &Site) -> Result<String> {
        link(site).make(site)?;
        Ok("Restart pi or type /reload, then type /auto-continue in a session.".to_owned())
    }

    fn uninstall(&self, site: &Site) -> Result<bool> {
        link(site).remove()
    }

    fn check(&self, site: &Site) -> Result<Vec<Finding>> {
        Ok(vec![link(site).check(site)])
    }
}
