//! Moving a session's work to another harness, for a command, a hook or a fallback.

use anyhow::{Error, Result};
use camino::Utf8PathBuf;

use super::process::App;
use crate::core::continuation::MARKER;
use crate::core::{Caller, Harness, Input, JobId, Session, Transfer, TransferRoute};
use crate::harness::{self, Source, brief};
use crate::store::{self, Durability};
use crate::transaction::settings;

const BRIEF_IS_IN: &str =
    "Take over the work in the attached brief. If none is attached, read it from";

/// Where the work is to go.
pub struct Destination<'a> {
    pub harness: Harness,
    pub mode: &'a str,
    pub model: Option<&'a str>,
}

/// The input that starts a headless session on the brief of `session`. It reads the transcript and
/// runs git, so make it before taking the state lock.
pub fn headless_transfer(
    session: &Session,
    to: &Destination,
    automatic: bool,
    caller: Caller,
) -> Result<Input> {
    let profile =
        harness::adapter(to.harness).profile_for(Some(to.mode), to.model).map_err(Error::msg)?;
    let mut new = settings::from_shell(to.harness, &session.settings().directory, Source::Shell);
    new.profile.update(profile);
    let brief = brief::write(harness::adapter(session.key().harness), session);
    let route = TransferRoute::Headless { settings: Box::new(new), brief, automatic };
    Ok(Input::Transfer(
        Box::new(Transfer { from: session.key().clone(), harness: to.harness, route }),
        caller,
    ))
}

impl App {
    fn brief_path(&self, id: &JobId) -> Utf8PathBuf {
        self.store.run_dir().join(format!("{id}.brief"))
    }

    /// Saves a brief, and returns a short prompt to which our hook will attach it. So the brief
    /// itself stays out of the command line that opens the harness.
    pub fn leave_brief(&self, brief: &str) -> Result<String> {
        let path = self.brief_path(&JobId::from_seed(brief));
        store::replace(&path, brief.as_bytes(), Durability::Atomic)?;
        Ok(format!("{MARKER} {BRIEF_IS_IN} {path}"))
    }

    /// The brief that goes with a prompt from [`Self::leave_brief`].
    pub fn brief_for(&self, prompt: &str) -> Option<String> {
        let path = prompt.strip_prefix(MARKER)?.trim().strip_prefix(BRIEF_IS_IN)?;
        let id = JobId::if_ours(camino::Utf8Path::new(path.trim()).file_stem()?)?;
        std::fs::read_to_string(self.brief_path(&id)).ok()
    }
}
