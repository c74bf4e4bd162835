//! The state directory.
//!
//! ```text
//! config.toml          the user's settings
//! lock                 held around every read and write of the state
//! active/, idle/       one file a session, with its jobs; hooks load only the active ones
//! accounts.json        usage windows
//! places/              the latest sessions of each worktree
//! prompts/, logs/      one file a job
//! run/                 leases, doorbells and mail of running processes
//! damaged/             state files that could not be read
//! failures.log         what went wrong where nobody could be told
//! plugin/              the files that harnesses load
//! ```

mod files;
mod logs;
mod post;
mod sessions;
mod sweep;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::time::Duration;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

pub use files::{Durability, Newer, Versioned, remove, remove_folder, replace};
pub use post::{Lease, Post};
pub use sessions::{Locked, Shelf};

use crate::core::{Harness, JobId, SessionKey, Settings};
use crate::os;

pub const HOME_VARIABLE: &str = "AUTO_CONTINUE_HOME";

#[derive(Clone, Debug)]
pub struct Store {
    root: Utf8PathBuf,
}

impl Store {
    pub fn at(root: impl Into<Utf8PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// The directory that `AUTO_CONTINUE_HOME` names, or else `~/.auto-continue`.
    pub fn locate() -> Result<Self> {
        let Some(named) = os::variable(HOME_VARIABLE) else {
            return Ok(Self::at(os::home()?.join(".auto-continue")));
        };
        // Settings files pass a tilde through unexpanded.
        Ok(Self::at(match named.strip_prefix("~/") {
            Some(rest) => os::home()?.join(rest),
            None => camino::absolute_utf8(&named)
                .with_context(|| format!("could not resolve {named}"))?,
        }))
    }

    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    pub fn config_path(&self) -> Utf8PathBuf {
        self.root.join("config.toml")
    }

    pub fn plugin_dir(&self) -> Utf8PathBuf {
        self.root.join("plugin")
    }

    pub fn run_dir(&self) -> Utf8PathBuf {
        self.root.join("run")
    }

    pub fn damaged_dir(&self) -> Utf8PathBuf {
        self.root.join("damaged")
    }

    pub fn prompt_path(&self, job: &JobId) -> Utf8PathBuf {
        self.root.join("prompts").join(format!("{job}.txt"))
    }

    /// A file whose time shows when a hook last came from a new session of `harness`.
    pub fn heard_path(&self, harness: Harness) -> Utf8PathBuf {
        self.root.join("heard").join(harness.name())
    }

    pub fn resumer(&self, key: &SessionKey) -> Post {
        Post::new(&self.run_dir(), &format!("resumer-{key}"))
    }

    pub fn bridge(&self, window: &str) -> Post {
        Post::new(&self.run_dir(), &format!("bridge-{window}"))
    }

    /// The post of a command that waits for jobs to move.
    pub fn watcher(&self, name: &str) -> Post {
        Post::new(&self.run_dir().join("watchers"), name)
    }

    /// Wakes every such command, and clears up after those that were interrupted.
    pub fn ring_watchers(&self, _: &Locked) {
        let leases =
            entries(&self.run_dir().join("watchers")).filter(|it| it.extension() == Some("lease"));
        for post in leases.map(|lease| self.watcher(lease.file_stem().unwrap_or_default())) {
            if post.is_held() { post.ring() } else { post.clear() }
        }
    }

    pub fn settings(&self) -> Result<Settings, String> {
        let path = self.config_path();
        match fs::read_to_string(&path) {
            Ok(text) => match Settings::parse(&text) {
                (settings, problems) if problems.is_empty() => Ok(settings),
                (_, problems) => Err(format!("{path}: {}", problems.join("; "))),
            },
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Settings::default()),
            Err(error) => Err(format!("could not read {path}: {error}")),
        }
    }

    /// Takes the state lock, waiting at most `patience` for it.
    pub fn lock(&self, patience: Duration) -> Result<Locked<'_>> {
        let path = self.root.join("lock");
        let lock =
            files::lock(&path, patience).with_context(|| format!("could not lock {path}"))?;
        Ok(Locked::new(self, lock))
    }

    pub fn save_prompt(&self, job: &JobId, text: &str) -> Result<()> {
        replace(&self.prompt_path(job), text.as_bytes(), Durability::Synced)
    }
}

/// Opens a private file, first making its directory if that is missing.
pub fn open(path: &Utf8Path, options: &fs::OpenOptions) -> io::Result<File> {
    options.open(path).or_else(|error| match path.parent() {
        Some(parent) if error.kind() == ErrorKind::NotFound => {
            os::create_private_dir(parent).and_then(|()| options.open(path))
        }
        _ => Err(error),
    })
}

/// The paths in a directory, of which a missing one has none.
pub fn entries(directory: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    directory.read_dir_utf8().into_iter().flatten().flatten().map(camino::Utf8DirEntry::into_path)
}

pub fn modified(path: &Utf8Path) -> Option<jiff::Timestamp> {
    path.metadata().ok()?.modified().ok()?.try_into().ok()
}
