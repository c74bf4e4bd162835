//! Changing a queued prompt: its text, its time or its place.

use super::effect::{Effect, Reply};
use super::queueing;
use crate::core::{Caller, Context, Due, Edit, Hold, JobId, JobState, State, prompt_digest, text};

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
        return Err(format!(
            "Too late to edit {id}, which is {}.",
            if job.is_sent() { "being sent" } else { job.state().into() }
        ));
    }
    // The old copy is known by its text, and could no longer be blocked.
    if job.has_parked_copy() && matches!(edit, Edit::Open | Edit::Text(_)) {
        return Err(format!(
            "{} may still have a copy of {id}. Cancel the job, and queue the new text.",
            key.harness.label()
        ));
    }
    let hold = job.hold().cloned();
    let mut effect = Effect::reply(Reply::Job(id.clone()), caller);
    let due = match &edit {
        Edit::Time(when) => Some(queueing::due_of(state, session, *when, cx)?),
        _ => None,
    };
    let anchor = match &edit {
        Edit::Move(_, prefix) => Some(find_anchor(state, id, prefix)?),
        _ => None,
    };
    let session = state.session_mut(&key).ok_or("The session is not known.")?;
    match (edit, hold) {
        (Edit::Open, Some(Hold::Editing(_))) => {
            return Err(format!("{id} is open in another editor."));
        }
        (Edit::Open, before) => {
            let before = before.filter(|hold| !hold.follows_from_state()).map(Box::new);
            session.edit_job(id, |job| job.put_on_hold(Hold::Editing(before), cx.now));
        }
        (Edit::Close, Some(Hold::Editing(before))) => {
            session.queue_mut().watch_until(cx.now);
            session.edit_job(id, |job| {
                job.enter(before.map_or(JobState::Scheduled, |it| JobState::Held(*it)), cx.now)
            });
        }
        (Edit::Close, _) => {}
        (Edit::Text(text), _) => {
            queueing::check_prompt(&text, key.harness)?;
            session
                .edit_job(id, |job| job.rewrite(text::excerpt(&text, 200), prompt_digest(&text)));
            effect.text = Some((id.clone(), text));
        }
        (Edit::Time(_), _) => {
            let due = due.ok_or("No time was given.")?;
            let time_of_day = cx.zone_of(session.settings()).to_datetime(due.time()).time();
            session.edit_job(id, |job| {
                if matches!(due, Due::At(_)) {
                    job.set_repeat_time(time_of_day);
                }
                job.set_delay(None);
            });
            session.queue_mut().reschedule(id, due);
        }
        (Edit::Move(side, _), _) => {
            session.queue_mut().move_beside(id, side, &anchor.ok_or("No job was named.")?)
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
