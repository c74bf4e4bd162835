//! The text of each job.

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;

use super::directory::Store;
use super::files::{Durability, replace};
use crate::core::{Job, JobId, prompt_digest};

impl Store {
    pub fn prompts_dir(&self) -> Utf8PathBuf {
        self.root().join("prompts")
    }

    pub fn prompt_path(&self, job: &JobId) -> Utf8PathBuf {
        self.prompts_dir().join(format!("{job}.txt"))
    }

    pub fn save_prompt(&self, job: &JobId, text: &str) -> Result<()> {
        replace(&self.prompt_path(job), text.as_bytes(), Durability::Synced)
    }

    /// The job's text as it is on disk, whole or not.
    pub fn read_prompt(&self, job: &Job) -> Result<String> {
        let path = self.prompt_path(job.file_id());
        std::fs::read_to_string(&path).with_context(|| format!("could not read {path}"))
    }

    /// The job's text, if it is still what was queued. Half a prompt can mean the opposite of the whole.
    pub fn verified_prompt(&self, job: &Job) -> Result<String> {
        let (text, id) = (self.read_prompt(job)?, job.id());
        ensure!(
            job.digest() == Some(&prompt_digest(&text)),
            "its text on disk is no longer what was queued; see it, and mend it, with: auto-continue edit {id}"
        );
        Ok(text)
    }
}
