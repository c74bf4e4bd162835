//! Why a scheduled job is not going yet: its own session first, then its account.

use std::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};

use crate::core::{
    Cause, Context, DelayCause, Job, JobId, JobState, Session, SessionKey, Timing, World, hours,
    seconds,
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
    Turn,
    QuietHours,
    Reserve,
    Probe,
    Slots,
    Rank,
}

fn wait(why: Wait, until: Option<Timestamp>) -> Option<Waiting> {
    Some(Waiting { why, until })
}

impl World {
    /// What keeps a scheduled job from going now.
    pub fn waiting(&self, session: &Session, job: &Job, cx: &Context) -> Option<Waiting> {
        self.own_wait(session, job, cx).or_else(|| self.account_wait(session, job, cx))
    }

    fn own_wait(&self, session: &Session, job: &Job, cx: &Context) -> Option<Waiting> {
        let due = session.due(job);
        let starts = due.max(cx.now);
        if !job.forced {
            let quiet = cx.settings.quiet_hours.and_then(|it| it.end_after(starts, &(cx.zone)()));
            if quiet.is_some() {
                return wait(Wait::QuietHours, quiet);
            }
            if let Some(until) = self.reserve_ends(session, starts, cx) {
                return wait(Wait::Reserve, Some(until));
            }
        }
        if due > cx.now {
            let why = match (job.delay, session.live_stop()) {
                (Some(delay), _) if delay.until == due => Wait::Delayed(delay.cause),
                (_, Some(stop)) if stop.is_limit() && stop.timing.ready_at == due => Wait::Reset,
                _ => Wait::Time,
            };
            return wait(why, Some(due));
        }
        match session.in_flight().or(session.head()).filter(|ahead| ahead.id != job.id) {
            Some(ahead) => wait(Wait::Behind(ahead.id.clone()), None),
            None if session.running_turn().is_some() || session.run.is_some() => {
                wait(Wait::Turn, None)
            }
            None => None,
        }
    }

    /// The reset of the last window that will still be below the reserve at `starts`.
    fn reserve_ends(
        &self,
        session: &Session,
        starts: Timestamp,
        cx: &Context,
    ) -> Option<Timestamp> {
        let reserve = cx.settings.reserve_percent?;
        let windows = self.accounts.get(&session.account())?.open_windows(starts);
        let low = windows.filter(|window| 100_u8.saturating_sub(window.used_percent) < reserve);
        low.map(|window| window.resets_at).max()
    }

    fn account_wait(&self, session: &Session, job: &Job, cx: &Context) -> Option<Waiting> {
        if job.forced {
            return None;
        }
        let account = session.account();
        let others =
            || self.sessions.values().filter(|it| it.key != session.key && it.account() == account);
        let in_flight = || others().filter_map(|other| Some((other, other.in_flight()?)));
        let taken = in_flight().filter(|(_, job)| !job.needs_approval()).count();
        let mut free = (cx.settings.max_parallel.get() as usize).saturating_sub(taken);
        if free == 0 {
            return wait(Wait::Slots, None);
        }

        // Until something has got through, one job goes ahead to see whether the limit has lifted.
        let worked_at = self.accounts.get(&account).and_then(|account| account.worked_at);
        let unproven =
            session.live_stop().filter(|it| it.is_limit() && worked_at < Some(it.timing.lifts_at));
        if let Some(stop) = unproven {
            let probes = in_flight().filter(|(_, job)| job.since >= stop.timing.lifts_at);
            match probes.map(|(other, job)| head_start_ends(other, job, cx)).min() {
                Some(until) if until > cx.now => return wait(Wait::Probe, Some(until)),
                Some(_) => {}
                None => free = 1,
            }
        }

        let rivals = others().filter_map(|other| Some((other, other.head()?)));
        let ready = rivals.filter(|(other, job)| self.own_wait(other, job, cx).is_none());
        let ahead =
            ready.filter(|(other, rival)| rank(other, rival, cx) < rank(session, job, cx)).count();
        let since = job.yielding.unwrap_or(cx.now);
        (ahead >= free && !cx.elapsed(since, PATIENCE))
            .then(|| Waiting { why: Wait::Rank, until: Some(since + PATIENCE) })
    }

    /// Session `key` was refused after waiting out `before`. Those on the same limit move with it.
    pub(super) fn move_with(&mut self, key: &SessionKey, before: Timing) {
        let Some(refused) = self.sessions.get(key) else { return };
        let Some(after) = refused.live_stop().map(|stop| stop.timing) else { return };
        let account = refused.account();
        for other in self.sessions.values_mut().filter(|other| other.account() == account) {
            let Some(stop) = other.stop.as_mut().filter(|stop| !stop.lifted) else { continue };
            let moves = after.cause != Cause::Overload && stop.timing.ready_at < after.ready_at;
            if moves && stop.timing.cause.is_same_limit(before.cause) {
                stop.timing = after;
            }
        }
    }
}

/// When a refusal of this job would have been heard. A headless harness must start up first.
fn head_start_ends(session: &Session, job: &Job, cx: &Context) -> Timestamp {
    if session.report().is_some() {
        return cx.now + seconds(1);
    }
    job.since + seconds(if job.state == JobState::Sent || session.run.is_some() { 15 } else { 4 })
}

/// Lower goes first. A job that has been due for an hour outranks every priority, so none starves.
fn rank<'a>(session: &Session, job: &'a Job, cx: &Context) -> impl Ord + use<'a> {
    let overdue = cx.now.duration_since(session.due(job)) >= hours(1);
    let priority =
        if overdue { i32::MAX } else { session.armed().map_or(0, |armed| armed.priority) };
    (!job.forced, Reverse(priority), job.asked, &job.id)
}
