//! Which environment a resumer starts with.
//!
//! A headless run inherits its resumer's variables, so a resumer must never get those of another
//! project's shell or session.

use std::process::Command;

use crate::core::{Session, SessionKey};
use crate::harness::{self, launch};
use crate::os;

/// The argument of a resumer that was started with the minimal environment, and the note that it leaves.
pub const BARE: &str = "--bare";

/// Whose environment this process has.
#[derive(Clone, Debug, PartialEq)]
pub enum Owner {
    Nobody,
    /// It is that session's hook or resumer, or a command that names it or one of its jobs.
    Session(SessionKey),
    /// It is a command that makes sessions of its own.
    NewSessions,
}

impl Owner {
    /// `is_new` is set for a session that this process has just made.
    pub fn lends_to(&self, key: &SessionKey, is_new: bool) -> bool {
        match self {
            Self::Nobody => false,
            Self::Session(own) => own == key || is_new,
            Self::NewSessions => is_new,
        }
    }
}

/// How many of the credentials that a send to `session` may need this process has.
pub fn strength(session: &Session) -> usize {
    let program = harness::adapter(session.key().harness).program();
    launch::matching_credentials(&session.settings().launch).count()
        + launch::count_unseen(&session.settings().launch)
        + usize::from(launch::hidden_credential(program).is_some())
}

/// Gives `command` only what any process needs, and what was recorded for the session. A credential
/// whose hash matches the record is the session's own, wherever we have it from.
pub fn make_minimal(command: &mut Command, session: &Session) {
    let launch = &session.settings().launch;
    let base = os::BASE_VARIABLES
        .iter()
        .chain(&["PATH"])
        .filter_map(|name| Some((name, std::env::var_os(name)?)));
    command
        .env_clear()
        .envs(base)
        .envs(&launch.environment)
        .envs(launch::matching_credentials(launch));
}

/// Takes away the variables by which a harness, or our own run, marks its children.
pub fn unmark(command: &mut Command) {
    for (name, _) in
        os::variables_where(|name| name == harness::OWN_RUN || harness::marks_children(name))
    {
        command.env_remove(name);
    }
}
