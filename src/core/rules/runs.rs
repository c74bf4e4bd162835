//! Our own headless runs: their start, the session that one may make, and their end.

use super::{endings, presence, prompts, stops, timing, transfer, warmup};
use crate::core::{
    Context, Conversation, Delay, DelayCause, Ending, Hold, Job, JobId, JobState, Origin, Presence,
    Run, Session, SessionKey, State, TranscriptTail, seconds,
};

/// No prompt hook confirms a headless send, so its job counts as running once the process has started.
pub fn launched(session: &mut Session, id: JobId, process: u32, cx: &Context) {
    start(session, &id, cx);
    session.queue_mut().set_run(Some(Run { job: id, process: Some(process) }));
}

fn start(session: &mut Session, id: &JobId, cx: &Context) {
    if session.queue().job(id).is_some_and(Job::is_sent) {
        presence::drop_turn(session, cx);
        prompts::start_job(session, id, None, cx);
    }
}

/// The run has made its new session, so its queue moves there and gets a conversation.
pub fn adopt(state: &mut State, key: &SessionKey, made: SessionKey, cx: &Context) {
    let is_awaiting = |it: &Session| it.conversation().is_none() && !it.key().is_warmup();
    if !state.session(key).is_some_and(is_awaiting) || state.session(&made).is_some() {
        return;
    }
    let Some(awaiting) = state.remove(key) else { return };
    let mut conversation = Conversation::new(Presence::Headless(cx.now));
    if let Some(job) = awaiting.queue().in_flight() {
        conversation
            .begin_turn(None, Origin::Queue, job.since())
            .assign(Origin::Queue, Some(job.id().clone()));
        transfer::hand_over(state, job, &made, &mut conversation);
    }
    state.insert(awaiting.into_conversation(made, conversation));
}

pub fn exited(
    state: &mut State,
    key: &SessionKey,
    judged: Ending,
    last_message: Option<String>,
    tail: Option<TranscriptTail>,
    cx: &Context,
) {
    let Some(session) = state.session_mut(key) else { return };
    let Some(run) = session.queue_mut().set_run(None) else { return };
    let Some(job) = session.queue().job(&run.job).filter(|job| job.is_in_flight()).cloned() else {
        return presence::drop_turn(session, cx);
    };
    // The news of its launch may have been lost.
    start(session, &run.job, &cx.at(job.since()));
    // The transcript has the exact reset, and knows whether any work was done.
    let read_to = session.conversation().map(Conversation::read_to).unwrap_or_default();
    let known_to = session.last_stop().map_or(read_to, |stop| stop.at().max(read_to));
    let is_its_own = |tail: &TranscriptTail| {
        tail.active_at >= job.since() - seconds(1) && tail.active_at > known_to
    };
    let tail = tail.filter(is_its_own).unwrap_or_default();
    if let Some(message) = last_message.or(tail.last_message) {
        session.edit_job(&run.job, |job| job.note_message(&message));
    }
    let ending = match (judged, tail.ending) {
        (Ending::Failed { worked: judged, .. }, Some(Ending::Failed { failure, worked })) => {
            Ending::Failed { failure, worked: judged.filter(|it| *it).or(worked) }
        }
        // A wrap-up or a refused compaction exits as if all were well.
        (Ending::Healthy, Some(Ending::Failed { failure, worked })) if failure.is_limit() => {
            Ending::Failed { failure, worked }
        }
        (judged, _) => judged,
    };
    if session.conversation().is_none() {
        return conclude_without_conversation(state, key, &job, &ending, cx);
    }
    session.edit_conversation(|it| {
        it.note_tokens(tail.tokens);
        it.set_read_to(read_to.max(tail.active_at));
    });
    if let Some(turn) = session.turn_mut() {
        turn.advance(tail.progress, cx.now);
    }
    let account = session.account();
    if !tail.usage.is_empty() {
        state.account_mut(account).learn(&tail.usage, tail.active_at);
    }
    endings::end_turn(state, key, None, ending, cx);
}

/// The end of a warm-up, or of a run that never said which session it had made.
fn conclude_without_conversation(
    state: &mut State,
    key: &SessionKey,
    job: &Job,
    ending: &Ending,
    cx: &Context,
) {
    if let Ending::Failed { failure, worked: None | Some(false) } = ending
        && transfer::undo_if_fallback(state, key, job.id(), &failure.message, cx)
    {
        return;
    }
    let Some(session) = state.session_mut(key) else { return };
    match ending {
        _ if job.is_warmup() => warmup::conclude(session, job.id(), ending, cx),
        Ending::Failed { failure, worked: Some(false) }
            if failure.passes_with_time() && job.attempts() < cx.settings.retries.get() =>
        {
            let earlier = timing::Earlier {
                reset: None,
                attempts: Some(job.attempts()),
                blind_waits: job.attempts() as u8,
                streak: 0,
            };
            let delay = Delay {
                until: timing::after(failure, &earlier, cx).ready_at,
                cause: DelayCause::Refused,
            };
            session.edit_job(job.id(), |job| job.requeue(Some(delay), cx.now));
        }
        Ending::Failed { failure, .. } => {
            stops::give_up(session, job.id(), JobState::Failed(failure.message.clone()), cx)
        }
        Ending::Healthy | Ending::Interrupted => {
            session.edit_job(job.id(), |job| job.enter(JobState::Done, cx.now))
        }
    }
}

/// The run's process is gone, and nobody saw how it ended.
pub fn lose(state: &mut State, key: &SessionKey, tail: Option<&TranscriptTail>, cx: &Context) {
    let Some(session) = state.session_mut(key) else { return };
    let Some(run) = session.queue_mut().set_run(None) else { return };
    let sent = session.queue().job(&run.job).filter(|job| job.is_in_flight()).map(Job::since);
    let is_its_own = |tail: &&TranscriptTail| {
        tail.prompt.as_ref().zip(sent).is_some_and(|((at, ..), sent)| *at >= sent - seconds(1))
    };
    if let Some(ending) = tail.filter(is_its_own).and_then(|tail| tail.ending.clone()) {
        start(session, &run.job, cx);
        return endings::end_turn(state, key, None, ending, cx);
    }
    presence::drop_turn(session, cx);
    if sent.is_some()
        && !warmup::finish_if_warmup(session, &run.job, "its resumer died during the request", cx)
    {
        session.edit_job(&run.job, |job| job.put_on_hold(Hold::MaybeSent, cx.now));
    }
}
