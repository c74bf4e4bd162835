//! Prompts that repeat every day. The job keeps its id, and each run leaves a finished record.

use jiff::Timestamp;

use crate::core::{
    Cancel, Context, Due, Hold, Job, JobId, JobState, Repeat, RunSettings, Session, SessionKey,
    State, TypedTime, When, parse,
};

/// How a job repeats that was asked for `when`, and is first due at `first`, with any margin.
pub fn repeat(when: &When, first: Timestamp, session: &Session, cx: &Context) -> Repeat {
    let own = cx.zone_of(session.settings());
    // A time with no zone was typed by the reader's clock, which may not be the session's.
    let same_clock = own.to_offset(first) == cx.zone().to_offset(first);
    let (at, zone) = match when {
        When::At(TypedTime { moment, clock: Some(clock), zone })
            if zone.is_some() || same_clock =>
        {
            (clock.wrapping_add(first.duration_since(moment.at)), zone.clone())
        }
        _ => (own.to_datetime(first).time(), None),
    };
    Repeat { at, zone, new_session: false }
}

/// The job's first time of day after now, so that missed days are never made up.
fn next_time(session: &Session, job: &Job, cx: &Context) -> Option<Timestamp> {
    let repeat = job.repeat()?;
    let named = repeat.zone.as_deref().and_then(parse::zone);
    let zone = named.unwrap_or_else(|| cx.zone_of(session.settings()));
    let next = parse::next_occurrence(repeat.at, cx.now, &zone)?;
    // When the clocks go back they show the time twice, and only the first counts.
    match zone.to_timestamp(zone.to_datetime(next)).ok()? < next {
        true => parse::next_occurrence(repeat.at, next, &zone),
        false => Some(next),
    }
}

pub fn skip_to_next(session: &mut Session, id: &JobId, cx: &Context) {
    if let Some(next) = session.queue().job(id).and_then(|job| next_time(session, job, cx)) {
        session.edit_job(id, |job| job.requeue(None, cx.now));
        session.queue_mut().reschedule(id, Due::At(next));
    }
}

/// Schedules the next run of each daily prompt that has just had one. A run that went wrong holds it.
pub fn come_round(session: &mut Session, cx: &Context) {
    let has_run = |job: &&Job| {
        job.repeat().is_some()
            && job.is_prompt()
            && job.is_finished()
            && *job.state() != JobState::Cancelled(Cancel::User)
    };
    while let Some(job) = session.queue().jobs().iter().find(has_run) {
        let (id, went_well) =
            (job.id().clone(), matches!(job.state(), JobState::Done | JobState::CutShort));
        let Some(next) = next_time(session, job, cx) else { return };
        let record_id = session.unused_job_id(cx.now);
        session.queue_mut().come_round(&id, record_id.clone(), next, cx.now);
        if let Some(it) = session.turn_mut().filter(|turn| turn.job() == Some(&id)) {
            it.assign(it.origin(), Some(record_id.clone()));
        }
        if !went_well {
            session.edit_job(&id, |job| job.put_on_hold(Hold::AfterFailure(record_id), cx.now));
        }
    }
}

/// A daily job for new sessions leaves the last one that it made, once all is finished there.
pub fn move_to_new_sessions(state: &mut State, cx: &Context) {
    let leaving: Vec<_> = state
        .sessions()
        .filter_map(|session| Some((session.key().clone(), ready_to_leave(session)?)))
        .collect();
    for (key, id) in leaving {
        let Some(session) = state.session_mut(&key) else { continue };
        let Some(job) = session.queue_mut().remove(&id) else { continue };
        let settings =
            RunSettings { transcript: None, process: None, ..session.settings().clone() };
        let mut awaiting =
            Session::new(SessionKey::awaiting(key.harness, &id), settings, None, cx.now);
        awaiting.queue_mut().add(job);
        state.insert(awaiting);
    }
}

fn ready_to_leave(session: &Session) -> Option<JobId> {
    let queue = session.queue();
    let job = queue
        .jobs()
        .iter()
        .find(|job| job.repeat().is_some_and(|it| it.new_session) && job.is_scheduled())?;
    let has_run_here = queue.jobs().iter().any(|it| it.is_finished() && it.file_id() == job.id());
    let is_busy = queue.run().is_some()
        || queue
            .jobs()
            .iter()
            .any(|it| it.needs_measuring() || it.is_continuation() && !it.is_finished());

    (session.conversation().is_some() && has_run_here && !is_busy).then(|| job.id().clone())
}
