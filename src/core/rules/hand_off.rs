//! When a person takes stopped work up in another session, the old one must stay asleep.

use jiff::{SignedDuration, Timestamp};

use super::effect::Notice;
use crate::core::{
    Ancestry, Context, Due, HandOff, Host, Job, JobKind, Origin, Progress, Session, SessionKey,
    State, Stop, Turn, minutes, seconds,
};

/// How long a hold outlasts a turn that only talked. Another hook may still send the model back to
/// work in that time.
pub const LIFTS_AFTER: SignedDuration = seconds(5);

/// How another session in the worktree stands to a stopped one.
enum Relation {
    /// It was at work just before the stop, so it has work of its own.
    Neighbour,
    /// It may be taking the work up. Its turn will show.
    Successor,
    /// It is a fork of the stopped session, or has taken its window.
    Replacement,
}

/// A person begins a turn in session `key`, at `at`. Holds the sessions that it succeeds.
pub fn person_writes(state: &mut State, key: &SessionKey, at: Timestamp, cx: &Context) -> Notice {
    let mut notice =
        Notice { here: key.clone(), held: Vec::new(), waiting: Vec::new(), moved_to: None };
    let Some(new) = state.session(key) else { return notice };
    let related =
        state.sessions().filter_map(|old| Some((old.key().clone(), relation(old, new, at)?)));
    for (old_key, relation) in related.collect::<Vec<_>>() {
        let Some(old) = state.session_mut(&old_key) else { continue };
        let will_resume = old.queue().head().is_some() || old.harness_will_continue();
        let Some(stop) = old.stop_mut() else { continue };
        let was_held = stop.is_handed_off();
        match relation {
            Relation::Neighbour => {
                notice.waiting.extend((will_resume && stop.tell_neighbour(key)).then_some(old_key));
                continue;
            }
            Relation::Successor => stop.set_hand_off(HandOff::Tentative(key.clone())),
            Relation::Replacement => stop.set_hand_off(HandOff::Taken(key.clone())),
        }
        show_native_continuation(old, cx);
        notice.held.extend((!was_held).then_some(old_key));
    }
    notice
}

/// Gives the harness's own continuation a job, by which the user can see and release it.
pub fn show_native_continuation(session: &mut Session, cx: &Context) {
    let Some(due) = session.stop().map(|stop| Due::At(stop.timing().ready_at)) else { return };
    if cx.settings.guard_unarmed
        && session.harness_will_continue()
        && session.queue().continuation().is_none()
    {
        let job = Job::new(session.unused_job_id(cx.now), JobKind::NativeContinuation, due, cx.now);
        session.queue_mut().add(job);
    }
}

/// Whether a turn in another session could still put this one on hold, or take it off.
pub fn is_undecided(session: &Session) -> bool {
    let has_work = |stop: &Stop| {
        stop.is_open()
            || stop.is_capped()
            || session.queue().waiting().iter().any(|job| session.stop_before(job).is_some())
    };
    let is_resuming = session.queue().in_flight().is_some();
    session.stop().is_some_and(|stop| {
        let is_final = matches!(
            stop.hand_off(),
            HandOff::Taken(_) | HandOff::Transferred(_) | HandOff::Released
        );
        !is_final && !is_resuming && has_work(stop)
    })
}

/// `written` is when the person wrote in `new`. A message from before the stop took nothing up.
fn relation(old: &Session, new: &Session, written: Timestamp) -> Option<Relation> {
    let stop = old.stop().filter(|_| old.key() != new.key() && is_undecided(old))?;
    if written < stop.at() || !old.settings().worktree.is_same(&new.settings().worktree) {
        return None;
    }
    let came_after = stop.hand_off().depends_on(new.key());
    if is_fork_of(new, old) || took_its_window(old, new, stop) {
        Some(Relation::Replacement)
    } else if !came_after && new.timeline().had_a_turn_between(stop.at() - minutes(30), stop.at()) {
        (!stop.is_handed_off()).then_some(Relation::Neighbour)
    } else {
        Some(Relation::Successor)
    }
}

/// A fork whose parent is not named is taken for one of any session that stopped before it was made.
fn is_fork_of(new: &Session, old: &Session) -> bool {
    let same_harness = new.key().harness == old.key().harness;
    match new.conversation().map(|it| it.ancestry()).filter(|_| same_harness) {
        Some(Ancestry::Fork(Some(parent))) => parent == old.key().id(),
        Some(Ancestry::Fork(None)) => new.turn().is_none_or(|turn| turn.origin() == Origin::Unseen),
        _ => false,
    }
}

/// A conversation begun in the same terminal after the old one's last turn has replaced it.
fn took_its_window(old: &Session, new: &Session, stop: &Stop) -> bool {
    let (old_settings, last_turn) =
        (old.settings(), old.turn().map_or(stop.at(), |turn| turn.since()));
    old_settings.host == Host::Terminal
        && old_settings.process.is_some()
        && old_settings.process == new.settings().process
        && new.created() > last_turn
}

/// A turn in session `key` has got this far. `finished` is set if the model has no more to say.
pub fn turn_showed(
    state: &mut State,
    key: &SessionKey,
    progress: Progress,
    finished: bool,
    cx: &Context,
) {
    if progress == Progress::Acted {
        return take_up(state, key, cx);
    }
    let waits_on_it = |stop: &&mut Stop| {
        finished && matches!(stop.hand_off(), HandOff::Tentative(it) if it == key)
    };
    for stop in state.sessions_mut().filter_map(Session::stop_mut).filter(waits_on_it) {
        stop.set_hand_off(match progress {
            Progress::Unanswered => HandOff::Lifted(key.clone()),
            _ => HandOff::Lifting(key.clone(), cx.now),
        });
    }
}

/// A limit or a close has cut the latest turn in session `key` short. If it is a person's and was
/// answered, it might have gone on to edit, so it keeps its holds.
pub fn turn_cut_short(state: &mut State, key: &SessionKey, cx: &Context) {
    let turn =
        state.session(key).and_then(Session::turn).filter(|it| it.origin() == Origin::Person);
    if let Some(was_answered) = turn.map(Turn::was_answered) {
        let shown = if was_answered { Progress::Acted } else { Progress::Unanswered };
        turn_showed(state, key, shown, true, cx);
    }
}

/// Session `key` has done real work, which holds all that it succeeds for good. A stop remembers
/// only the last session that was written in, so the relation is looked at afresh.
fn take_up(state: &mut State, key: &SessionKey, cx: &Context) {
    let Some((new, turn)) = state.session(key).and_then(|it| Some((it, it.turn()?))) else {
        return;
    };
    let is_succeeded = |old: &&Session| {
        old.stop().is_some_and(|stop| stop.hand_off().depends_on(key))
            || matches!(
                relation(old, new, turn.since()),
                Some(Relation::Successor | Relation::Replacement)
            )
    };
    let taken: Vec<_> = state.sessions().filter(is_succeeded).map(|it| it.key().clone()).collect();
    for old in state.sessions_mut().filter(|it| taken.contains(it.key())) {
        old.edit_stop(|stop| stop.set_hand_off(HandOff::Taken(key.clone())));
        show_native_continuation(old, cx);
    }
}

pub fn lift_when_due(session: &mut Session, cx: &Context) {
    if let Some(stop) = session.stop_mut()
        && let HandOff::Lifting(successor, since) = stop.hand_off()
        && cx.elapsed(*since, LIFTS_AFTER)
    {
        stop.set_hand_off(HandOff::Lifted(successor.clone()));
    }
}
