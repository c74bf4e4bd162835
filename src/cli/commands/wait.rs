//! `wait`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use crate::app::{App, Owner};
use crate::cli::lookup;
use crate::cli::view::terminal;
use crate::cli::which::{self, Found, Which};
use crate::core::{JobId, Session, SessionKey, Trouble, messages, troubles, verdict};
use crate::transaction::Transaction;

/// Every change rings the bell. This is for a resumer or a window that has gone without a word.
const LOOK_AGAIN: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Wait {
    /// A job's id [default: all of the session's jobs]
    #[arg(value_name = "ID", conflicts_with = "session")]
    job: Option<String>,
    #[command(flatten)]
    which: Which,
}

impl Wait {
    pub fn run(self, app: &mut App) -> Result<ExitCode> {
        let began = Timestamp::now();
        let (mut key, job) = match &self.job {
            Some(prefix) => lookup::peek_job(app, prefix).map(|(key, id)| (key, Some(id)))?,
            None => self.session(app).map(|it| (it.key.clone(), it.key.awaited_job()))?,
        };
        let inbox = app.store.watcher(&std::process::id().to_string());
        let lease = app.transact(|_| inbox.claim(Some(Duration::ZERO)))?;
        let lease = lease.context("another wait has this process's id")?;
        let (done, text) = loop {
            app.owner = Owner::Session(key.clone());
            let ended = app.transact(|tx| {
                if let Some(id) = &job {
                    key = lookup::follow(tx, &key, id)?;
                    key =
                        made_by_daily_run(app, tx.session(&key)?, id, began).unwrap_or(key.clone());
                }
                ending(tx, &key, job.as_ref(), began)
            })?;
            match ended {
                Some(ended) => break ended,
                None => lease.bell.wait(None, Some(LOOK_AGAIN)),
            }
            app.reap();
        };
        inbox.clear();
        terminal::prose(&text);
        Ok(if done { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// The session that is named, or else the one here that has something to wait for.
    fn session(&self, app: &App) -> Result<Found> {
        if let Some(found) = self.which.named(app)? {
            return Ok(found);
        }
        let here = self.which.here(app)?;
        let is_busy = |it: &&Session| {
            it.queue().has_pending() || verdict(it, None, Timestamp::now()).done.is_none()
        };
        let busy: Vec<_> = here.iter().filter(is_busy).collect();
        // With nothing pending, what counts is how the latest session's work ended.
        which::only(if busy.is_empty() { here.first().into_iter().collect() } else { busy })
            .map(Found::known)
    }
}

/// The session in which a daily job has run since `began`, if the job has already left it again to
/// wait for its next new session.
fn made_by_daily_run(
    app: &App,
    queue: &Session,
    id: &JobId,
    began: Timestamp,
) -> Option<SessionKey> {
    queue.queue().job(id).filter(|job| job.repeat().is_some() && queue.key().is_awaiting())?;
    let has_the_run = |session: &Session| {
        session.queue().jobs().iter().any(|job| job.file_id() == id && job.since() >= began)
    };
    let here = app.store.sessions_at(&queue.settings().worktree.path);
    Some(lookup::peek(app, here).find(has_the_run)?.key().clone())
}

/// Once the wait is over: whether the work was done, and what to say.
fn ending(
    tx: &mut Transaction,
    key: &SessionKey,
    job: Option<&JobId>,
    began: Timestamp,
) -> Result<Option<(bool, String)>> {
    tx.reconcile(key)?;
    let session = &tx.session(key)?.clone();
    let (world, cx) = (tx.world(), &tx.cx.within(session.settings()));
    let verdict = verdict(session, job, began);
    let Some(done) = verdict.done else { return Ok(None) };

    let mut lines = vec![messages::session(session)];
    for job in verdict.jobs {
        lines.push(messages::job_line(world, session, job, messages::SHELL, cx));
        lines.extend(messages::outcome_line(job).map(|line| format!("  {line}")));
    }
    let of_the_session = troubles(session, Timestamp::MIN)
        .into_iter()
        .filter(|it| !done && !matches!(it, Trouble::Job(_)));
    lines.extend(of_the_session.map(|it| messages::trouble(world, session, &it, cx)));
    if lines.len() == 1 {
        lines.push(
            if done {
                "Nothing is pending."
            } else {
                "Nothing is pending, but its last turn did not finish."
            }
            .to_owned(),
        );
    }
    Ok(Some((done, lines.join("\n"))))
}
