//! The holds that follow from a session's state, and so come and go with it.

use crate::core::{
    Context, ContinuationStatus, Exemption, Hold, Job, JobId, JobState, Session, Stop,
};

pub fn apply(session: &mut Session, cx: &Context) {
    // No job goes while the work before it is held.
    let mut obstacle: Option<&JobId> = None;
    let mut changes = Vec::new();
    for job in session.queue().waiting() {
        let behind = obstacle.filter(|_| !job.is_warmup()).map(|id| Hold::Behind(id.clone()));
        let hold = match job.hold() {
            Some(hold) if !hold.follows_from_state() => Some(hold.clone()),
            _ if job.is_forced() => None,
            _ => guard(session, job, cx).or(behind),
        };
        if hold.is_some() {
            obstacle.get_or_insert(job.id());
        }
        if hold.as_ref() != job.hold() {
            // Time spent behind such a hold is time that we chose to wait, and makes no job late.
            let was_deliberate = job.hold().is_some_and(|it| *it != Hold::Vanished);
            changes.push((job.id().clone(), hold, was_deliberate));
        }
    }
    for (id, hold, was_deliberate) in changes {
        if hold.is_none() && was_deliberate {
            session.queue_mut().watch_until(cx.now);
        }
        session.edit_job(&id, |job| {
            job.enter(hold.map_or(JobState::Scheduled, JobState::Held), cx.now)
        });
    }
}

fn guard(session: &Session, job: &Job, cx: &Context) -> Option<Hold> {
    if let Some(problem) = &cx.broken {
        return Some(Hold::BrokenSettings(problem.clone()));
    }
    if session.stop().is_some_and(Stop::is_capped) {
        return Some(Hold::Capped);
    } else if session.moved_to().is_some() {
        return Some(Hold::HandOff);
    }
    let stop = session.stop_before(job)?;
    let too_large =
        cx.settings.max_context_tokens.is_some_and(|most| session.tokens() > Some(most));
    if stop.is_handed_off() {
        Some(Hold::HandOff)
    } else if job.is_continuation() && stop.status() == ContinuationStatus::Orphaned {
        Some(Hold::Vanished)
    } else if stop.is_far() && stop.accepted_at().is_none() && job.fallback().is_none() {
        Some(Hold::FarReset)
    } else {
        (too_large && job.exemption() == Exemption::None).then_some(Hold::LargeContext)
    }
}
