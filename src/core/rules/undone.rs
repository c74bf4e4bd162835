//! Which ended work still counts against a `wait` that names no job.

use jiff::{SignedDuration, Timestamp};

use super::attention::{Trouble, troubles};
use crate::core::{Job, JobId, JobState, Session, hours};

/// How far back a wait looks for work that was left undone. `report` looks as far.
pub const LATELY: SignedDuration = hours(24);

/// Whether the session came into being for a job, as with `add --new`, and nobody has it open.
pub fn is_new_session(session: &Session) -> bool {
    let made_it = |job: &Job| !job.is_continuation() && job.asked() <= session.created();
    session.key().is_awaiting() || !session.is_open() && session.queue().jobs().iter().any(made_it)
}

/// The jobs that have lately failed or been cancelled, but for those that the user has put behind
/// them by asking for more work. That takes knowing of it: of a failure, from an earlier wait.
pub fn left_undone(
    sessions: &[Session],
    told_at: impl Fn(&JobId) -> Option<Timestamp>,
    now: Timestamp,
) -> Vec<(&Session, &Job)> {
    let last_request = sessions.iter().filter_map(last_request).max().max(Some(now - LATELY));
    let mut undone = Vec::new();
    for session in sessions {
        let troubles = troubles(session, now - LATELY);
        let is_undone = |job: &&Job| match job.state() {
            JobState::Cancelled(_) => job.is_prompt() && Some(job.since()) >= last_request,
            JobState::Failed(_) => {
                let told = told_at(job.id());
                troubles.iter().any(|it| matches!(it, Trouble::Job(it) if it.id() == job.id()))
                    && (told.is_none() || told >= last_request)
            }
            _ => false,
        };
        undone.extend(session.queue().jobs().iter().filter(is_undone).map(|job| (session, job)));
    }
    undone
}

/// When the user last queued a prompt for the session, or wrote in it.
fn last_request(session: &Session) -> Option<Timestamp> {
    let queued = session.queue().jobs().iter().filter(|job| job.is_prompt()).map(Job::asked).max();
    queued.max(session.turn().filter(|turn| turn.job().is_none()).map(|turn| turn.since()))
}
