//! Changing a queued prompt: its text, its time or its place.

use super::effect::{Effect, Reply};
use super::{daily, queueing};
use crate::core::{Caller, Context, Due, Edit, Hold, JobId, State, prompt_digest};

pub fn edit(
    state: &mut State,
    id: &JobId,
    edit: Edit,
    caller: Caller,
    cx: &Context,
) -> Result<Effect, String> {
    let (session, job) = state.find_job(id.as_str())?;
    let (key, cx) = (session.key().clone(), &cx.within(session.settings()));
    if !job.is_prompt() {
        return Err(format!(
            "{id} is a {}, and only a queued prompt can be edited.",
            <&str>::from(job.kind())
        ));
    } else if !job.is_waiting() {
        return Err(format!("Too late to edit {id}, which is {}.", job.stage()));
    }
    // The old copy is known by its text, and could no longer be blocked.
    if job.has_parked_copy() && matches!(edit, Edit::Open | Edit::Text(_)) {
        return Err(format!(
            "{} may still have a copy of {id}. Cancel the job, and queue the new text.",
            key.harness.label()
        ));
    }
    let mut effect = Effect::reply(Reply::Job(id.clone()), caller);
    match edit {
        Edit::Open if job.is_in_editor() => return Err(format!("{id} is open in another editor.")),
        Edit::Open => {
            let before = job.hold().filter(|hold| !hold.follows_from_state()).cloned();
            let hold = Hold::Editing(before.map(Box::new));
            state.known_mut(&key)?.edit_job(id, |job| job.put_on_hold(hold, cx.now));
        }
        Edit::Close if job.is_in_editor() => {
            let session = state.known_mut(&key)?;
            session.queue_mut().watch_until(cx.now);
            session.edit_job(id, |job| job.close_editor(cx.now));
        }
        Edit::Close => {}
        Edit::Text(text) => {
            queueing::check_prompt(&text, key.harness)?;
            let (preview, digest) = (queueing::preview(&text), prompt_digest(&text));
            state.known_mut(&key)?.edit_job(id, |job| job.rewrite(preview, digest));
            effect.text = Some((id.clone(), text));
        }
        Edit::Time(when) => {
            let due = queueing::due_of(state, session, &when, cx)?;
            let session = state.known_mut(&key)?;
            let repeat = daily::repeat(&when, due.time(), session, cx);
            session.edit_job(id, |job| {
                if matches!(due, Due::At(_)) {
                    job.set_repeat_time(repeat);
                }
                job.set_delay(None);
            });
            session.queue_mut().reschedule(id, due);
        }
        Edit::Move(side, prefix) => {
            let anchor = find_anchor(state, id, &prefix)?;
            state.known_mut(&key)?.queue_mut().move_beside(id, side, &anchor);
        }
    }
    Ok(effect)
}

/// The other prompt that job `id` is to be moved beside.
fn find_anchor(state: &State, id: &JobId, prefix: &str) -> Result<JobId, String> {
    let ((session, _), (other_session, other)) =
        (state.find_job(id.as_str())?, state.find_job(prefix)?);
    let other_id = other.id();
    if other_id == id {
        Err("A job cannot be moved beside itself.".to_owned())
    } else if other_session.key() != session.key() {
        Err(format!(
            "{other_id} is in another session's queue. To order the two, give one a time with --at."
        ))
    } else if other.is_continuation() {
        Err(format!(
            "{other_id} is the interrupted work, which goes first. Cancel it, or send a prompt with \"now\"."
        ))
    } else if !other.is_waiting() {
        Err(format!("{other_id} is no longer in the queue."))
    } else {
        Ok(other_id.clone())
    }
}
