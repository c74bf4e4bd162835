//! `on` and `off`.

use anyhow::{Result, ensure};

use super::which::Which;
use crate::app::App;
use crate::core::{Arm, Command, Session};
use crate::store::Shelf;
use crate::view;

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
    pub fn run(self, app: &App) -> Result<()> {
        let Self { scope, detached, priority, message } = self;
        super::check_variables()?;
        scope.obey(
            app,
            &Command::On(Arm { blanket: scope.all, detached, priority, message }),
            Session::is_open,
        )
    }
}

impl Off {
    pub fn run(self, app: &App) -> Result<()> {
        super::check_variables()?;
        self.scope.obey(app, &Command::Off, |session| {
            session.is_open() || session.pending().next().is_some()
        })
    }
}

impl Scope {
    fn obey(&self, app: &App, command: &Command, is_among_all: fn(&Session) -> bool) -> Result<()> {
        if !self.all {
            let found = self.which.find(app)?;
            return view::prose(
                &app.transact(|tx| super::obey(tx, &found.key, found.unknown, command.clone()))?,
            );
        }
        let replies = app.transact(|tx| {
            tx.load_shelf(Shelf::Idle)?;
            let fits = |it: &Session| {
                is_among_all(it) && self.which.harness.is_none_or(|named| named == it.key.harness)
            };
            let keys: Vec<_> =
                tx.world.sessions.values().filter(|it| fits(it)).map(|it| it.key.clone()).collect();
            let mut replies = Vec::new();
            for key in keys {
                tx.look(&key)?;
                if fits(&tx.world.sessions[&key]) {
                    replies.push(super::obey(tx, &key, None, command.clone())?);
                }
            }
            Ok(replies)
        })?;
        ensure!(!replies.is_empty() || *command == Command::Off, "No session is open.");
        view::prose(&if replies.is_empty() {
            "No session is open.".to_owned()
        } else {
            replies.join("\n\n")
        })
    }
}
