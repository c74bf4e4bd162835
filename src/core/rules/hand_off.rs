//! When the user takes stopped work up in another session, the old one must stay asleep.

use super::jobs;
use crate::core::{
    Context, HandOff, OwnWait, Session, SessionKey, Stop, Work, World, messages, minutes,
};

impl World {
    /// The user has written in session `key`. Holds what waits in the sessions that it succeeds,
    /// and returns what to tell the user about that.
    pub(super) fn hand_off(&mut self, key: &SessionKey, cx: &Context) -> Option<String> {
        let successor = self.sessions.get(key)?;
        let succeeded = self.sessions.values().filter(|old| is_succeeded(old, successor, cx));
        let succeeded: Vec<_> = succeeded.map(|old| old.key.clone()).collect();
        for old in &succeeded {
            let old = self.sessions.get_mut(old)?;
            let stop = old.stop.as_mut()?;
            stop.hand_off = HandOff::To { successor: key.clone(), at: cx.now };
            let due = stop.timing.ready_at;
            if old.continuation().is_none() && guards_own_continuation(old, cx) {
                jobs::add(old, Work::StandIn, due, cx).follow_up = false;
            }
        }
        let held: Vec<_> = succeeded.iter().filter_map(|old| self.sessions.get(old)).collect();
        (!held.is_empty()).then(|| messages::handed_off(&held, key.harness))
    }

    /// The latest turn of session `key` was refused before any work, so no work has moved to it.
    pub(super) fn lift_hand_off(&mut self, key: &SessionKey) {
        let Some(began) = self.sessions.get(key).and_then(|it| Some(it.turn.as_ref()?.since))
        else {
            return;
        };
        for stop in self.sessions.values_mut().filter_map(|session| session.stop.as_mut()) {
            if matches!(&stop.hand_off, HandOff::To { successor, at } if successor == key && *at >= began)
            {
                stop.hand_off = HandOff::None;
            }
        }
    }
}

fn guards_own_continuation(session: &Session, cx: &Context) -> bool {
    cx.settings.guard_unarmed && session.harness_will_continue()
}

fn is_succeeded(old: &Session, new: &Session, cx: &Context) -> bool {
    let Some(stop) = old.live_stop().filter(|stop| stop.hand_off == HandOff::None) else {
        return false;
    };
    let waits = old.queue().iter().any(|job| old.stop_before(job).is_some());
    let is_resuming = old.in_flight().is_some() && stop.own_wait != OwnWait::Retry;
    old.key != new.key
        && old.setup.place == new.setup.place
        && (waits || guards_own_continuation(old, cx))
        && !is_resuming
        && (took_its_window(old, new, stop) || !is_neighbour(new, stop))
}

/// A session that was at work just before the stop has work of its own.
fn is_neighbour(session: &Session, stop: &Stop) -> bool {
    session.timeline.had_a_turn_between(stop.at - minutes(30), stop.at)
}

/// A conversation begun in the same window after the old one's last turn has replaced it.
fn took_its_window(old: &Session, new: &Session, stop: &Stop) -> bool {
    let last_turn = old.turn.as_ref().map_or(stop.at, |turn| turn.since);
    old.setup.process.is_some() && old.setup.process == new.setup.process && new.created > last_turn
}
