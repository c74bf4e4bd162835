//! Which work a `wait` that names no job is about.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::lookup;
use super::which::{self, Which};
use crate::app::App;
use crate::core::{Job, JobState, Session, SessionKey, Trouble, troubles, verdict};
use crate::harness::worktree;
use crate::os;
use crate::store::{self, Partition, Store};

/// How far back a wait looks for work that was left undone. `report` looks as far.
const LATELY: SignedDuration = SignedDuration::from_hours(24);

/// The sessions here that have something to wait for: at most one of the user's, and all new ones.
/// With nothing pending, it is the one in which something happened last.
pub fn sessions(app: &App, which: &Which) -> Result<Vec<SessionKey>> {
    let mut here = which.here(app)?;
    let is_busy = |it: &&Session| {
        it.queue().has_pending() || verdict(it, None, Timestamp::now()).done.is_none()
    };
    let (new, own): (Vec<_>, Vec<_>) =
        here.iter().filter(is_busy).partition(|it| is_new_session(it));
    let own = (!own.is_empty()).then(|| which::only(own)).transpose()?;
    let busy: Vec<_> = own.into_iter().chain(new.iter().map(|it| it.key().clone())).collect();
    if !busy.is_empty() {
        return Ok(busy);
    }
    here.extend(recent(app, which)?);
    let last_event = |it: &&Session| {
        it.queue().jobs().iter().map(Job::since).max().max(it.turn().map(|turn| turn.since()))
    };
    Ok(vec![which::only(here.iter().rev().max_by_key(last_event).into_iter().collect())?])
}

/// Whether the session came into being for a job, as with `add --new`, and nobody has it open.
pub fn is_new_session(session: &Session) -> bool {
    let made_it = |job: &Job| !job.is_continuation() && job.asked() <= session.created();
    session.key().is_awaiting() || !session.is_open() && session.queue().jobs().iter().any(made_it)
}

/// The sessions of this worktree in which something has happened lately, even if they never started.
pub fn recent(app: &App, which: &Which) -> Result<Vec<Session>> {
    let (store, place) = (&app.store, worktree::of(&os::current_dir()?));
    let keys = store.keys(Partition::Active).chain(store.idle_since(Timestamp::now() - LATELY));
    let keys = keys.filter(|key| which.allows(key.harness) && !key.is_warmup());
    Ok(lookup::peek(app, keys).filter(|it| it.settings().worktree.is_same(&place)).collect())
}

/// The jobs that have lately failed or been cancelled, but for those that the user has put behind
/// them by asking for more work. That takes knowing of it: of a failure, from an earlier wait.
pub fn left_undone<'a>(
    store: &Store,
    sessions: &'a [Session],
    now: Timestamp,
) -> Vec<(&'a Session, &'a Job)> {
    let last_request = sessions.iter().filter_map(last_request).max().max(Some(now - LATELY));
    let mut undone = Vec::new();
    for session in sessions {
        let troubles = troubles(session, now - LATELY);
        let is_undone = |job: &&Job| match job.state() {
            JobState::Cancelled(_) => job.is_prompt() && Some(job.since()) >= last_request,
            JobState::Failed(_) => {
                let told = store::modified(&store.told_path(job.id()));
                troubles.iter().any(|it| matches!(it, Trouble::Job(it) if it.id() == job.id()))
                    && (told.is_none() || told >= last_request)
            }
            _ => false,
        };
        undone.extend(session.queue().jobs().iter().filter(is_undone).map(|job| (session, job)));
    }
    undone
}

/// When the user last queued a prompt for the session, or wrote in it.
fn last_request(session: &Session) -> Option<Timestamp> {
    let queued = session.queue().jobs().iter().filter(|job| job.is_prompt()).map(Job::asked).max();
    queued.max(session.turn().filter(|turn| turn.job().is_none()).map(|turn| turn.since()))
}
