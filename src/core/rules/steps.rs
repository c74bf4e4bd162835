//! What a session's resumer does next.

use jiff::{SignedDuration, Timestamp};

use super::reconcile::{self, GRACE};
use super::schedule::{self, Wait, Waiting};
use super::{hand_off, lateness, presence, sending, settle, shared_limits, warmup};
use crate::core::{
    Activity, Context, Fallback, HandOff, Hold, Job, JobId, JobState, Reach, Session, SessionKey,
    SessionSnapshot, State, Step, Turn, TurnState, minutes, seconds,
};

const RECEIPT_WAIT: SignedDuration = seconds(60);

/// How often to check for a change that would not wake the resumer, and may take hours.
const SLOW_POLL: SignedDuration = seconds(30);

/// How often a job that waits for other sessions' jobs checks anyway, in case a wake-up was lost.
const LINE_POLL: SignedDuration = minutes(10);

pub fn next_step(
    state: &mut State,
    key: &SessionKey,
    snapshot: &SessionSnapshot,
    outer: &Context,
) -> Step {
    let Some(cx) = &state.session(key).map(|it| outer.within(it.settings())) else {
        return Step::Exit;
    };
    reconcile::reconcile(state, key, snapshot, cx);
    if let Some(session) = state.session_mut(key) {
        time_out(session, snapshot, cx);
        release_if_reachable(session, &snapshot.reach, cx);
    }
    settle::settle(state, outer);
    warmup::skip_if_needless(state, key, cx);
    if let Some(session) = state.session_mut(key) {
        lateness::delay_or_hold(session, cx);
    }
    settle::settle(state, outer);

    let Some(session) = state.session(key).filter(|it| it.needs_resumer()) else {
        return Step::Exit;
    };
    if let Some(chore) = chore(session) {
        return chore;
    }
    let question = shared_limits::next_question(state, session, cx.now);
    if question.is_some_and(|at| at <= cx.now) {
        let account = session.account();
        state.account_mut(account).note_asked(cx.now);
        return Step::AskUsage;
    }
    let waiting = match send(state, key, &snapshot.reach, cx) {
        Ok(step) => return step,
        Err(waiting) => waiting,
    };
    let Some(session) = state.session(key) else { return Step::Exit };
    let hold_lifts = session.stop().and_then(|stop| match stop.hand_off() {
        HandOff::Lifting(_, since) => Some(*since + hand_off::LIFTS_AFTER),
        _ => None,
    });
    let until = [waiting.as_ref().and_then(|it| it.until), question, hold_lifts]
        .into_iter()
        .flatten()
        .min();
    Step::Wait { until, poll: poll_interval(session, waiting.as_ref(), cx) }
}

/// Work that comes before any send.
fn chore(session: &Session) -> Option<Step> {
    let queue = session.queue();
    let find = |needs: &dyn Fn(&Job) -> bool| {
        queue.jobs().iter().find(|job| needs(job)).map(|job| job.id().clone())
    };
    let is_measurable =
        |job: &Job| job.needs_measuring() && session.cancelled_mid_turn() != Some(job.id());
    if queue.run().is_some_and(|run| queue.in_flight().is_none_or(|job| *job.id() != run.job)) {
        Some(Step::Terminate)
    } else if let Some(id) = find(&Job::needs_withdrawing) {
        Some(Step::Withdraw(id))
    } else if session.turn().and_then(Turn::unconfirmed_failure).is_some() {
        Some(Step::Wait { until: None, poll: Some(SignedDuration::from_millis(40)) })
    } else if let Some(id) = find(&is_measurable) {
        Some(Step::Measure(id))
    } else {
        session.stop().is_some_and(|stop| stop.worktree().is_none()).then_some(Step::Survey)
    }
}

/// The step that sends the next job, or else what that job waits for, if there is one.
fn send(
    state: &mut State,
    key: &SessionKey,
    reach: &Reach,
    cx: &Context,
) -> Result<Step, Option<Waiting>> {
    let session = state.session(key).ok_or(None)?;
    let job = session
        .queue()
        .head()
        .filter(|_| session.queue().in_flight().is_none())
        .ok_or(None)?
        .clone();
    // A harness with no way in may not tell us that its turn has ended, either.
    let overrides = job.is_forced() && *reach == Reach::Sealed && session.queue().run().is_none();
    let is_busy = *reach == Reach::Inside(Activity::Busy) && job.is_prompt() && !job.is_forced();
    let waiting = schedule::waiting(state, session, &job, cx)
        .or(is_busy.then_some(Waiting { why: Wait::Turn, until: None }))
        .filter(|_| !overrides);

    let session = state.session_mut(key).ok_or(None)?;
    if let Some(waiting) = waiting {
        session.queue_mut().give_way(waiting.why == Wait::Rank, cx.now);
        if let (Wait::QuietHours | Wait::Reserve | Wait::Reset, Some(until)) =
            (&waiting.why, waiting.until)
            && until > session.earliest(&job)
        {
            session.queue_mut().watch_until(until);
        }
        return Err(Some(waiting));
    }
    // A script's run exits when its turn ends, and would take a job in only to drop it.
    let script_ended =
        session.turn().and_then(Turn::ended).filter(|_| !session.settings().host.has_person());
    let closed_at =
        session.conversation().and_then(|it| it.closed_at()).or(script_ended.map(|(at, _)| at));
    let needs_survey = job.is_continuation()
        && session
            .stop()
            .and_then(|stop| stop.worktree())
            .is_some_and(|it| cx.elapsed(it.at, seconds(1)));
    let obstacle = match reach {
        _ if *reach != Reach::Closed && closed_at.is_some_and(|at| !cx.elapsed(at, GRACE)) => {
            return Ok(Step::Wait { until: None, poll: Some(SignedDuration::from_millis(200)) });
        }
        _ if needs_survey => return Ok(Step::Survey),
        _ if let Some(entry @ Fallback::Harness { .. }) = job.fallback() => {
            return Ok(Step::Transfer(job.id().clone(), entry.clone()));
        }
        Reach::Blocked(why) => why.clone(),
        Reach::Sealed if !overrides => {
            format!(
                "{} offers no way into an open session; it goes when that closes",
                key.harness.label()
            )
        }
        reach => {
            let headless = !matches!(reach, Reach::Inside(_));
            return sending::claim(session, job.id(), headless, cx).map(Step::Send).ok_or(None);
        }
    };
    session.edit_job(job.id(), |job| job.put_on_hold(Hold::NoWayIn(obstacle), cx.now));
    Err(None)
}

/// How soon to check for changes that would not wake the resumer. A job that only waits for a time
/// needs no poll.
fn poll_interval(
    session: &Session,
    waiting: Option<&Waiting>,
    cx: &Context,
) -> Option<SignedDuration> {
    let queue = session.queue();
    let of_turn =
        session.live_turn().filter(|turn| *turn.state() == TurnState::Finishing).map(|turn| {
            if cx.elapsed(turn.active_at(), seconds(3)) {
                seconds(2)
            } else {
                SignedDuration::from_millis(100)
            }
        });
    let of_jobs = queue.jobs().iter().filter_map(|job| match job.state() {
        JobState::Sent => Some(seconds(2)),
        JobState::Running { .. } if queue.run().is_some() => {
            Some(SLOW_POLL.min(cx.settings.silent_after))
        }
        JobState::Running { .. } => Some(GRACE),
        JobState::Cancelled(_) if job.needs_measuring() => Some(GRACE),
        JobState::Held(Hold::NoWayIn(_) | Hold::BrokenSettings(_))
            if !cx.elapsed(job.since(), minutes(5)) =>
        {
            Some(GRACE)
        }
        JobState::Held(Hold::NoWayIn(_) | Hold::BrokenSettings(_) | Hold::Editing(_)) => {
            Some(SLOW_POLL)
        }
        _ => None,
    });
    let of_wait = waiting.and_then(|waiting| match waiting.why {
        Wait::Turn if session.live_turn().is_none() => Some(seconds(2)),
        Wait::Turn => Some(SLOW_POLL),
        Wait::Slots | Wait::Worktree(_) => Some(LINE_POLL),
        _ => None,
    });
    of_jobs.chain(of_turn).chain(of_wait).min()
}

/// Holds a job that the harness has not taken up, or whose headless run has gone silent.
fn time_out(session: &mut Session, snapshot: &SessionSnapshot, cx: &Context) {
    let Some(job) = session.queue().in_flight() else { return };
    let hold = if let Some(active_at) = snapshot.run_active_at {
        // A harness that waits out a limit by itself does so in silence.
        let retry = session.stop().filter(|stop| stop.native().holds_turn());
        let heard: Timestamp =
            active_at.max(retry.map(|it| it.timing().ready_at).unwrap_or_default());
        (cx.now.duration_since(heard) >= cx.settings.silent_after).then_some(Hold::Silent)
    } else {
        (job.is_sent() && cx.elapsed(session.free_since(job, cx.now), RECEIPT_WAIT))
            .then_some(Hold::NoReceipt)
    };
    let id: JobId = job.id().clone();
    if let Some(hold) = hold {
        session.edit_job(&id, |job| job.put_on_hold(hold, cx.now));
        presence::drop_turn(session, cx);
    }
}

fn release_if_reachable(session: &mut Session, reach: &Reach, cx: &Context) {
    let is_blocked = |job: &Job| matches!(job.hold(), Some(Hold::NoWayIn(_)));
    if matches!(reach, Reach::Closed | Reach::Inside(_))
        && session.queue().jobs().iter().any(is_blocked)
    {
        let queue = session.queue_mut();
        queue
            .jobs_mut()
            .filter(|job| is_blocked(job))
            .for_each(|job| job.enter(JobState::Scheduled, cx.now));
        queue.watch_until(cx.now);
    }
}
