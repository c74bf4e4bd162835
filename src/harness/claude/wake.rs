//! Waking a session that has no mod. We write a file, a `FileChanged` hook takes its text and exits
//! 2, and Claude Code submits that text wrapped in a notice.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use crate::core::{JobId, SessionKey};
use crate::os;
use crate::store::{self, Durability, Store};

const EXTENSION: &str = "wake";
const WRAPPER: &str = "<task-notification>\n<summary>auto-continue";
const JOB: &str = "(auto-continue job ";
const LAST_WORD: &str = "(a notice for the user, which needs no action) ";

pub struct Wake(Utf8PathBuf);

impl Wake {
    pub fn of(store: &Store, key: &SessionKey) -> Self {
        Self(store.run_dir().join(format!("{key}.{EXTENSION}")))
    }

    pub fn is_ours(path: &Utf8Path) -> bool {
        path.extension() == Some(EXTENSION)
    }

    /// The path to watch. With its folder missing, the watch would report other files.
    pub fn watch(self) -> Option<Utf8PathBuf> {
        os::create_private_dir(self.0.parent()?).ok()?;
        Some(self.0)
    }

    pub fn send(&self, job: &JobId, text: &str) -> Result<()> {
        store::replace(&self.0, format!("{JOB}{job})\n{text}").as_bytes(), Durability::Atomic)
    }

    /// After its continuation is blocked, Claude Code prints that the task did not resume. The only
    /// text that can follow is the reason for another blocked prompt, so we send one to block.
    pub fn have_last_word(&self, truth: &str) {
        if !self.0.exists() {
            let _ = store::replace(
                &self.0,
                format!("{LAST_WORD}{truth}").as_bytes(),
                Durability::Atomic,
            );
        }
    }

    /// Only the process that removes the file may use its text.
    pub fn take(&self) -> Option<String> {
        let text = std::fs::read_to_string(&self.0).ok()?;
        store::remove(&self.0).ok()?.then_some(text)
    }
}

/// The job that a submitted prompt carries.
pub fn job_in(prompt: &str) -> Option<JobId> {
    prompt.strip_prefix(WRAPPER)?.split_once(JOB)?.1.split_once(')')?.0.parse().ok()
}

/// The last word that a submitted prompt carries.
pub fn last_word_in(prompt: &str) -> Option<&str> {
    let (before, truth) = prompt.strip_prefix(WRAPPER)?.split_once(LAST_WORD)?;
    truth.lines().next().filter(|_| !before.contains(JOB))
}
