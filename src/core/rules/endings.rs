//! How a turn goes on and ends, and what that makes of the job it carried.

use super::{jobs, own_continuation, prompts, stops, warmup};
use crate::core::{
    Cancel, Context, Delay, DelayCause, Ending, Failure, FailureKind, Fate, Job, JobState, OwnWait,
    Report, Session, SessionKey, Turn, TurnId, Work, World,
};

/// The turn that an event belongs to, which begins now if we missed its prompt. `None` if a later
/// turn has overtaken it.
fn turn_of<'a>(session: &'a mut Session, id: TurnId, cx: &Context) -> Option<&'a mut Turn> {
    if id.as_ref().is_some_and(|id| session.past_turns.contains(id)) {
        return None;
    }
    let fits =
        |turn: &Turn| id.is_none() || turn.id == id || turn.id.is_none() && turn.ended.is_none();
    if !session.turn.as_ref().is_some_and(fits) {
        prompts::begin_turn(session, None, cx.now);
    }
    let turn = session.turn.as_mut()?;
    turn.id = id.or(turn.id.take());
    Some(turn)
}

/// The job that the latest turn is running.
fn running_job(session: &Session) -> Option<Job> {
    let job = session.job(session.turn.as_ref()?.job.as_ref()?)?;
    matches!(job.state, JobState::Running { .. }).then(|| job.clone())
}

pub fn progress(session: &mut Session, cx: &Context) {
    let has_job = running_job(session).is_some();
    if let Some(turn) = session.turn.as_mut().filter(|turn| turn.ended.is_none()) {
        turn.worked = true;
        turn.active_at = cx.now;
        // The harness's retry got through.
        if std::mem::take(&mut turn.stopped) {
            if !has_job {
                own_continuation::take_over(session, cx);
            }
            stops::lift(session, cx);
        }
    }
}

pub fn approval(session: &mut Session, pending: bool, cx: &Context) {
    for job in &mut session.jobs {
        if let JobState::Running { approval } = &mut job.state {
            *approval = pending.then(|| approval.unwrap_or(cx.now));
        }
    }
}

/// A hook has reported a failure. The transcript has the exact reset, and tells whether any work
/// was done, so the turn ends only when it has been read. A plain stop need not wait for that.
pub fn failing(session: &mut Session, id: TurnId, failure: Failure, ends_turn: bool, cx: &Context) {
    let Some(turn) = turn_of(session, id, cx) else { return };
    if turn.stopped {
        return;
    }
    turn.report = Some(Report { failure: failure.clone(), ends_turn });
    turn.active_at = cx.now;
    let is_plain = running_job(session).is_none() && !stops::meets_the_same_limit(session);
    if ends_turn && failure.kind == FailureKind::UsageLimit && is_plain {
        stops::record(session, &failure, None, cx).provisional = true;
        stops::follow(session, None, cx);
    }
}

pub fn retrying(session: &mut Session, failure: &Failure, cx: &Context) {
    if session.running_turn().is_none() {
        prompts::begin_turn(session, None, cx.now);
    }
    stops::record(session, failure, None, cx).own_wait = OwnWait::Retry;
    if running_job(session).is_none() {
        stops::follow(session, None, cx);
    }
}

impl World {
    /// Takes a hook's report at its word, when the transcript is silent or there is no time left.
    pub(super) fn accept_report(&mut self, key: &SessionKey, cx: &Context) {
        let report = self.sessions.get_mut(key).and_then(|it| it.turn.as_mut()?.report.take());
        if let Some(Report { failure, ends_turn: true }) = report {
            self.end_turn(key, None, Ending::Failed { failure, worked: false }, cx);
        }
    }

    pub(super) fn end_turn(&mut self, key: &SessionKey, id: TurnId, ending: Ending, cx: &Context) {
        let Some(session) = self.sessions.get_mut(key) else { return };
        let provisional = session.stop.as_ref().is_some_and(|stop| stop.provisional);
        let Some(turn) = turn_of(session, id, cx) else { return };
        // Another plugin's hook can keep a turn going after it has ended healthy.
        let is_news = match ending {
            Ending::Healthy => turn.stopped,
            Ending::Interrupted => false,
            Ending::Failed { .. } => !turn.stopped || provisional,
        };
        if turn.ended.is_some() && !is_news {
            return;
        }
        turn.report = None;
        turn.worked |= matches!(ending, Ending::Healthy | Ending::Failed { worked: true, .. });
        let (worked, stopped) = (turn.worked, turn.stopped);
        if ending == Ending::Healthy
            && session.live_stop().is_some_and(|it| it.own_wait == OwnWait::Retry)
        {
            progress(session, cx);
        }
        if let Some(turn) = &mut session.turn {
            (turn.ended, turn.active_at) = (Some(cx.now), cx.now);
        }

        let job = running_job(session);
        let waited_for = session.live_stop().map(|stop| stop.timing);
        match (&job, &ending) {
            (Some(job @ Job { work: Work::Warmup { .. }, .. }), _) => {
                warmup::conclude(session, &job.id, &ending, cx);
            }
            (_, Ending::Healthy) => healthy(session, job.as_ref(), cx),
            (_, Ending::Interrupted) => interrupted(session, job.as_ref(), stopped, cx),
            (_, Ending::Failed { failure, .. }) => {
                failed(session, job.as_ref(), failure, worked, cx)
            }
        }

        if job.is_some() && worked {
            let account = session.account();
            self.accounts.entry(account).or_default().worked_at = Some(cx.now);
        }
        if let (Ending::Failed { .. }, false) = (ending, worked) {
            self.lift_hand_off(key);
            if let Some(before) = waited_for.filter(|_| job.is_some()) {
                self.move_with(key, before);
            }
        }
    }
}

fn finish(session: &mut Session, job: Option<&Job>, cx: &Context) {
    if let Some(job) = job.and_then(|job| session.job_mut(&job.id)) {
        job.set(JobState::Done, cx.now);
    }
}

fn healthy(session: &mut Session, job: Option<&Job>, cx: &Context) {
    finish(session, job, cx);
    stops::lift(session, cx);
    if let Some(turn) = &mut session.turn {
        turn.stopped = false;
    }
}

fn interrupted(session: &mut Session, job: Option<&Job>, was_retrying: bool, cx: &Context) {
    if let Some(job) = job {
        jobs::give_up(session, &job.id, JobState::Cancelled(Cancel::Interrupted), cx);
    }
    if was_retrying || job.is_some() {
        stops::cancel_own_wait(session, cx);
    }
}

fn failed(session: &mut Session, job: Option<&Job>, failure: &Failure, worked: bool, cx: &Context) {
    if !worked && session.turn.as_mut().is_some_and(|turn| std::mem::take(&mut turn.counted)) {
        session.streak = session.streak.saturating_sub(1);
    }
    let worth_waiting = matches!(failure.kind, FailureKind::UsageLimit | FailureKind::Transient);
    match job {
        Some(job) if !worth_waiting => {
            jobs::give_up(session, &job.id, JobState::Failed(failure.message.clone()), cx);
            stops::decline(session, Cancel::NotALimit, cx);
        }
        None if !worth_waiting => stops::retract(session, cx),
        Some(job) if !worked => refused(session, job, failure, cx),
        _ => {
            finish(session, job, cx);
            stops::record(session, failure, None, cx);
            stops::follow(session, job, cx);
        }
    }
}

/// The provider turned the job away before any work, so the same job is tried again.
fn refused(session: &mut Session, job: &Job, failure: &Failure, cx: &Context) {
    let until = stops::record(session, failure, Some(job.attempts), cx).timing.ready_at;
    if job.attempts >= cx.settings.retries.get() {
        let reason = format!("refused {} times: {}", job.attempts, failure.message);
        jobs::give_up(session, &job.id, JobState::Failed(reason), cx);
        return stops::decline(session, Cancel::NotALimit, cx);
    }
    if let Some(job) = session.job_mut(&job.id) {
        job.set(JobState::Scheduled, cx.now);
        job.delay = Some(Delay { until, cause: DelayCause::Refused });
    }
    if job.is_continuation() && !job.follow_up && session.armed().is_none() {
        stops::decline(session, Cancel::Off, cx);
    } else if session.continuation().is_none() {
        // The prompt's next attempt is all that this stop gets.
        session.stop.iter_mut().for_each(|stop| stop.fate = Fate::Claimed);
    }
}
