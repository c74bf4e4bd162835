//! Finding jobs, and the sessions that have some pending.

use anyhow::{Error, Result};

use crate::app::App;
use crate::core::{JobId, Need, Session, SessionKey, World};
use crate::store::Partition;
use crate::transaction::Transaction;

/// How many sessions to offer when the start of an id fits several.
const MOST_MATCHES: usize = 20;

/// Loads the job whose id begins with `prefix`.
fn job(tx: &mut Transaction, prefix: &str) -> Result<(SessionKey, JobId)> {
    tx.meet(Need::Job(prefix.to_owned()))?;
    let (session, job) = tx.world().find_job(prefix).map_err(Error::msg)?;
    Ok((session.key().clone(), job.id().clone()))
}

/// The same without the lock, so that looking through weeks of history delays no hook.
pub fn peek_job(app: &App, prefix: &str) -> Result<(SessionKey, JobId)> {
    let (store, start) = (&app.store, prefix.trim().to_lowercase());
    let mut world = World::default();
    for mark in store.job_marks().filter(|it| it.id.as_str().starts_with(&start)) {
        store.peek(&mark.session)?.into_iter().for_each(|saved| world.load(saved.session));
    }
    // The index knows only the pending jobs.
    let fits =
        |it: &Session| it.queue().jobs().iter().any(|job| job.id().as_str().starts_with(&start));
    for partition in [Partition::Active, Partition::Idle] {
        if !world.sessions().any(fits) {
            let most = if JobId::if_ours(&start).is_some() { 1 } else { MOST_MATCHES };
            peek(app, store.keys(partition)).filter(fits).take(most).for_each(|it| world.load(it));
        }
    }
    // Without the lock, a job that is just moving to its new session can be seen in both places.
    if world.sessions().count() > 1 && world.sessions().any(|it| it.key().is_awaiting()) {
        return app.transact(|tx| job(tx, prefix));
    }
    let (session, job) = world.find_job(prefix).map_err(Error::msg)?;
    Ok((session.key().clone(), job.id().clone()))
}

/// Loads job `id`, which was last seen in session `key`, and returns the session that has it now.
/// A job for a new session moves when that session is made.
pub fn follow(tx: &mut Transaction, key: &SessionKey, id: &JobId) -> Result<SessionKey> {
    let has_it =
        |it: &Session| it.queue().jobs().iter().any(|job| job.id() == id || job.file_id() == id);
    if tx.load(key)?.is_some_and(has_it) { Ok(key.clone()) } else { Ok(job(tx, id.as_str())?.0) }
}

/// Those of the sessions that can be read, without the lock.
pub fn peek(
    app: &App,
    keys: impl IntoIterator<Item = SessionKey>,
) -> impl Iterator<Item = Session> {
    keys.into_iter().filter_map(|key| Some(app.store.peek(&key).ok()??.session))
}

/// The sessions with pending jobs, in an order in which they can be stopped one by one: stopping
/// one never frees a slot or a worktree for one that comes later.
pub fn busy_sessions(app: &App) -> Vec<Session> {
    let mut busy: Vec<_> = peek(app, app.store.keys(Partition::Active))
        .filter(|it| it.queue().has_pending())
        .collect();
    busy.sort_by_key(|it| {
        let due = it.queue().head().map(|job| job.due().time());
        (it.queue().in_flight().is_some(), it.conversation().is_some(), std::cmp::Reverse(due))
    });
    busy
}
