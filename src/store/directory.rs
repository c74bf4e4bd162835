//! Where each thing is in the state directory.

use std::fs;
use std::io::ErrorKind;

use anyhow::{Context, Result, anyhow};
use camino::{Utf8Path, Utf8PathBuf};

use super::files::entries;
use super::inbox::Inbox;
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
        Ok(Self::at(match Utf8Path::new(&named).strip_prefix("~") {
            Ok(rest) => os::home()?.join(rest).components().collect(),
            Err(_) => camino::absolute_utf8(&named)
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

    /// Where a warm-up runs, outside any project.
    pub fn warmup_dir(&self) -> Utf8PathBuf {
        self.root.join("warmup")
    }

    /// Where the state of a job's worktree is kept while the job runs.
    pub fn baseline_dir(&self, job: &JobId) -> Utf8PathBuf {
        self.run_dir().join(format!("{job}.baseline"))
    }

    /// A file whose time shows when a hook last came from a new session of `harness`.
    pub fn heard_path(&self, harness: Harness) -> Utf8PathBuf {
        self.root.join("heard").join(harness.name())
    }

    /// A file whose time shows when a stop of `harness` was last found that no hook had reported.
    pub fn missed_path(&self, harness: Harness) -> Utf8PathBuf {
        self.root.join("heard").join(format!("{harness}-missed"))
    }

    /// A file whose time shows when `wait` last told that a job was not done.
    pub fn told_path(&self, job: &JobId) -> Utf8PathBuf {
        self.run_dir().join(format!("told-{job}.note"))
    }

    /// A file whose time shows when every active session was last looked at.
    pub fn patrolled_path(&self) -> Utf8PathBuf {
        self.root.join("patrolled")
    }

    pub fn resumer(&self, key: &SessionKey) -> Inbox {
        Inbox::new(&self.run_dir(), &format!("resumer-{key}"))
    }

    pub fn runner(&self, job: &JobId) -> Inbox {
        Inbox::new(&self.run_dir(), &format!("runner-{job}"))
    }

    pub fn editor(&self, job: &JobId) -> Inbox {
        Inbox::new(&self.run_dir(), &format!("editor-{job}"))
    }

    pub fn bridge(&self, window: &str) -> Inbox {
        Inbox::new(&self.run_dir(), &format!("bridge-{window}"))
    }

    pub fn lookout(&self) -> Inbox {
        Inbox::new(&self.run_dir(), "lookout")
    }

    pub fn patrol(&self) -> Inbox {
        Inbox::new(&self.run_dir(), "patrol")
    }

    /// The inbox of a command that waits for jobs to move.
    pub fn watcher(&self, name: &str) -> Inbox {
        Inbox::new(&self.run_dir().join("watchers"), name)
    }

    pub fn watchers(&self) -> impl Iterator<Item = Inbox> + use<> {
        inboxes(&self.run_dir().join("watchers")).map(|(_, inbox)| inbox)
    }

    /// The inboxes whose names begin with `kind`, each with the rest of its name.
    pub fn inboxes(&self, kind: &'static str) -> impl Iterator<Item = (String, Inbox)> + use<> {
        inboxes(&self.run_dir())
            .filter_map(move |(name, inbox)| Some((name.strip_prefix(kind)?.to_owned(), inbox)))
    }

    /// The text of `config.toml`, which is empty if there is no such file.
    pub fn config_text(&self) -> Result<String> {
        let path = self.config_path();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            bytes => bytes.with_context(|| format!("could not read {path}"))?,
        };
        String::from_utf8(bytes).map_err(|error| {
            let sound = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = sound.split(|byte| *byte == b'\n').count();
            anyhow!("{path}: line {line} is not UTF-8, so no setting was read; save the file in that encoding")
        })
    }

    /// The settings as far as they can be read, and what is wrong with them.
    pub fn settings(&self) -> (Settings, Option<String>) {
        match self.config_text() {
            Ok(text) if text.is_empty() => (Settings::default(), None),
            Ok(text) => {
                let (settings, problems) = Settings::parse(&text);
                let broken = (!problems.is_empty())
                    .then(|| format!("{}: {}", self.config_path(), problems.join("; ")));
                (settings, broken)
            }
            Err(error) => (Settings::default(), Some(format!("{error:#}"))),
        }
    }
}

fn inboxes(folder: &Utf8Path) -> impl Iterator<Item = (String, Inbox)> + use<> {
    entries(folder).filter_map(|path| {
        let name = path.file_name()?.strip_suffix(".lease")?;
        Some((name.to_owned(), Inbox::new(path.parent()?, name)))
    })
}
