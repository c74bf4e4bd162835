//! Which work a `wait` that names no job is about.

use anyhow::Result;
use jiff::Timestamp;

use super::lookup;
use super::which::{self, Which};
use crate::app::App;
use crate::core::{Job, LATELY, Session, SessionKey, is_new_session, verdict};
use crate::harness::worktree;
use crate::os;
use crate::store::Partition;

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

/// The sessions of this worktree in which something has happened lately, even if they never started.
pub fn recent(app: &App, which: &Which) -> Result<Vec<Session>> {
    let (store, place) = (&app.store, worktree::of(&os::current_dir()?));
    let keys = store.keys(Partition::Active).chain(store.idle_since(Timestamp::now() - LATELY));
    let keys = keys.filter(|key| which.allows(key.harness) && !key.is_warmup());
    Ok(lookup::peek(app, keys).filter(|it| it.settings().worktree.is_same(&place)).collect())
}
