//! What is made true after every input, whichever it was.

use super::{daily, fallback, hand_off, history, holds, lateness, native, shared_limits};
use crate::core::{Context, Job, State};

pub fn settle(state: &mut State, cx: &Context) {
    daily::move_to_new_sessions(state, cx);
    state.sessions_mut().for_each(|session| lateness::follow_the_clock(session, cx));
    shared_limits::share(state, cx);
    for session in state.sessions_mut() {
        hand_off::lift_when_due(session, cx);
        fallback::return_when_due(session, cx);
        daily::come_round(session, cx);
        if session.queue().jobs().iter().any(Job::is_waiting) {
            let cx = &cx.within(session.settings());
            native::settle_stand_in(session, cx);
            history::expire_continuation(session, cx);
            holds::apply(session, cx);
            fallback::choose(session, cx);
            holds::apply(session, cx);
        }
        native::abort_if_unwanted(session, cx);
        history::advance_timeline(session, cx);
        history::forget_old_jobs(session, cx);
    }
}
