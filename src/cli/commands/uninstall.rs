//! `uninstall`.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::{install, recovery};
use crate::app::App;
use crate::cli::view::findings::{self, Section};
use crate::cli::view::terminal;
use crate::cli::which::Found;
use crate::cli::{accounts, lookup, shell};
use crate::core::{Command, Harness, Input, JobAction, Target, messages};
use crate::harness::install::{Finding, Site};
use crate::{harness, os, store};

#[derive(clap::Args)]
pub struct Uninstall {
    /// [default: all, and our own state]
    #[arg(value_name = "HARNESS")]
    harnesses: Vec<Harness>,
    /// Cancel pending jobs without asking
    #[arg(long)]
    cancel_jobs: bool,
    /// Keep pending jobs, held, without asking
    #[arg(long, conflicts_with = "cancel_jobs")]
    keep_jobs: bool,
}

impl Uninstall {
    pub fn run(self, app: &App) -> Result<ExitCode> {
        let everything = self.harnesses.is_empty();
        let harnesses = if everything { Harness::ALL.to_vec() } else { self.harnesses.clone() };
        let kept_jobs = self.settle_jobs(app, &harnesses)?;
        let site = harness::site(&app.store, &app.binary);

        let mut sections = Vec::new();
        for account in harnesses.into_iter().flat_map(|it| accounts::of(app, it)) {
            let harness = account.harness;
            let removed = harness::adapter(harness).uninstall(&accounts::site(&site, &account));
            let finding = match removed.and_then(|was_there| {
                app.store.note_installation(&account, false).map(|()| was_there)
            }) {
                Ok(true) => Finding::ok("removed the plugin; restart any open session"),
                Ok(false) if !everything => Finding::ok("the plugin was not installed"),
                Err(error) if !everything || shell::has_program(harness) => Finding::problem(
                    format!("{error:#}"),
                    format!("{} uninstall {harness}", messages::SHELL),
                ),
                _ => continue,
            };
            sections.push(Section::new(&accounts::heading(&account), vec![finding]));
        }
        // A harness that still has the plugin needs its files.
        if everything && findings::is_healthy(&sections) {
            sections.push(Section::new("auto-continue", remove_ourselves(app, &site, kept_jobs)?));
        }
        terminal::tell(&findings::render(&sections));
        Ok(findings::exit_code(&sections))
    }

    /// Cancels or holds the pending jobs, and says whether any were kept. Without its hooks, nothing
    /// would tell a job that the user had come back, so none is left scheduled.
    fn settle_jobs(&self, app: &App, harnesses: &[Harness]) -> Result<bool> {
        let mut busy = lookup::busy_sessions(app);
        busy.retain(|it| harnesses.contains(&it.key().harness));
        let count = busy.iter().flat_map(|it| it.queue().pending()).count();
        let keep = count > 0 && (self.keep_jobs || !self.cancel_jobs && ask_to_keep(count)?);
        let action = if keep { JobAction::Hold } else { JobAction::Cancel };
        for session in &busy {
            app.transact(|tx| {
                let is_there = tx.load(session.key())?.is_some();
                tx.apply_to_loaded(Input::Act(action, Target::All, shell::caller()))?;
                (is_there && !keep)
                    .then(|| Found::known(session.key().clone()).command(tx, Command::Off))
                    .transpose()
            })?;
        }
        for session in busy.iter().filter(|_| !keep) {
            app.store.resumer(session.key()).claim(Some(Duration::from_secs(5)))?;
        }
        Ok(keep)
    }
}

fn ask_to_keep(count: usize) -> Result<bool> {
    let pending = if count == 1 {
        "1 job is pending".to_owned()
    } else {
        format!("{count} jobs are pending")
    };
    ensure!(
        io::stdin().is_terminal(),
        "{pending}, so nothing was removed. Add --cancel-jobs or --keep-jobs."
    );
    eprint!("{pending}. [c]ancel, [k]eep on hold, or [q]uit? ");
    match io::stdin().lines().next().transpose()?.unwrap_or_default().trim().to_lowercase().as_str()
    {
        "c" | "cancel" => Ok(false),
        "k" | "keep" => Ok(true),
        _ => bail!("Nothing was removed."),
    }
}

fn remove_ourselves(app: &App, site: &Site, kept_jobs: bool) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    if recovery::remove(app)? {
        findings.push(Finding::ok("removed the login item"));
    }
    if let (link, true) = install::short_name(site) {
        store::remove(&link)?;
        findings.push(Finding::ok(format!("removed {link}")));
    }
    store::remove_folder(&site.root)?;
    if kept_jobs {
        findings.push(Finding::note(
            "the jobs are held, and the state is kept",
            Some("auto-continue list"),
        ));
    } else if os::home().is_ok_and(|home| os::real_path(&home) == os::real_path(app.store.root())) {
        // Folders there with names like ours, such as `bin`, may be the user's.
        findings
            .push(Finding::note("the state is kept, since it is in your home folder itself", None));
    } else {
        app.store.remove_state()?;
        findings.push(Finding::ok("removed the plugin files, state and logs"));
    }
    if app.store.config_path().exists() {
        findings.push(Finding::note(
            format!("your settings are still in {}", app.store.config_path()),
            None,
        ));
    }
    findings.push(Finding::note(format!("the binary is still at {}", site.binary), None));
    Ok(findings)
}
