//! Which configuration directories `install` has set up, so that `doctor` and `uninstall` find them all.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::directory::Store;
use super::files::Durability;
use super::{format, migration};
use crate::core::Harness;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Installation {
    pub harness: Harness,
    /// The value of the variable that moves the harness's configuration, if it was set.
    pub config: Option<Utf8PathBuf>,
}

impl Store {
    fn installs_path(&self) -> Utf8PathBuf {
        self.root().join("installs.json")
    }

    pub fn installations(&self) -> BTreeSet<Installation> {
        let read = format::read(&self.installs_path(), migration::unchanged);
        read.ok().flatten().map(|it| it.state).unwrap_or_default()
    }

    pub fn note_installation(&self, installation: &Installation, is_there: bool) -> Result<()> {
        let mut all = self.installations();
        let changed =
            if is_there { all.insert(installation.clone()) } else { all.remove(installation) };
        if changed {
            format::write(&self.installs_path(), &all, Durability::Synced)
        } else {
            Ok(())
        }
    }
}
