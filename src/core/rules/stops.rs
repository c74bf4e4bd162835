//! Recording a stop, timing it, and giving it a continuation or taking that away.

use jiff::SignedDuration;

use super::jobs;
use crate::core::{
    CAP, Cancel, Cause, Context, Failure, FailureKind, Fate, HandOff, Job, JobState, Moment,
    OwnWait, Session, Stop, Timing, Turn, Work, hours, minutes, seconds,
};

/// Records the latest turn's stop, or corrects it if that turn already has one. `refusals` is the
/// number of attempts so far if the turn was a job that got no answer.
pub fn record<'a>(
    session: &'a mut Session,
    failure: &Failure,
    refusals: Option<u32>,
    cx: &Context,
) -> &'a mut Stop {
    let same_limit = meets_the_same_limit(session);
    let again =
        session.turn.as_mut().is_some_and(|turn| std::mem::replace(&mut turn.stopped, true))
            || same_limit;
    let previous = session.stop.take().filter(|stop| !stop.lifted);
    let known = previous.as_ref().and_then(Stop::reset);
    let reset = match (failure.reset, known) {
        (None, _) if again => known,
        (Some(new), Some(known)) if refusals.is_some() && is_same_clock_time(new, known) => {
            Some(known)
        }
        (new, _) => new,
    };
    let blind = failure.kind == FailureKind::UsageLimit && reset.is_none();
    let waits = session.blind_waits;
    session.blind_waits = if blind { waits.saturating_add(u8::from(!again)).max(1) } else { 0 };
    let timing = timing(session, failure, reset, refusals, cx);

    let prompts_itself = failure.kind == FailureKind::UsageLimit
        && session.key.harness.continues_by_itself()
        && session.is_open()
        && session.setup.attended;
    let fresh = Stop {
        at: failure.at,
        timing,
        fate: Fate::Open,
        lifted: false,
        own_wait: if prompts_itself { OwnWait::Prompt } else { OwnWait::None },
        hand_off: HandOff::None,
        // A wait that the user has accepted stays accepted, as long as it is the same wait.
        affirmed: previous
            .as_ref()
            .filter(|it| it.timing.cause.is_same_limit(timing.cause))
            .and_then(|it| it.affirmed),
        orphaned: !session.is_open() && !session.may_go_headless(),
        provisional: false,
        worktree: None,
    };
    let stop = match previous {
        Some(same) if same_limit => {
            let later = std::cmp::max_by_key(same.timing, timing, |timing| timing.ready_at);
            Stop { timing: later, own_wait: fresh.own_wait, ..same }
        }
        Some(same) if again => {
            let own_wait =
                if same.own_wait == OwnWait::Retry { OwnWait::None } else { same.own_wait };
            Stop { timing, own_wait, provisional: false, ..same }
        }
        // Nothing has happened since the stop that the job was waiting on.
        Some(Stop { hand_off, orphaned, worktree, .. }) if refusals.is_some() => {
            Stop { hand_off, orphaned, worktree, ..fresh }
        }
        _ => {
            cancel_continuation(session, Cancel::Replaced, cx);
            fresh
        }
    };
    if let Some(job) = session.continuation_mut() {
        job.due = stop.timing.ready_at;
    }
    session.stop.insert(stop)
}

/// A notice that the harness submits while the session is stopped is refused too. That is no new
/// stop, and undoes nothing that was decided about this one.
pub fn meets_the_same_limit(session: &Session) -> bool {
    let is_refused_aside =
        |turn: &Turn| turn.aside && turn.job.is_none() && !turn.worked && !turn.stopped;
    session.live_stop().is_some() && session.turn.as_ref().is_some_and(is_refused_aside)
}

/// A reset that is late still says "resets 3pm" after 3pm, which would read as tomorrow's.
fn is_same_clock_time(new: Moment, known: Moment) -> bool {
    !new.exact && (new.at.duration_since(known.at) - hours(24)).abs() <= minutes(1)
}

fn timing(
    session: &Session,
    failure: &Failure,
    reset: Option<Moment>,
    refusals: Option<u32>,
    cx: &Context,
) -> Timing {
    let limit = failure.kind == FailureKind::UsageLimit;
    let cause = if limit { Cause::Limit { reset } } else { Cause::Overload };
    let after = |wait| Timing { cause, lifts_at: failure.at + wait, ready_at: failure.at + wait };
    match reset.filter(|_| limit) {
        Some(reset) if refusals.is_none() || reset.at > failure.at => {
            Timing { cause, lifts_at: reset.at, ready_at: cx.settings.padded(reset) }
        }
        None if limit => {
            let wait =
                seconds(i64::from(cx.settings.blind_sec) << (session.blind_waits - 1).min(16));
            after(wait.min(hours(7 * 24)))
        }
        _ => after(back_off(refusals.unwrap_or(u32::from(session.streak) + 1))),
    }
}

fn back_off(attempts: u32) -> SignedDuration {
    minutes(match attempts {
        0 | 1 => 1,
        2 => 5,
        _ => 20,
    })
}

/// Schedules the stop's continuation, if the session is armed or its queue makes it so. `cut_short`
/// is the job whose turn it was.
pub fn follow(session: &mut Session, cut_short: Option<&Job>, cx: &Context) {
    let has_prompts_due = || session.prompts_after_stop().any(|job| job.delay.is_none());
    let wanted = session.armed().is_some()
        || cut_short.is_some_and(|job| job.follow_up)
        || has_prompts_due();
    let exists = session.continuation().is_some();
    let Some(stop) =
        session.stop.as_mut().filter(|stop| stop.fate == Fate::Open && wanted && !exists)
    else {
        return;
    };
    if session.streak >= CAP {
        stop.fate = Fate::Capped;
        return;
    }
    let due = stop.timing.ready_at;
    let part = cut_short.map_or(0, |job| job.part).max(session.streak).saturating_add(1);
    jobs::add(session, Work::Continuation, due, cx).part = part;
}

/// The user does not want this stop continued, by us or by the harness.
pub fn decline(session: &mut Session, why: Cancel, cx: &Context) {
    let cancelled = cancel_continuation(session, why, cx);
    if let Some(stop) = session.stop.as_mut().filter(|stop| cancelled || stop.fate == Fate::Open) {
        stop.fate = Fate::Declined;
    }
}

pub fn cancel_own_wait(session: &mut Session, cx: &Context) {
    decline(session, Cancel::WaitCancelled, cx);
    session.stop.iter_mut().for_each(|stop| stop.own_wait = OwnWait::None);
}

/// The conversation has gone on, so there is nothing left to continue.
pub fn move_on(session: &mut Session, why: Cancel, cx: &Context) {
    cancel_continuation(session, why, cx);
    if let Some(stop) = session.stop.as_mut().filter(|stop| stop.fate != Fate::Claimed) {
        stop.fate = Fate::MovedOn;
    }
}

/// The model has answered, so the limit no longer applies.
pub fn lift(session: &mut Session, cx: &Context) {
    // What the user declined stays declined, whatever the settings say of unarmed sessions.
    if session.stop.as_ref().is_some_and(|stop| stop.fate != Fate::Declined) {
        move_on(session, Cancel::MovedOn, cx);
    }
    if let Some(stop) = &mut session.stop {
        (stop.lifted, stop.provisional) = (true, false);
    }
    session.blind_waits = 0;
    session.jobs.iter_mut().for_each(|job| job.delay = None);
}

/// The transcript shows that what a hook made look like a limit was none.
pub fn retract(session: &mut Session, cx: &Context) {
    if session.stop.take_if(|stop| stop.provisional).is_some() {
        cancel_continuation(session, Cancel::NotALimit, cx);
    }
}

/// Cancels the continuation that has not reached the model, and says whether there was one.
fn cancel_continuation(session: &mut Session, why: Cancel, cx: &Context) -> bool {
    let unreceived = |job: &&mut Job| job.is_waiting() || job.state == JobState::Sent;
    let job = session.jobs.iter_mut().filter(|job| job.is_continuation()).find(unreceived);
    job.map(|job| job.set(JobState::Cancelled(why), cx.now)).is_some()
}
