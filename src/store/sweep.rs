//! Pruning what has been of no use for two weeks, and removing everything.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use jiff::{SignedDuration, Timestamp};

use super::{
    Durability, Locked, Post, Shelf, Store, entries, modified, remove, remove_folder, replace,
};
use crate::core::{KEPT_FOR, World};

impl Store {
    /// Whether a day has passed since this last returned true. The first call starts the count.
    pub fn take_sweep_turn(&self, now: Timestamp) -> bool {
        let stamp = self.root.join("swept");
        let age = modified(&stamp).map(|at| now.duration_since(at).abs());
        let due = age.is_none_or(|age| age >= SignedDuration::from_hours(24));
        due && replace(&stamp, b"", Durability::Atomic).is_ok() && age.is_some()
    }

    /// The files that may be due for pruning. Listing them takes no lock.
    pub fn old_files(&self, now: Timestamp) -> Vec<Utf8PathBuf> {
        let folders =
            ["prompts", "logs", "places", "run", "damaged"].map(|name| self.root.join(name));
        let files = folders
            .iter()
            .chain([&self.shelf(Shelf::Idle)])
            .flat_map(|folder| entries(folder))
            .collect::<Vec<_>>();
        files.into_iter().filter(|path| is_old(path, now)).collect()
    }

    /// Removes those of `files` that no pending job and no running process has a use for.
    pub fn prune(&self, _: &Locked, files: &[Utf8PathBuf], active: &World, now: Timestamp) {
        let pending = active.jobs().filter(|(_, job)| !job.is_finished());
        let pending: BTreeSet<_> = pending.map(|(_, job)| job.id.as_str()).collect();
        for path in files.iter().filter(|path| is_old(path, now)) {
            let stem = path.file_stem().unwrap_or_default();
            if !pending.contains(stem) && !Post::is_locked(&path.with_extension("lease")) {
                let _ = remove(path);
            }
        }
    }

    /// Removes all that we keep here, which leaves the user's settings.
    pub fn remove_state(&self) -> Result<()> {
        for folder in
            ["active", "idle", "places", "prompts", "logs", "run", "damaged", "heard", "warmup"]
        {
            remove_folder(&self.root.join(folder))?;
        }
        for file in ["accounts.json", "failures.log", "swept", "lock"] {
            remove(&self.root.join(file))?;
        }
        // This fails, as it should, if anything else is there.
        let _ = std::fs::remove_dir(&self.root);
        Ok(())
    }
}

fn is_old(path: &Utf8Path, now: Timestamp) -> bool {
    modified(path).is_some_and(|at| now.duration_since(at) > KEPT_FOR)
}
