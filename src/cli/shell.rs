//! The shell that a command was typed in: who is at it, and what it would give a session.

use anyhow::{Error, Result, ensure};
use camino::Utf8Path;

use crate::core::{Caller, Context, Harness, RunSettings, Settings, messages};
use crate::harness::{self, Source};
use crate::{os, transaction};

pub fn caller() -> Caller {
    let is_person = os::variables_where(harness::marks_children).next().is_none();
    Caller { command_prefix: messages::SHELL, is_person }
}

/// Fails if this shell's `AC_*` variables cannot be read, before they are recorded for a session.
pub fn check_variables() -> Result<()> {
    let variables = os::variables_where(Settings::is_variable).collect();
    Settings::default().apply(&variables).map_err(Error::msg)
}

pub fn has_program(harness: Harness) -> bool {
    harness::adapter(harness).program().find(os::variable("PATH").as_deref()).is_some()
}

/// The id of the session of `harness` that this shell runs inside.
pub fn enclosing_session(harness: Harness) -> Option<String> {
    os::variable(harness::adapter(harness).program().session_variable?)
}

// What the user may choose for a session that we start. Clap would show a doc comment as help.
#[derive(clap::Args)]
pub struct Choices {
    /// What the new session may do, in its harness's own words, such as acceptEdits in Claude Code
    /// or workspace-write in Codex
    #[arg(long, value_name = "MODE")]
    pub mode: Option<String>,
    /// The new session's model [default: its harness's own]
    #[arg(long, value_name = "MODEL")]
    pub model: Option<String>,
}

impl Choices {
    /// The settings of a new session in `directory`, on this shell's account.
    pub fn settings(
        &self,
        harness: Harness,
        directory: &Utf8Path,
        cx: &Context,
    ) -> Result<RunSettings> {
        let adapter = harness::adapter(harness);
        let model = self.model.as_deref().map(str::trim);
        ensure!(
            model.is_none_or(|it| !it.is_empty() && !it.starts_with('-')),
            "--model needs a model's name."
        );
        let profile = adapter.profile_for(self.mode.as_deref(), model).map_err(Error::msg)?;
        let mut settings = transaction::settings::from_shell(harness, directory, Source::Shell);
        settings.profile.update(profile);
        let can_run = settings.launch.program.is_some()
            || cx.within(&settings).settings.send.contains_key(&harness);
        // A harness that starts no sessions gets the core's refusal, which says more.
        ensure!(
            can_run || !harness.traits().starts_sessions,
            "{} is not on PATH.",
            adapter.program().name
        );
        Ok(settings)
    }
}
