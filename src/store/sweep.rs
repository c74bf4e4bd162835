//! Pruning what has been of no use for two weeks, and removing everything.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use jiff::{SignedDuration, Timestamp};

use super::directory::Store;
use super::files::{self, entries, modified, remove, remove_folder};
use super::inbox::EXTENSIONS;
use super::sessions::{Partition, Patience, read_place};
use crate::core::{JobId, KEPT_FOR, Session};

impl Store {
    /// Whether a day has passed since this last returned true. The first call starts the count.
    pub fn take_sweep_turn(&self, now: Timestamp) -> bool {
        let stamp = self.root().join("swept");
        let age = modified(&stamp).map(|at| now.duration_since(at).abs());
        let due = age.is_none_or(|age| age >= SignedDuration::from_hours(24));
        due && files::touch(&stamp).is_ok() && age.is_some()
    }

    /// Removes the old files that are ours and that nothing refers to. `is_in_use` tells whether a
    /// window still holds an idle session.
    pub fn sweep(&self, now: Timestamp, is_in_use: impl Fn(&Session) -> bool) -> Result<()> {
        let is_old =
            |path: &Utf8Path| modified(path).is_some_and(|at| now.duration_since(at) > KEPT_FOR);
        let prune = |paths: Vec<Utf8PathBuf>| {
            // A few at a time, so that no hook waits long for the lock.
            for paths in paths.chunks(100) {
                let _locked = self.lock(Patience::Endless)?;
                paths.iter().filter(|path| is_old(path)).for_each(|path| {
                    drop(remove(path).or_else(|_| remove_folder(path).map(|()| true)))
                });
            }
            anyhow::Ok(())
        };

        // A session that cannot be read may refer to any prompt.
        let mut all_read = entries(&self.damaged_dir()).next().is_none();
        let (mut jobs, mut unused) = (BTreeSet::new(), Vec::new());
        for key in self.keys(Partition::Active).chain(self.keys(Partition::Idle)) {
            match self.peek(&key) {
                Ok(Some(it))
                    if is_old(&self.session_path(Partition::Idle, &key))
                        && !is_in_use(&it.session) =>
                {
                    unused.push(self.session_path(Partition::Idle, &key));
                }
                Ok(Some(it)) => {
                    jobs.extend(it.session.queue().jobs().iter().map(|job| job.file_id().clone()))
                }
                Ok(None) | Err(_) => all_read = false,
            }
        }
        prune(unused)?;
        for folder in self.mark_folders() {
            let _locked = self.lock(Patience::Endless)?;
            // This fails, as it should, unless the folder is empty.
            let _ = std::fs::remove_dir(folder);
        }

        let is_orphan = |path: &Utf8PathBuf, extension| {
            let id = path.file_stem().filter(|_| path.extension() == Some(extension));
            all_read && id.and_then(JobId::if_ours).is_some_and(|id| !jobs.contains(&id))
        };
        let prompts = entries(&self.prompts_dir()).filter(|it| is_orphan(it, "txt"));
        let logs = entries(&self.logs_dir()).filter(|it| is_orphan(it, "log"));
        let places = entries(&self.places_dir())
            .filter(|it| read_place(it).is_some_and(|keys| !keys.iter().any(|key| self.has(key))));
        let of_dead_processes = entries(&self.run_dir()).filter(|path| {
            let is_ours = path.extension().is_some_and(|it| {
                EXTENSIONS.contains(&it) || matches!(it, "wake" | "baseline" | "brief")
            });
            let edited =
                path.file_name().and_then(|it| it.strip_prefix("editor-")?.strip_suffix(".md"));
            (is_ours || edited.and_then(JobId::if_ours).is_some())
                && !files::is_locked(&path.with_extension("lease"))
        });
        prune(
            prompts
                .chain(logs)
                .chain(places)
                .chain(of_dead_processes)
                .filter(|it| is_old(it))
                .collect(),
        )
    }

    /// Removes all that we keep here, which leaves the user's settings.
    pub fn remove_state(&self) -> Result<()> {
        let folders = [
            "active", "idle", "index", "usage", "places", "prompts", "logs", "run", "damaged",
            "heard", "warmup", "bin",
        ];
        for folder in folders {
            remove_folder(&self.root().join(folder))?;
        }
        for file in
            ["accounts.json", "installs.json", "failures.log", "swept", "patrolled", "gate", "lock"]
        {
            remove(&self.root().join(file))?;
        }
        // This fails, as it should, if anything else is there.
        let _ = std::fs::remove_dir(self.root());
        Ok(())
    }
}
