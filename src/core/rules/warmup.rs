//! Opening a usage window early with the smallest possible request.

use super::effect::{Effect, Reply};
use super::{daily, queueing};
use crate::core::{
    Caller, Cancel, Context, Due, Ending, Job, JobId, JobKind, JobState, RunSettings, Session,
    SessionKey, State, TypedTime, When, text,
};

/// The windows that a warm-up opens last five hours. A weekly one is nearly always open.
const SHORT_WINDOW_MINUTES: u32 = 12 * 60;

/// Schedules a warm-up in its account's queue, in place of one at the same time.
pub fn schedule(
    state: &mut State,
    key: SessionKey,
    settings: RunSettings,
    typed: TypedTime,
    daily: bool,
    caller: Caller,
    cx: &Context,
) -> Result<Effect, String> {
    let at = typed.moment;
    queueing::check_ahead(at, cx)?;
    let mut session =
        state.remove(&key).unwrap_or_else(|| Session::new(key, settings.clone(), None, cx.now));
    session.set_settings(settings);
    for job in
        session.queue_mut().jobs_mut().filter(|job| job.is_waiting() && job.due().time() == at.at)
    {
        job.enter(JobState::Cancelled(Cancel::User), cx.now);
    }
    let repeat = daily.then(|| daily::repeat(&When::At(typed), at.at, &session, cx));
    let id = session.unused_job_id(cx.now);
    let job = Job::new(id.clone(), JobKind::Warmup { last_result: None }, Due::At(at.at), cx.now);
    session.queue_mut().add(job.repeating(repeat));
    state.insert(session);
    Ok(Effect::reply(Reply::Job(id), caller))
}

pub fn skip_if_needless(state: &mut State, key: &SessionKey, cx: &Context) {
    let Some(session) = state.session(key).filter(|_| key.is_warmup()) else { return };
    let windows = state.account_of(session).into_iter().flat_map(|it| it.open_windows(cx.now));
    let Some(window) = windows.into_iter().find(|it| it.minutes <= SHORT_WINDOW_MINUTES) else {
        return;
    };
    let result = format!("skipped: a window was open until {}", text::time(window.resets_at, cx));
    let is_due = |job: &&Job| job.is_scheduled() && job.due().time() <= cx.now && !job.is_forced();
    let due: Vec<_> =
        session.queue().jobs().iter().filter(is_due).map(|job| job.id().clone()).collect();
    let Some(session) = state.session_mut(key) else { return };
    for id in due {
        finish_if_warmup(session, &id, &result, cx);
    }
}

/// A warm-up is never retried: it is of use at its time or not at all.
pub fn conclude(session: &mut Session, id: &JobId, ending: &Ending, cx: &Context) {
    let Ending::Failed { failure, .. } = ending else {
        finish_if_warmup(session, id, "opened a window", cx);
        return;
    };
    finish_if_warmup(session, id, &format!("refused: {}", failure.message), cx);
    if let Some(job) = session.job_mut(id).filter(|job| job.is_finished() && !failure.is_limit()) {
        job.enter(JobState::Failed(failure.message.clone()), cx.now);
    }
}

/// If job `id` is a warm-up, notes its result, ends it or moves it to the next day, and returns true.
pub fn finish_if_warmup(session: &mut Session, id: &JobId, result: &str, cx: &Context) -> bool {
    let Some(job) = session.job_mut(id).filter(|job| job.is_warmup()) else { return false };
    job.note_warmup_result(result);
    if job.repeat().is_some() {
        job.forgive_attempt();
        daily::skip_to_next(session, id, cx);
    } else {
        job.enter(JobState::Done, cx.now);
    }
    true
}
