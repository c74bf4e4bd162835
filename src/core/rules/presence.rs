//! Sessions open and close, on purpose or not.

use super::{jobs, stops};
use crate::core::{Cancel, Context, Hold, JobState, Leaving, OwnWait, Session, SessionKey, World};

/// Some sign has shown that a harness holds the session.
pub fn open(session: &mut Session, by_user: bool, cx: &Context) {
    session.closed = None;
    session.headless = false;
    if let Some(stop) = session.stop.as_mut().filter(|_| by_user) {
        stop.orphaned = false;
    }
    // Two processes on one conversation would fork it, so ours gives way. Its resumer ends it.
    let run = session.run.as_ref().map(|run| run.job.clone());
    if let Some(job) = run.and_then(|id| session.job_mut(&id)).filter(|job| job.is_in_flight()) {
        job.set(JobState::Held(Hold::Opened), cx.now);
        drop_turn(session, cx);
    }
}

impl World {
    pub(super) fn close(&mut self, key: &SessionKey, leaving: Leaving, cx: &Context) {
        self.accept_report(key, cx);
        let Some(session) = self.sessions.get_mut(key) else { return };
        session.closed.get_or_insert(cx.now);
        if session.run.is_none() {
            abandon_flight(session, cx);
        }
        let headless = session.may_go_headless();
        if let Some(stop) = &mut session.stop {
            stop.own_wait = OwnWait::None;
            stop.orphaned |= !headless;
        }
        // The prompts that were to follow the continuation would run unseen on unfinished work.
        if let Some(id) =
            session.continuation().filter(|_| leaving == Leaving::Switch).map(|job| job.id.clone())
        {
            let following: Vec<_> =
                session.prompts_after_stop().map(|job| job.id.clone()).collect();
            for job in session.jobs.iter_mut().filter(|job| following.contains(&job.id)) {
                job.set(JobState::Held(Hold::AfterFailure(id.clone())), cx.now);
            }
        }
        if leaving == Leaving::Switch || leaving == Leaving::Exit && !headless {
            stops::decline(session, Cancel::Left, cx);
        }
    }
}

/// Deals with the job that was inside the harness when it closed.
fn abandon_flight(session: &mut Session, cx: &Context) {
    let was_retrying = session.running_turn().is_some_and(|turn| turn.stopped);
    drop_turn(session, cx);
    let Some(job) = session.jobs.iter_mut().find(|job| job.is_in_flight()) else { return };
    match job.state {
        JobState::Sent => job.set(JobState::Held(Hold::NoReceipt), cx.now),
        // Its prompt is in the conversation, and only the harness's retry was lost.
        _ if was_retrying => {
            job.set(JobState::Done, cx.now);
            let job = job.clone();
            stops::follow(session, Some(&job), cx);
        }
        _ => {
            let id = job.id.clone();
            let state = JobState::Failed("the session closed during its turn".to_owned());
            jobs::give_up(session, &id, state, cx);
        }
    }
}

/// Ends a turn whose ending we will never hear.
pub fn drop_turn(session: &mut Session, cx: &Context) {
    if let Some(turn) = session.turn.as_mut().filter(|turn| turn.ended.is_none()) {
        turn.ended = Some(cx.now);
        turn.report = None;
        if !turn.stopped {
            session.timeline.end(turn.active_at);
        }
    }
}
