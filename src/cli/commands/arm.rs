//! `on` and `off`.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use crate::app::App;
use crate::cli::view::terminal;
use crate::cli::which::{Found, Which};
use crate::cli::{lookup, shell};
use crate::core::{Arm, Command, Session};
use crate::store::Partition;

#[derive(clap::Args)]
pub struct On {
    #[command(flatten)]
    scope: Scope,
    /// Continue headless if the session is closed by then
    #[arg(long)]
    detached: bool,
    /// Higher goes first among an account's jobs [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    priority: Option<i32>,
    /// What to tell the agent, in place of the usual continuation
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
}

#[derive(clap::Args)]
pub struct Off {
    #[command(flatten)]
    scope: Scope,
}

#[derive(clap::Args)]
struct Scope {
    /// Every open session
    #[arg(long, conflicts_with = "session")]
    all: bool,
    #[command(flatten)]
    which: Which,
}

impl On {
    pub fn run(self, app: &mut App) -> Result<()> {
        let Self { scope, detached, priority, message } = self;
        let arm = Arm { blanket: scope.all, detached, priority, message };
        scope.obey(app, Command::On(arm), Session::is_open)
    }
}

impl Off {
    pub fn run(self, app: &mut App) -> Result<()> {
        let is_among_all = |it: &Session| {
            it.conversation().is_some() && (it.is_open() || it.queue().has_pending())
        };
        self.scope.obey(app, Command::Off, is_among_all)
    }
}

impl Scope {
    fn obey(
        &self,
        app: &mut App,
        command: Command,
        is_among_all: fn(&Session) -> bool,
    ) -> Result<()> {
        shell::check_variables()?;
        if !self.all {
            terminal::prose(&self.which.find(app)?.obey(app, command)?);
            return Ok(());
        }
        let all = app.store.keys(Partition::Active).chain(app.store.keys(Partition::Idle));
        let keys: BTreeSet<_> = all.filter(|key| self.which.allows(key.harness)).collect();
        let mut replies = Vec::new();
        // One transaction each, so that no hook waits long for the lock.
        for session in lookup::peek(app, keys).filter(is_among_all) {
            let found = Found::known(session.key().clone());
            replies.extend(app.transact(|tx| {
                found.load(tx)?;
                is_among_all(tx.session(&found.key)?)
                    .then(|| found.command(tx, command.clone()))
                    .transpose()
            })?);
        }
        const NONE: &str = "No session is open.";
        ensure!(!replies.is_empty() || command == Command::Off, NONE);
        terminal::prose(&if replies.is_empty() { NONE.to_owned() } else { replies.join("\n\n") });
        Ok(())
    }
}
