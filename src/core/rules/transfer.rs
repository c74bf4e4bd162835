//! Moving a session's work to a new session in another harness, so that only one of them works.

use super::effect::{Effect, Reply};
use super::{hand_off, stops};
use crate::core::{
    Ancestry, Armed, Arming, Caller, Cancel, Context, Conversation, Due, Fallback, HandOff,
    Harness, Hold, Job, JobId, JobKind, JobState, Origin, Session, SessionKey, State, Transfer,
    TransferRoute, prompt_digest,
};

pub fn begin(
    state: &mut State,
    transfer: Transfer,
    caller: Caller,
    cx: &Context,
) -> Result<Effect, String> {
    let Transfer { from, harness, route } = transfer;
    check(state, &from, harness)?;
    let old = state.known_mut(&from)?;
    let id = JobId::from_seed(&format!("transfer {from} {}", cx.now));
    let successor = SessionKey::awaiting(harness, &id);
    let automatic = matches!(route, TransferRoute::Headless { automatic: true, .. });
    if automatic && !still_falls_back(old, harness) {
        return Err("The fallback was called off while its brief was written.".to_owned());
    }

    if let Some(job) = old.queue_mut().continuation_mut() {
        job.set_fallback(None);
        // No guard holds a job that the user has forced, and the transfer is all that this one gets.
        if job.is_forced() {
            job.put_on_hold(Hold::HandOff, cx.now);
        }
    }
    old.edit_conversation(|it| it.move_to(successor.clone()));
    hand_off::show_native_continuation(old, cx);
    // A fallback may yet be refused, so its hand-off holds the queue only while it lasts.
    if !automatic {
        stops::hold_prompts(old, &Hold::Transferred, cx);
    }

    let TransferRoute::Headless { mut settings, brief, .. } = route else {
        return Ok(Effect::reply(Reply::Transferred { from, job: None }, caller));
    };
    let kept = old.settings().clone();
    (settings.title, settings.worktree, settings.variables) =
        (kept.title, kept.worktree, kept.variables);
    let kind = JobKind::Transfer { from: from.clone(), automatic };
    let mut new = Session::new(successor, *settings, None, cx.now);
    new.queue_mut().add(
        Job::new(id.clone(), kind, Due::Asap(cx.now), cx.now).with_text(prompt_digest(&brief)),
    );
    state.insert(new);
    let reply = Reply::Transferred { from, job: Some(id.clone()) };
    Ok(Effect { text: Some((id, brief)), ..Effect::reply(reply, caller) })
}

fn check(state: &State, from: &SessionKey, harness: Harness) -> Result<(), String> {
    let old = state.known(from)?;
    let is_working =
        old.live_turn().is_some() && !old.turn_is_stopped() || old.queue().in_flight().is_some();
    let successors = successors(state, from);
    let has_moved = state.jobs().find(|(session, job)| {
        let is_from_here =
            matches!(job.kind(), JobKind::Transfer { from: source, .. } if source == from);
        carries_the_work(job) && (is_from_here || successors.contains(session.key()))
    });
    if harness == from.harness {
        Err(format!("The session is in {} already.", harness.label()))
    } else if !harness.traits().starts_sessions {
        Err(format!("No way is known to start a session in {}.", harness.label()))
    } else if is_working {
        Err("The session is working. Interrupt its turn, or wait for it to end.".to_owned())
    } else if let Some((_, job)) = has_moved {
        Err(format!("Job {} is transferring this work already.", job.id()))
    } else {
        Ok(())
    }
}

/// The brief is written outside the lock, and the user may have had their say meanwhile.
fn still_falls_back(session: &Session, to: Harness) -> bool {
    let entry = session.queue().head().and_then(Job::fallback);
    matches!(entry, Some(Fallback::Harness { harness, .. }) if *harness == to)
}

/// The conversation with which a transfer's new session begins. It keeps the old one's arming, and
/// its count towards the cap.
pub fn hand_over(state: &mut State, job: &Job, made: &SessionKey, new: &mut Conversation) {
    let JobKind::Transfer { from, automatic } = job.kind() else { return };
    let mut through = vec![from.harness];
    if let Some(old) = state.session_mut(from) {
        if let Some(Ancestry::Transferred(earlier)) = old.conversation().map(Conversation::ancestry)
        {
            through.extend(earlier);
        }
        if let Some(armed) = old.armed() {
            new.set_arming(Arming::On(Armed { detached: true, ..armed.clone() }));
        }
        new.set_streak(old.streak().saturating_add((*automatic).into()));
        if old.moved_to().is_some() {
            old.edit_conversation(|it| it.move_to(made.clone()));
        }
    }
    new.set_ancestry(Ancestry::Transferred(through));
}

/// If job `id` is a fallback's transfer, gives the work back to the session that it came from, and
/// returns true.
pub fn undo_if_fallback(
    state: &mut State,
    key: &SessionKey,
    id: &JobId,
    why: &str,
    cx: &Context,
) -> bool {
    let Some(session) = state.session_mut(key) else { return false };
    let Some(JobKind::Transfer { from, automatic: true }) =
        session.queue().job(id).map(Job::kind).cloned()
    else {
        return false;
    };
    session.edit_job(id, |job| {
        job.requeue(None, cx.now);
        job.enter(JobState::Cancelled(Cancel::FallbackRefused), cx.now);
    });
    stops::disarm(session, Cancel::FallbackRefused, cx);
    if let Some(stop) = state.session_mut(&from).and_then(Session::stop_mut) {
        if stop.is_transferred() {
            stop.set_hand_off(HandOff::None);
        }
        stop.note_fallback(0, Some(format!("{} did not help: {why}", key.harness.label())));
    }
    true
}

/// The same for the running job, if the harness has begun to wait for a reset before doing any work.
pub fn undo_if_unanswered(state: &mut State, key: &SessionKey, why: &str, cx: &Context) {
    let unanswered = state.session(key).filter(|it| it.turn().is_some_and(|it| !it.was_answered()));
    if let Some(id) = unanswered.and_then(Session::running_job).map(|job| job.id().clone()) {
        undo_if_fallback(state, key, &id, why, cx);
    }
}

/// The work is going on in session `key` after all, so wherever it was moved to, it must stop.
pub fn take_back(state: &mut State, key: &SessionKey, cx: &Context) {
    let successors = successors(state, key);
    for successor in &successors {
        // Once a person has written there, that session is theirs.
        let is_ours = |it: &&mut Session| {
            it.conversation().is_none_or(|it| matches!(it.ancestry(), Ancestry::Transferred(_)))
        };
        let Some(session) = state.session_mut(successor).filter(is_ours) else { break };
        stops::disarm(session, Cancel::TakenBack, cx);
        for job in session.queue_mut().jobs_mut().filter(|job| carries_the_work(job)) {
            job.enter(JobState::Cancelled(Cancel::TakenBack), cx.now);
        }
        stops::hold_prompts(session, &Hold::Transferred, cx);
    }
    if let Some(session) = state.session_mut(key).filter(|_| !successors.is_empty()) {
        session.edit_conversation(Conversation::take_work_back);
    }
}

/// The model has answered in the latest turn of session `key`. If that is a person's, the work is going
/// on there, even before the reset.
pub fn take_back_if_person_answered(state: &mut State, key: &SessionKey, cx: &Context) {
    let turn = state.session(key).filter(|it| !it.turn_is_stopped()).and_then(Session::turn);
    if turn.is_some_and(|turn| turn.origin() == Origin::Person) {
        take_back(state, key, cx);
    }
}

fn carries_the_work(job: &Job) -> bool {
    !job.is_finished() && !job.is_prompt()
}

/// Each session that the work of session `key` has been moved on to, as far as they are loaded.
pub fn successors(state: &State, key: &SessionKey) -> Vec<SessionKey> {
    // A transfer always makes a new session, so the chain has an end.
    std::iter::successors(moved_to(state, key), |it| moved_to(state, it)).collect()
}

/// The session to which the work of session `key` was transferred.
pub fn moved_to(state: &State, key: &SessionKey) -> Option<SessionKey> {
    state.session(key)?.moved_to().cloned()
}
