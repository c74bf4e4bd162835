//! `uninstall`.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Error, Result, bail, ensure};

use crate::app::App;
use crate::core::{Command, Harness, JobAction, SessionKey, Target, messages};
use crate::install::{self, Finding, Site};
use crate::view::{self, findings::Section};
use crate::{harness, store};

#[derive(clap::Args)]
pub struct Uninstall {
    /// claude, codex, opencode or cursor [default: all, and our own state]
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
        let site = Site::of(app);

        let mut sections = Vec::new();
        for harness in harnesses {
            let finding = match harness::adapter(harness).uninstall(&site) {
                Ok(true) => Finding::ok("removed the plugin; restart any open session"),
                Ok(false) if !everything => Finding::ok("the plugin was not installed"),
                Err(error) if !everything || install::find(harness).is_some() => Finding::problem(
                    format!("{error:#}"),
                    format!("{} uninstall {harness}", messages::SHELL),
                ),
                _ => continue,
            };
            sections.push(Section::new(harness.label(), vec![finding]));
        }
        // A harness that still has the plugin needs its files.
        if everything && view::findings::is_healthy(&sections) {
            sections.push(Section::new("auto-continue", remove_ourselves(app, &site, kept_jobs)?));
        }
        view::print(&view::findings::render(&sections))?;
        Ok(view::findings::exit_code(&sections))
    }

    /// Cancels or holds the pending jobs, and says whether any were kept. Without its hooks, nothing
    /// would tell a job that the user had come back, so none is left scheduled.
    fn settle_jobs(&self, app: &App, harnesses: &[Harness]) -> Result<bool> {
        let pending: Vec<(SessionKey, String)> = app.transact(|tx| {
            let pending = tx
                .world
                .jobs()
                .filter(|(it, job)| harnesses.contains(&it.key.harness) && !job.is_finished());
            Ok(pending.map(|(session, job)| (session.key.clone(), job.id.to_string())).collect())
        })?;
        let keep = !pending.is_empty()
            && (self.keep_jobs || !self.cancel_jobs && ask_to_keep(pending.len())?);
        app.transact(|tx| {
            for (key, id) in &pending {
                let action = if keep { JobAction::Hold } else { JobAction::Cancel };
                // One that has ended or begun meanwhile is refused, and needs nothing.
                let _ =
                    tx.world.act(action, &Target::Id(id.clone()), None, super::caller(), &tx.cx);
                if !keep {
                    tx.world
                        .obey(key, Command::Off, super::caller(), &tx.cx)
                        .map_err(Error::msg)?;
                }
            }
            Ok(())
        })?;
        for (key, _) in pending.iter().filter(|_| !keep) {
            app.store.resumer(key).claim(Duration::from_secs(5))?;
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
    if super::recovery::remove(app)? {
        findings.push(Finding::ok("removed the login item"));
    }
    if let (link, true) = super::install::short_name(site) {
        store::remove(&link)?;
        findings.push(Finding::ok(format!("removed {link}")));
    }
    store::remove_folder(&site.root)?;
    if kept_jobs {
        findings.push(Finding::note(
            "the jobs are held, and the state is kept",
            Some("auto-continue list"),
        ));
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
