//! What a session's resumer does next.

use jiff::{SignedDuration, Timestamp};

use super::sight::GRACE;
use super::{Order, Reach, RunSight, Sight, Wait, presence, sending, warmup};
use crate::core::{
    Context, Delay, DelayCause, Hold, Job, JobId, JobState, OwnWait, Session, SessionKey, Stop,
    World, hours, minutes, seconds,
};

const RECEIPT_WAIT: SignedDuration = seconds(60);
const LATE: SignedDuration = minutes(30);
const NOTICE: SignedDuration = minutes(5);

/// The longest wait between looks at the wall clock, which a sleep does not follow.
const LONGEST_WAIT: SignedDuration = seconds(30);

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Wait this long at most, or until the state changes.
    Wait(SignedDuration),
    /// Take a fingerprint of the worktree, and look for the window.
    Survey,
    /// The job is claimed. Send it once the claim is on disk.
    Send(Order),
    /// Take this job's copies back from the harness.
    Withdraw(JobId),
    /// End our headless run, whose job is no longer wanted.
    Terminate(u32),
    Exit,
}

impl World {
    pub fn next_step(&mut self, key: &SessionKey, sight: &Sight, cx: &Context) -> Step {
        self.look(key, sight, cx);
        let Some((session, within)) = self.enter(key, cx) else { return Step::Exit };
        time_out(session, sight, &within);
        reopen_way(session, &sight.reach, &within);
        self.settle(cx);
        self.skip_needless_warmup(key, &within);
        self.sessions.get_mut(key).into_iter().for_each(|it| judge_lateness(it, &within));
        self.settle(cx);
        let step = self.choose_step(key, sight, &within);
        self.settle(cx);
        match step {
            Step::Wait(_) if !self.sessions[key].needs_resumer() => Step::Exit,
            Step::Wait(span) => {
                Step::Wait(span.clamp(SignedDuration::from_millis(1), LONGEST_WAIT))
            }
            step => step,
        }
    }

    /// Whether the machine should be kept from idle sleep for this session.
    pub fn should_stay_awake(&self, key: &SessionKey, cx: &Context) -> bool {
        let soon = |session: &Session| {
            session.head().is_some_and(|it| session.due(it) <= cx.now + hours(8))
        };
        let busy = self.sessions.get(key).is_some_and(|it| it.in_flight().is_some() || soon(it));
        busy && cx.settings.keep_awake
    }

    fn choose_step(&mut self, key: &SessionKey, sight: &Sight, cx: &Context) -> Step {
        let session = &self.sessions[key];
        if let Some(step) = chore(session) {
            return step;
        }
        let Some(job) = session.head().filter(|_| session.in_flight().is_none()) else {
            return Step::Wait(poll_interval(session, cx));
        };
        // A harness with no way in may not tell us that its turn has ended, either.
        let overrides = job.forced && sight.reach == Reach::Sealed && session.run.is_none();
        let waiting = self.waiting(session, job, cx).filter(|_| !overrides);
        let id = job.id.clone();
        let needs_survey =
            job.is_continuation() && session.stop.as_ref().is_some_and(|it| is_stale(it, cx));
        let closing =
            sight.reach != Reach::Closed && session.closed.is_some_and(|at| !cx.elapsed(at, GRACE));
        let pause = poll_interval(session, cx);

        let Some(session) = self.sessions.get_mut(key) else { return Step::Exit };
        let Some(job) = session.job_mut(&id) else { return Step::Exit };
        if let Some(waiting) = waiting {
            job.yielding = (waiting.why == Wait::Rank).then(|| job.yielding.unwrap_or(cx.now));
            return Step::Wait(
                waiting.until.map_or(pause, |at| at.duration_since(cx.now).min(pause)),
            );
        }
        let obstacle = match &sight.reach {
            _ if closing => return Step::Wait(SignedDuration::from_millis(200)),
            _ if needs_survey => return Step::Survey,
            Reach::Blocked(why) => why.clone(),
            Reach::Sealed if !overrides => sealed(key),
            reach => {
                let headless = !matches!(reach, Reach::Inside { .. });
                return sending::claim(session, &id, headless, cx).map_or(Step::Exit, Step::Send);
            }
        };
        job.forced = false;
        job.set(JobState::Held(Hold::NoWayIn(obstacle)), cx.now);
        Step::Wait(GRACE)
    }
}

fn sealed(key: &SessionKey) -> String {
    format!("{} offers no way into an open session; it goes when that closes", key.harness.label())
}

/// Work that comes before any send.
fn chore(session: &Session) -> Option<Step> {
    let unwanted =
        session.run.as_ref().filter(|run| session.in_flight().is_none_or(|job| job.id != run.job));
    if let Some(process) = unwanted.and_then(|run| run.process) {
        Some(Step::Terminate(process))
    } else if let Some(job) = session.jobs.iter().find(|job| job.needs_withdrawing()) {
        Some(Step::Withdraw(job.id.clone()))
    } else if session.report().is_some() {
        Some(Step::Wait(SignedDuration::from_millis(40)))
    } else {
        session.stop.as_ref().is_some_and(Stop::needs_survey).then_some(Step::Survey)
    }
}

/// Whether to survey again before the continuation goes.
fn is_stale(stop: &Stop, cx: &Context) -> bool {
    stop.worktree.as_ref().is_some_and(|it| cx.elapsed(it.at, seconds(1)))
}

/// How soon to look again for what rings no bell.
fn poll_interval(session: &Session, cx: &Context) -> SignedDuration {
    let just_blocked =
        |job: &Job| matches!(job.hold(), Some(Hold::NoWayIn(_))) && !cx.elapsed(job.since, NOTICE);
    match session.in_flight() {
        Some(job) if job.state == JobState::Sent => seconds(2),
        Some(_) => GRACE,
        None if session.jobs.iter().any(just_blocked) => GRACE,
        None => LONGEST_WAIT,
    }
}

/// Holds a job that the harness has not taken up, or whose headless run has gone silent.
fn time_out(session: &mut Session, sight: &Sight, cx: &Context) {
    let Some(job) = session.in_flight() else { return };
    let hold = if let RunSight::Alive { last_output } = sight.run {
        let active_at = sight.record.as_ref().map(|record| record.active_at).unwrap_or_default();
        // A harness that waits out a limit by itself does so in silence.
        let retry = session.live_stop().filter(|stop| stop.own_wait == OwnWait::Retry);
        let heard = job
            .since
            .max(last_output)
            .max(active_at)
            .max(retry.map(|it| it.timing.ready_at).unwrap_or_default());
        (cx.now.duration_since(heard) >= cx.settings.silent_after).then_some(Hold::Silent)
    } else {
        let unheard = job.state == JobState::Sent
            && cx.elapsed(session.free_since(job, cx.now), RECEIPT_WAIT);
        unheard.then_some(Hold::NoReceipt)
    };
    let id = job.id.clone();
    if let (Some(hold), Some(job)) = (hold, session.job_mut(&id)) {
        job.set(JobState::Held(hold), cx.now);
        presence::drop_turn(session, cx);
    }
}

fn reopen_way(session: &mut Session, reach: &Reach, cx: &Context) {
    if matches!(reach, Reach::Closed | Reach::Inside { .. }) {
        let blocked =
            session.jobs.iter_mut().filter(|job| matches!(job.hold(), Some(Hold::NoWayIn(_))));
        blocked.for_each(|job| job.set(JobState::Scheduled, cx.now));
    }
}

/// How long a job has been due with nobody there to send it.
fn lateness(session: &Session, job: &Job, now: Timestamp) -> SignedDuration {
    now.duration_since(session.due(job).max(job.asked).max(session.watched_to))
}

pub fn is_late(session: &Session, job: &Job, cx: &Context) -> bool {
    !job.forced
        && lateness(session, job, cx.now) > LATE.min(cx.settings.stale_after.max(NOTICE * 2))
}

/// A late job finds a user who may have moved on. It gives notice first, or is held.
fn judge_lateness(session: &mut Session, cx: &Context) {
    while let Some(job) = session.head().filter(|job| is_late(session, job, cx)) {
        let (id, stale) =
            (job.id.clone(), lateness(session, job, cx.now) > cx.settings.stale_after);
        let Some(job) = session.job_mut(&id) else { return };
        if warmup::pass(job, "missed: nothing was running at that time", cx) {
            continue;
        }
        if stale {
            job.set(JobState::Held(Hold::Stale), cx.now);
        } else {
            job.delay = Some(Delay { until: cx.now + NOTICE, cause: DelayCause::Late });
        }
    }
    let is_watching = session.head().is_some_and(|job| session.due(job) <= cx.now);
    if is_watching && cx.elapsed(session.watched_to, NOTICE) {
        session.watched_to = cx.now;
    }
}
