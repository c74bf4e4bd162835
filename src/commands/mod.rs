//! The shell commands, one file a verb.

pub mod add;
pub mod arm;
pub mod demo;
pub mod doctor;
pub mod explain;
pub mod install;
pub mod jobs;
pub mod list;
pub mod log;
pub mod recovery;
pub mod report;
pub mod sweep;
pub mod uninstall;
pub mod wait;
pub mod warmup;
mod which;

use anyhow::{Error, Result};

use crate::app::Transaction;
use crate::core::{Caller, Command, JobId, Session, SessionKey, Settings, messages};
use crate::store::Shelf;
use crate::{harness, os, setup};

fn caller() -> Caller {
    Caller {
        command: messages::SHELL,
        is_person: !os::variables().any(|(name, _)| harness::marks_children(&name)),
    }
}

/// Fails if this shell's `AC_*` variables cannot be read, before they are recorded for a session.
fn check_variables() -> Result<()> {
    let variables = os::variables().filter(|(name, _)| Settings::is_variable(name)).collect();
    Settings::default().apply(&variables).map_err(Error::msg)
}

/// Carries out a command for a session, which is `unknown` if no hook has reported it. The reply
/// begins by naming it.
fn obey(
    tx: &mut Transaction,
    key: &SessionKey,
    unknown: Option<Session>,
    command: Command,
) -> Result<String> {
    if let (None, Some(session)) = (tx.load(key)?, unknown) {
        tx.world.sessions.insert(key.clone(), session);
    }
    tx.look(key)?;
    if let Some(session) = tx.world.sessions.get_mut(key) {
        setup::take_variables(&mut session.setup);
    }
    let reply = tx.world.obey(key, command, caller(), &tx.cx).map_err(Error::msg)?;
    let session = &tx.world.sessions[key];
    let id =
        session.setup.title.as_ref().map(|_| format!(" ({})", key.short())).unwrap_or_default();
    Ok(format!("{}{id}\n{}", messages::session(session), tx.keep(reply)?))
}

/// The job whose id begins with `prefix`. History is loaded only if no active session has it.
fn find_job(tx: &mut Transaction, prefix: &str) -> Result<(SessionKey, JobId)> {
    if !tx.world.jobs().any(|(_, job)| job.id.as_str().starts_with(&prefix.trim().to_lowercase())) {
        tx.load_shelf(Shelf::Idle)?;
    }
    let (session, job) = tx.world.find_job(prefix).map_err(Error::msg)?;
    Ok((session.key.clone(), job.id.clone()))
}
