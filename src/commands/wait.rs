//! `wait`.

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};

use super::which::{self, Which};
use crate::app::App;
use crate::core::{Fate, JobId, JobState, Session, SessionKey, messages};
use crate::view;

#[derive(clap::Args)]
pub struct Wait {
    /// A job's id [default: all of the session's jobs]
    #[arg(value_name = "ID", conflicts_with = "session")]
    job: Option<String>,
    #[command(flatten)]
    which: Which,
}

impl Wait {
    pub fn run(self, app: &App) -> Result<ExitCode> {
        let (key, job) = match &self.job {
            Some(prefix) => {
                app.transact(|tx| super::find_job(tx, prefix)).map(|(key, job)| (key, Some(job)))?
            }
            None => (self.session(app)?, None),
        };
        let post = app.store.watcher(&std::process::id().to_string());
        let lease = app
            .transact(|_| post.claim(Duration::ZERO))?
            .context("another wait has this process's id")?;
        let mut awaited: BTreeSet<JobId> = job.iter().cloned().collect();
        let (done, text) = loop {
            let ended = app.transact(|tx| {
                tx.load(&key)?.context("the session is not known, or its state is gone")?;
                let session = &tx.world.sessions[&key];
                if job.is_none() {
                    awaited.extend(current_jobs(session).cloned());
                }
                let jobs: Vec<_> =
                    session.jobs.iter().filter(|job| awaited.contains(&job.id)).collect();
                let moving = jobs.iter().any(|job| job.is_moving());
                let capped = job.is_none()
                    && session.live_stop().is_some_and(|stop| stop.fate == Fate::Capped);
                let lines = jobs.iter().map(|job| {
                    messages::job_line(&tx.world, session, job, messages::SHELL, &tx.cx)
                });
                let lines: Vec<_> = [messages::session(session)]
                    .into_iter()
                    .chain(lines)
                    .chain(capped.then(messages::capped))
                    .collect();
                let done = !capped && jobs.iter().all(|job| job.state == JobState::Done);
                let text = if lines.len() == 1 {
                    format!("{}\nNothing is pending.", lines[0])
                } else {
                    lines.join("\n")
                };
                Ok((!moving && session.report().is_none()).then_some((done, text)))
            })?;
            match ended {
                Some(ended) => break ended,
                None => lease
                    .bell
                    .wait(None, Some(Duration::from_secs(if awaited.is_empty() { 1 } else { 30 }))),
            }
        };
        post.clear();
        let _ = view::prose(&text);
        Ok(if done { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// The session that is named, or else the one here that has something to wait for.
    fn session(&self, app: &App) -> Result<SessionKey> {
        if let Some(found) = self.which.named(app)? {
            return Ok(found.key);
        }
        let here = self.which.here(app)?;
        let busy: Vec<_> = here
            .iter()
            .filter(|it| it.pending().next().is_some() || it.report().is_some())
            .collect();
        // With nothing pending, what counts is how the latest session's jobs ended.
        which::only(if busy.is_empty() { here.first().into_iter().collect() } else { busy })
    }
}

/// The jobs that are pending, and any that ended in or after the latest turn.
fn current_jobs(session: &Session) -> impl Iterator<Item = &JobId> {
    let has_pending = session.pending().next().is_some();
    let latest = session
        .jobs
        .iter()
        .filter(|job| job.is_finished() && !has_pending)
        .max_by_key(|job| job.since);
    let latest =
        latest.filter(|job| session.turn.as_ref().is_none_or(|turn| job.since > turn.since));
    session.pending().chain(latest).map(|job| &job.id)
}
