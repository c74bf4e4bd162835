//! `wait`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use crate::app::{App, Owner};
use crate::cli::view::terminal;
use crate::cli::which::Which;
use crate::cli::{awaited, lookup};
use crate::core::{
    self, Job, JobId, Session, SessionKey, Trouble, World, messages, troubles, verdict,
};
use crate::store::{self, Store};
use crate::transaction::Transaction;

/// Every change rings the bell. This is for a resumer or a window that has gone without a word.
const LOOK_AGAIN: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Wait {
    /// A job's id [default: all jobs of this directory's session and of its new sessions]
    #[arg(value_name = "ID", conflicts_with = "session")]
    job: Option<String>,
    #[command(flatten)]
    which: Which,
}

/// What a wait has found.
#[derive(Default)]
struct Findings {
    has_undone_work: bool,
    lines: Vec<String>,
    /// The jobs that the lines tell of.
    jobs: Vec<JobId>,
}

impl Wait {
    pub fn run(self, app: &mut App) -> Result<ExitCode> {
        let began = Timestamp::now();
        if let Some(prefix) = &self.job {
            let (key, id) = lookup::peek_job(app, prefix)?;
            return for_job(app, key, id, began);
        }
        let named = self.which.named(app)?.map(|it| it.key);
        let keys = match &named {
            Some(key) => vec![key.clone()],
            None => awaited::sessions(app, &self.which)?,
        };
        let mut findings = Findings::default();
        for key in &keys {
            findings.wait(app, key.clone(), key.awaited_job(), began)?;
        }
        let mut sessions: Vec<_> = lookup::peek(app, keys.clone()).collect();
        if named.is_none() {
            let is_other = |it: &Session| core::is_new_session(it) && !keys.contains(it.key());
            sessions.extend(awaited::recent(app, &self.which)?.into_iter().filter(is_other));
        }
        let (world, cx) = (World::default(), app.context());
        let told_at = |id: &JobId| store::modified(&app.store.told_path(id));
        for (session, job) in core::left_undone(&sessions, told_at, cx.now) {
            if !findings.jobs.contains(job.id()) {
                findings.has_undone_work = true;
                findings.lines.push(messages::session(session));
                findings.add(&world, session, job, &cx);
            }
        }
        Ok(findings.tell(&app.store))
    }
}

/// Waits for one job, which was last seen in session `key`.
pub fn for_job(app: &mut App, key: SessionKey, id: JobId, began: Timestamp) -> Result<ExitCode> {
    let mut findings = Findings::default();
    findings.wait(app, key, Some(id), began)?;
    Ok(findings.tell(&app.store))
}

impl Findings {
    /// Waits for a job, or else for the whole session.
    fn wait(
        &mut self,
        app: &mut App,
        mut key: SessionKey,
        job: Option<JobId>,
        began: Timestamp,
    ) -> Result<()> {
        let inbox = app.store.watcher(&std::process::id().to_string());
        let lease = app.transact(|_| inbox.claim(Some(Duration::ZERO)))?;
        let lease = lease.context("another wait has this process's id")?;
        loop {
            app.owner = Owner::Session(key.clone());
            let is_over = app.transact(|tx| {
                if let Some(id) = &job {
                    key = lookup::follow(tx, &key, id)?;
                    key =
                        made_by_daily_run(app, tx.session(&key)?, id, began).unwrap_or(key.clone());
                }
                self.look(tx, &key, job.as_ref(), began)
            })?;
            if is_over {
                inbox.clear();
                return Ok(());
            }
            lease.bell.wait(None, Some(LOOK_AGAIN));
            app.reap();
        }
    }

    /// Returns whether the wait is over, and then notes how the work ended.
    fn look(
        &mut self,
        tx: &mut Transaction,
        key: &SessionKey,
        job: Option<&JobId>,
        began: Timestamp,
    ) -> Result<bool> {
        tx.reconcile(key)?;
        let session = &tx.session(key)?.clone();
        let (world, cx) = (tx.world(), &tx.cx.within(session.settings()));
        let verdict = verdict(session, job, began);
        let Some(done) = verdict.done else { return Ok(false) };

        self.has_undone_work |= !done;
        self.lines.push(messages::session(session));
        let before = self.lines.len();
        verdict.jobs.into_iter().for_each(|job| self.add(world, session, job, cx));
        let of_the_session = troubles(session, Timestamp::MIN)
            .into_iter()
            .filter(|it| !done && !matches!(it, Trouble::Job(_)));
        self.lines.extend(of_the_session.map(|it| messages::trouble(world, session, &it, cx)));
        if self.lines.len() == before {
            let but = if done { "" } else { ", but its last turn did not finish" };
            self.lines.push(format!("Nothing is pending{but}."));
        }
        Ok(true)
    }

    fn add(&mut self, world: &World, session: &Session, job: &Job, cx: &core::Context) {
        self.lines.push(messages::job_line(world, session, job, messages::SHELL, cx));
        self.lines.extend(messages::outcome_line(job).map(|line| format!("  {line}")));
        self.jobs.push(job.id().clone());
    }

    fn tell(&self, store: &Store) -> ExitCode {
        terminal::prose(&self.lines.join("\n"));
        if !self.has_undone_work {
            return ExitCode::SUCCESS;
        }
        // A note that cannot be left only has the next wait tell of the job again.
        self.jobs.iter().for_each(|id| drop(store::touch(&store.told_path(id))));
        ExitCode::FAILURE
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
