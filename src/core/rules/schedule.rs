//! Why a scheduled job is not going yet: its own session first, then its worktree and its account.

use std::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};

use super::shared_limits;
use crate::core::{
    Context, DelayCause, Fallback, Job, JobId, JobKind, Session, State, Turn, hours, seconds,
};

/// How long a free slot is left to a job that ranks higher, whose resumer may be stopped.
const PATIENCE: SignedDuration = seconds(10);

#[derive(Clone, Debug, PartialEq)]
pub struct Waiting {
    pub why: Wait,
    /// When that reason ends, if it ends by the clock.
    pub until: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Wait {
    Time,
    Reset,
    Delayed(DelayCause),
    Behind(JobId),
    /// A job for a new session waits for this job, which is in the same worktree.
    Worktree(JobId),
    Turn,
    QuietHours,
    Reserve,
    /// Another job has gone first, to see whether the limit has lifted.
    Probe,
    /// The account has `max_parallel` jobs running.
    Slots,
    /// A free slot is being left to an older job, or one with a higher priority.
    Rank,
}

fn wait(why: Wait, until: Option<Timestamp>) -> Option<Waiting> {
    Some(Waiting { why, until })
}

/// What keeps a scheduled job from going now.
pub fn waiting(state: &State, session: &Session, job: &Job, cx: &Context) -> Option<Waiting> {
    wait_of_its_own(state, session, job, cx).or_else(|| account_wait(state, session, job, cx))
}

/// Whether the session's next job waits for nothing but its turn among the account's.
pub fn is_in_line(state: &State, session: &Session, cx: &Context) -> bool {
    session.queue().head().is_some_and(|job| wait_of_its_own(state, session, job, cx).is_none())
}

fn wait_of_its_own(state: &State, session: &Session, job: &Job, cx: &Context) -> Option<Waiting> {
    let earliest = session.earliest(job);
    let is_first_request = session.conversation().is_none() && job.is_prompt() && !job.is_forced();
    let limit = is_first_request
        .then(|| shared_limits::limit_ahead(state, session, earliest.max(cx.now)))
        .flatten();
    let due = limit.map_or(earliest, |limit| limit.timing.ready_at);
    if let Some(put_off) = put_off(state, session, job, due.max(cx.now), cx) {
        return Some(put_off);
    }
    if due > cx.now {
        let why = match (job.delay(), session.stop()) {
            (Some(delay), _) if delay.until == due => Wait::Delayed(delay.cause),
            (_, Some(stop)) if stop.is_limit() && stop.timing().ready_at == due => Wait::Reset,
            _ if limit.is_some() => Wait::Reset,
            _ => Wait::Time,
        };
        return wait(why, Some(due));
    }
    let queue = session.queue();
    if let Some(ahead) = queue.in_flight().or(queue.head()).filter(|ahead| ahead.id() != job.id()) {
        wait(Wait::Behind(ahead.id().clone()), None)
    } else if session.live_turn().is_some() || queue.run().is_some() {
        wait(Wait::Turn, None)
    } else {
        let ahead = is_first_request.then(|| ahead_in_worktree(state, session, job)).flatten()?;
        wait(Wait::Worktree(ahead.id().clone()), None)
    }
}

/// The user's settings that keep a job from starting at `starts`.
pub fn put_off(
    state: &State,
    session: &Session,
    job: &Job,
    starts: Timestamp,
    cx: &Context,
) -> Option<Waiting> {
    if job.is_forced() {
        return None;
    }
    let quiet = cx
        .settings
        .quiet_hours
        .and_then(|it| it.end_after(starts, &cx.zone_of(session.settings())));
    if quiet.is_some() {
        return wait(Wait::QuietHours, quiet);
    }
    let reserve = cx
        .settings
        .reserve_percent
        .filter(|_| !matches!(job.fallback(), Some(Fallback::Harness { .. })))?;
    let windows = state.account_of(session)?.open_windows(starts);
    let low = windows.filter(|window| 100_u8.saturating_sub(window.used_percent) < reserve);
    wait(Wait::Reserve, Some(low.map(|window| window.resets_at).max()?))
}

/// A job of another session in the worktree that is running, is interrupted work, or was due first.
fn ahead_in_worktree<'a>(state: &'a State, session: &Session, job: &Job) -> Option<&'a Job> {
    let place = |job: &Job| (job.due().time(), job.asked(), job.id().clone());
    let others = state.sessions().filter(|it| {
        it.key() != session.key() && it.settings().worktree.is_same(&session.settings().worktree)
    });
    others.flat_map(|it| it.queue().jobs()).find(|other| {
        let goes_first = other.is_continuation() || place(other) < place(job);
        other.is_in_flight() || other.needs_measuring() || other.is_scheduled() && goes_first
    })
}

fn account_wait(state: &State, session: &Session, job: &Job, cx: &Context) -> Option<Waiting> {
    let takes_no_slot = matches!(job.fallback(), Some(Fallback::Harness { .. }));
    if job.is_forced() || takes_no_slot {
        return None;
    }
    let others =
        state.sessions().filter(|it| it.shares_account_with(session) && it.key() != session.key());
    let in_flight = others.clone().filter_map(|other| Some((other, other.queue().in_flight()?)));
    let taken = in_flight.clone().filter(|(_, job)| !job.needs_approval()).count();
    let mut free = (cx.settings.max_parallel.get() as usize).saturating_sub(taken);
    if free == 0 {
        return wait(Wait::Slots, None);
    }

    // Until something has got through, one job goes ahead to see whether the limit has lifted.
    let worked_at = state.account_of(session).and_then(|account| account.worked_at());
    let unproven =
        session.stop().filter(|it| it.is_limit() && worked_at < Some(it.timing().lifts_at));
    if let Some(stop) = unproven.filter(|_| job.fallback().is_none()) {
        let probes = in_flight.filter(|(other, job)| {
            job.since() >= stop.timing().lifts_at && stop.refusal().scope.covers(other.model())
        });
        match probes.map(|(other, job)| head_start_ends(other, job, cx)).min() {
            Some(until) if until > cx.now => return wait(Wait::Probe, Some(until)),
            Some(_) => {}
            None => free = 1,
        }
    }

    let own_rank = rank(state, session, job, cx.now);
    let ranks_higher = |other: &&Session| {
        other.queue().head().is_some_and(|it| rank(state, other, it, cx.now) < own_rank)
    };
    let ahead =
        others.filter(ranks_higher).filter(|other| is_in_line(state, other, cx)).take(free).count();
    let since = session.queue().gave_way_at().unwrap_or(cx.now);
    (ahead >= free && !cx.elapsed(since, PATIENCE))
        .then(|| Waiting { why: Wait::Rank, until: Some(since + PATIENCE) })
}

/// When a refusal of this job would have been heard. A headless harness must start up first.
fn head_start_ends(session: &Session, job: &Job, cx: &Context) -> Timestamp {
    if session.turn().and_then(Turn::unconfirmed_failure).is_some() {
        return cx.now + seconds(1);
    }
    job.since() + seconds(if job.is_sent() || session.queue().run().is_some() { 15 } else { 4 })
}

fn rank<'a>(
    state: &State,
    session: &Session,
    job: &'a Job,
    now: Timestamp,
) -> (bool, Rank, &'a JobId) {
    let is_urgent =
        job.is_forced() || matches!(job.kind(), JobKind::Transfer { automatic: true, .. });
    // A job for a new session has no stop of its own, but was not due while a limit lasted either.
    let earliest = session.earliest(job);
    let limit = session
        .conversation()
        .is_none()
        .then(|| shared_limits::limit_ahead(state, session, earliest))
        .flatten();
    let due = limit.map_or(earliest, |limit| limit.timing.ready_at);
    (!is_urgent, rank_of(session.priority(), job.asked(), due, now), job.id())
}

/// Lower goes first.
pub type Rank = (Reverse<i32>, Timestamp);

/// A job that has been due for an hour outranks every priority, so that none starves.
pub fn rank_of(priority: i32, asked: Timestamp, due: Timestamp, now: Timestamp) -> Rank {
    (Reverse(if now.duration_since(due) >= hours(1) { i32::MAX } else { priority }), asked)
}
