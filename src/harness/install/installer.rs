//! What each harness's installer must do.

use anyhow::Result;

use super::finding::Finding;
use super::site::{Plugin, Site};

/// The oldest version of a harness that has all we use, and the newest that we have been run with.
pub struct Versions {
    pub least: [u32; 3],
    pub tested: [u32; 3],
}

pub trait Installer {
    fn plugin(&self) -> Plugin;

    /// `None` if we have not been run with any.
    fn versions(&self) -> Option<Versions>;

    /// The variable that decides where the plugin is installed.
    fn config_variable(&self) -> Option<&'static str>;

    /// Registers the plugin, and returns what is left for the user. Twice is the same as once.
    fn install(&self, site: &Site) -> Result<String>;

    /// Takes out what `install` put in, and says whether there was anything.
    fn uninstall(&self, site: &Site) -> Result<bool>;

    /// Whether the plugin is registered, is this version, and may run.
    fn check(&self, site: &Site) -> Result<Vec<Finding>>;
}
