//! Sessions open and close, on purpose or not.

use super::{endings, hand_off, native, stops};
use crate::core::{
    Cancel, Context, ContinuationStatus, End, Ending, Hold, JobState, Leaving, Session, SessionKey,
    State, TurnState,
};

/// Some sign has shown that a harness holds the session.
pub fn open(session: &mut Session, by_user: bool, cx: &Context) {
    let was_closed = !session.is_open();
    session.edit_conversation(|it| it.open());
    if by_user
        && let Some(stop) =
            session.stop_mut().filter(|it| it.status() == ContinuationStatus::Orphaned)
    {
        stop.set_status(ContinuationStatus::Open);
    }
    // What kept a headless run from having the session's rights does not apply in its window.
    let barred = session
        .queue_mut()
        .jobs_mut()
        .filter(|job| matches!(job.hold(), Some(Hold::CannotSend(_))));
    barred.filter(|_| was_closed && by_user).for_each(|job| job.enter(JobState::Scheduled, cx.now));

    // Two processes on one conversation would fork it, so ours gives way. Its resumer ends it.
    let run = session.queue().run().map(|run| run.job.clone());
    if let Some(job) = run.and_then(|id| session.job_mut(&id)).filter(|job| job.is_in_flight()) {
        job.put_on_hold(Hold::Opened, cx.now);
        drop_turn(session, cx);
    }
}

pub fn close(state: &mut State, key: &SessionKey, leaving: Leaving, cx: &Context) {
    endings::accept_failure(state, key, cx);
    let live = state.session(key).and_then(Session::live_turn).cloned();
    match live {
        Some(turn) if *turn.state() == TurnState::Finishing => {
            endings::end_turn(state, key, None, Ending::Healthy, cx)
        }
        Some(_) => hand_off::turn_cut_short(state, key, cx),
        None => {}
    }
    let Some(session) = state.session_mut(key) else { return };
    session.edit_conversation(|it| it.close(cx.now));
    if session.queue().run().is_none() {
        abandon_sent_job(session, cx);
    }
    native::lost(session);
    let (status, has_continuation) =
        (stops::open_status(session), session.queue().continuation().is_some());
    if let Some(it) = session.stop_mut().filter(|stop| {
        (stop.is_open() || has_continuation) && status == ContinuationStatus::Orphaned
    }) {
        it.set_status(status);
    }
    if leaving == Leaving::Switch || leaving == Leaving::Exit && !session.may_go_headless() {
        stops::abandon(session, Cancel::Left, cx);
    }
}

/// Deals with the job that was inside the harness when it closed.
fn abandon_sent_job(session: &mut Session, cx: &Context) {
    drop_turn(session, cx);
    let Some(job) = session.queue_mut().in_flight_mut() else { return };
    if job.is_sent() {
        return job.put_on_hold(Hold::NoReceipt, cx.now);
    }
    let (id, state) =
        (job.id().clone(), JobState::Failed("the session closed during its turn".to_owned()));
    stops::give_up(session, &id, state, cx);
}

/// Ends a turn whose ending we will never hear.
pub fn drop_turn(session: &mut Session, cx: &Context) {
    let was_stopped = session.turn_is_stopped();
    let Some(turn) = session.turn_mut().filter(|turn| turn.is_live()) else { return };
    turn.end(if was_stopped { End::Stopped } else { End::Interrupted }, cx.now);
    let last_active = turn.active_at();
    native::turn_ended(session);
    if !was_stopped {
        session.timeline_mut().end(last_active);
    }
}
