//! `usage`.

use std::process::ExitCode;
use std::thread;

use anyhow::{Result, ensure};

use crate::app::App;
use crate::cli::view::{self, terminal};
use crate::cli::{lookup, shell};
use crate::core::{Harness, Input, Session, SessionKey};
use crate::harness::{self, Source};
use crate::store::Partition;
use crate::transaction::settings;

#[derive(clap::Args)]
pub struct Usage {
    /// First ask the harnesses that can tell without spending quota
    #[arg(long)]
    refresh: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Usage {
    pub fn run(self, app: &App) -> Result<ExitCode> {
        let has_answer = !self.refresh || refresh(app)?;
        let cx = app.context();
        let usage = view::Usage::of(&app.store, &cx);
        terminal::print(&if self.json { terminal::json(&usage)? } else { usage.render(&cx) })?;
        Ok(if has_answer { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Asks about every account at once. Returns false if none answered.
fn refresh(app: &App) -> Result<bool> {
    let accounts = accounts(app);
    ensure!(!accounts.is_empty(), "No harness that can tell its usage is on PATH.");
    let ask = |session: &Session| {
        let (harness, launch) = (session.key().harness, &session.settings().launch);
        let answer = harness::adapter(harness).usage().map(|ask| ask(launch));
        let noted = answer?.and_then(|report| {
            app.transact(|tx| {
                tx.apply(Input::Usage { account: session.account(), quota: launch.quota(), report })
            })
        });
        let failure = |error: anyhow::Error| {
            error.context(format!(
                "{} ({}) did not tell its usage",
                harness.label(),
                launch.config_dir
            ))
        };
        noted.map_err(|error| terminal::complain(&failure(error))).ok()
    };
    Ok(thread::scope(|scope| {
        let questions: Vec<_> = accounts.iter().map(|it| scope.spawn(move || ask(it))).collect();
        questions.into_iter().filter_map(|it| it.join().ok()?).count() > 0
    }))
}

/// A session on each account that can be asked: those that are in use, and this shell's.
fn accounts(app: &App) -> Vec<Session> {
    let can_tell = |harness: &Harness| harness::adapter(*harness).usage().is_some();
    let of_this_shell = Harness::ALL
        .into_iter()
        .filter(|it| can_tell(it) && shell::has_program(*it))
        .map(|harness| {
            let settings = settings::from_shell(harness, app.store.root(), Source::Warmup);
            Session::new(SessionKey::warmup(harness, None), settings, None, jiff::Timestamp::now())
        });
    let in_use =
        lookup::peek(app, app.store.keys(Partition::Active).filter(|key| can_tell(&key.harness)));
    // Where both are on one account, the session's own way of starting the harness wins.
    let mut accounts: Vec<Session> = Vec::new();
    for session in of_this_shell.chain(in_use) {
        accounts.retain(|it| !it.shares_account_with(&session));
        accounts.push(session);
    }
    accounts
}
