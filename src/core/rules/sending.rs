//! Claiming a job, and hearing how the send went.

use jiff::SignedDuration;

use super::{fallback, runs, stops, transfer, warmup};
use crate::core::continuation::{WARMUP_PROMPT, continuation_text};
use crate::core::{
    Context, ContinuationStatus, Delay, DelayCause, Delivery, Fallback, Hold, Job, JobId, JobKind,
    JobState, Run, SendRequest, Session, SessionKey, State, prompt_digest, seconds,
};

/// How long a harness may go on holding a session whose window has gone.
const LINGERS: SignedDuration = seconds(70);

pub fn claim(
    session: &mut Session,
    id: &JobId,
    headless: bool,
    cx: &Context,
) -> Option<SendRequest> {
    if let Some(Fallback::Model(model)) = session.queue().job(id)?.fallback().cloned() {
        fallback::switch_model(session, model);
    }
    let text = match session.queue().job(id)?.kind() {
        JobKind::Continuation | JobKind::NativeContinuation => {
            Some(continuation_text(session, cx.now))
        }
        JobKind::Warmup { .. } => Some(WARMUP_PROMPT.to_owned()),
        JobKind::Prompt { .. } | JobKind::Transfer { .. } => None,
    };
    session.job_mut(id)?.claim(text.as_deref().map(prompt_digest), !headless, cx.now);
    if let Some(it) = session.stop_mut().filter(|stop| stop.can_reopen()) {
        it.set_status(ContinuationStatus::Claimed);
    }
    session.queue_mut().give_way(false, cx.now);
    if headless {
        session.queue_mut().set_run(Some(Run { job: id.clone(), process: None }));
        session.edit_conversation(|it| it.allow_headless());
    }
    Some(SendRequest { job: id.clone(), text, headless })
}

pub fn take_delivery(state: &mut State, key: &SessionKey, delivery: Delivery, cx: &Context) {
    let Some(session) = state.session_mut(key) else { return };
    match delivery {
        Delivery::Surveyed { worktree, window } => surveyed(session, worktree, window, cx),
        Delivery::NotSent(id, why) => undelivered(state, key, &id, &why, false, cx),
        Delivery::Rejected(id, why) => undelivered(state, key, &id, &why, true, cx),
        Delivery::Launched(id, process) => runs::launched(session, id, process, cx),
        Delivery::SessionMade(made) => runs::adopt(state, key, made, cx),
        Delivery::Exited { ending, last_message, tail } => {
            runs::exited(state, key, ending, last_message, tail.map(|it| *it), cx);
        }
        Delivery::Withdrawn { job, succeeded } => {
            session.edit_job(&job, |it| it.note_withdrawal(succeeded))
        }
        Delivery::Measured { job, diffstat } => {
            session.edit_job(&job, |it| it.note_changes(diffstat))
        }
    }
}

/// Undoes the claim of a job that never left.
fn undelivered(
    state: &mut State,
    key: &SessionKey,
    id: &JobId,
    why: &str,
    for_good: bool,
    cx: &Context,
) {
    let Some(session) = state.session_mut(key) else { return };
    if session.queue_mut().set_run(None).is_none() {
        session.edit_job(id, Job::unpark);
    }
    // A transfer is not claimed until its brief is written. A session that closed meanwhile has put
    // its job on hold.
    let was_leaving = |job: &&Job| {
        job.is_sent()
            || job.hold() == Some(&Hold::NoReceipt)
            || job.is_scheduled() && job.fallback().is_some()
    };
    let Some(job) = session.queue().job(id).filter(was_leaving).cloned() else {
        return;
    };
    if job.fallback().is_some() {
        return fallback::undo(session, id, why, cx);
    }
    if !for_good {
        session.edit_job(id, Job::forgive_attempt);
    }
    if warmup::finish_if_warmup(session, id, &format!("not sent: {why}"), cx)
        || transfer::undo_if_fallback(state, key, id, why, cx)
    {
        return;
    }
    let Some(session) = state.session_mut(key) else { return };
    if for_good {
        return stops::give_up(session, id, JobState::Failed(why.to_owned()), cx);
    }
    session.edit_job(id, |job| job.put_on_hold(Hold::CannotSend(why.to_owned()), cx.now));
    let status = stops::open_status(session);
    if let Some(stop) = session.stop_mut().filter(|_| job.is_continuation()) {
        stop.set_status(status);
    }
}

fn surveyed(session: &mut Session, fingerprint: Option<String>, window: bool, cx: &Context) {
    session.edit_stop(|stop| stop.note_worktree(fingerprint, cx.now));
    let is_due = session.queue().continuation().is_some_and(|job| session.earliest(job) <= cx.now);
    let in_doubt = !window && is_due && session.is_open() && !session.may_go_headless();
    let doubt = Delay { until: cx.now + LINGERS, cause: DelayCause::NoWindow };
    let is_first_doubt =
        |job: &&mut Job| in_doubt && job.delay().is_none_or(|it| it.cause != doubt.cause);
    if let Some(job) = session.queue_mut().continuation_mut().filter(is_first_doubt) {
        job.set_delay(Some(doubt));
    }
}
