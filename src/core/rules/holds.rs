//! What is true of a session after every change: the holds that follow from its state, its
//! timeline, and how much history it keeps.

use jiff::{SignedDuration, Timestamp};

use crate::core::{
    Cancel, Context, Fate, HandOff, Hold, Job, JobId, JobState, Phase, Session, Work, World, hours,
    minutes,
};

/// A hook reads the whole session, so only so many finished jobs stay in it.
const MOST_FINISHED: usize = 40;

/// How long finished jobs, their logs and idle sessions are kept.
pub const KEPT_FOR: SignedDuration = hours(14 * 24);

impl World {
    /// Brings every session's holds up to date. All inputs end with this.
    pub fn settle(&mut self, cx: &Context) {
        for session in self.sessions.values_mut() {
            if session.jobs.iter().any(Job::is_waiting) {
                drop_dead_continuation(session, cx);
                apply_holds(session, &cx.within(session));
            }
            advance_timeline(session, cx);
            forget_old_jobs(session, cx);
        }
    }
}

/// A stand-in exists only to be held, and nobody means to release a continuation after two weeks.
fn drop_dead_continuation(session: &mut Session, cx: &Context) {
    let handed_off =
        session.live_stop().is_some_and(|stop| matches!(stop.hand_off, HandOff::To { .. }));
    let has_use = handed_off && session.is_open();
    let Some(due) = session.continuation().map(|job| session.due(job)) else { return };
    let Some(job) = session.continuation_mut() else { return };
    if job.work == Work::StandIn && !has_use {
        job.set(JobState::Cancelled(Cancel::LeftToHarness), cx.now);
    } else if job.hold().is_some() && cx.now.duration_since(due.max(job.since)) > KEPT_FOR {
        job.set(JobState::Cancelled(Cancel::Expired), cx.now);
    }
}

fn apply_holds(session: &mut Session, cx: &Context) {
    // The held job that most lately came to stand in the way, and since when.
    let mut obstacle: Option<(&JobId, Timestamp)> = None;
    let mut changes = Vec::new();
    for job in session.queue() {
        let behind = obstacle.filter(|(_, since)| job.is_prompt() && *since >= job.asked);
        let hold = match job.hold() {
            Some(hold) if !follows_from_state(hold) => Some(hold.clone()),
            _ if job.forced => None,
            _ => guard(session, job, cx).or_else(|| behind.map(|(id, _)| Hold::Behind(id.clone()))),
        };
        let since = match &hold {
            // Queued prompts outlive the window, though the continuation does not.
            None | Some(Hold::Behind(_) | Hold::Vanished) => None,
            Some(Hold::NoWayIn(_)) => Some(Timestamp::MAX),
            Some(hold) => Some(if job.hold() == Some(hold) { job.since } else { cx.now }),
        };
        if since > obstacle.map(|(_, since)| since) {
            obstacle = since.map(|since| (&job.id, since));
        }
        if hold.as_ref() != job.hold() {
            changes.push((job.id.clone(), hold.map_or(JobState::Scheduled, JobState::Held)));
        }
    }
    for (id, state) in changes {
        session.job_mut(&id).into_iter().for_each(|job| job.set(state.clone(), cx.now));
    }
}

fn follows_from_state(hold: &Hold) -> bool {
    use Hold::*;
    matches!(
        hold,
        BrokenSettings(_) | HandOff | FarReset | LargeContext | Capped | Vanished | Behind(_)
    )
}

fn guard(session: &Session, job: &Job, cx: &Context) -> Option<Hold> {
    if let Some(problem) = &cx.broken {
        return Some(Hold::BrokenSettings(problem.clone()));
    }
    let stop = session.stop_before(job)?;
    let too_large = cx.settings.max_context_tokens.is_some_and(|most| session.tokens > Some(most));
    if matches!(stop.hand_off, HandOff::To { at, .. } if job.asked <= at) {
        Some(Hold::HandOff)
    } else if job.is_continuation() && stop.orphaned {
        Some(Hold::Vanished)
    } else if stop.is_far() && stop.affirmed.is_none() {
        Some(Hold::FarReset)
    } else if stop.fate == Fate::Capped && job.asked <= stop.at {
        Some(Hold::Capped)
    } else {
        (too_large && !job.any_size).then_some(Hold::LargeContext)
    }
}

fn advance_timeline(session: &mut Session, cx: &Context) {
    let limit = session.live_stop().filter(|stop| stop.is_limit());
    let waiting =
        session.jobs.iter().any(|job| matches!(job.state, JobState::Scheduled | JobState::Sent));
    let phase = match session.running_turn().filter(|turn| !turn.stopped) {
        Some(turn) if turn.job.is_some() || turn.counted => Some(Phase::Resumed),
        Some(_) => Some(Phase::Working),
        None if !waiting && session.pending().any(|job| job.hold().is_some()) => Some(Phase::Held),
        None => {
            let applies = limit.is_some_and(|stop| waiting || cx.now < stop.timing.lifts_at);
            applies.then_some(Phase::Limited)
        }
    };
    if phase == session.timeline.current() {
        return;
    }
    // With nothing to send, the limit ended at its reset, however much later we hear of it.
    let lapsed =
        session.timeline.current() == Some(Phase::Limited) && phase != Some(Phase::Resumed);
    let reset = session.stop.as_ref().map(|stop| stop.timing.lifts_at).filter(|_| lapsed);
    session.timeline.end(reset.map_or(cx.now, |reset| reset.min(cx.now)));
    if let Some(phase) = phase {
        session.timeline.begin(phase, cx.now);
    }
}

fn forget_old_jobs(session: &mut Session, cx: &Context) {
    let finished = session.jobs.iter().filter(|job| job.is_finished()).count();
    let mut excess = finished.saturating_sub(MOST_FINISHED);
    session.jobs.retain(|job| {
        // One that has only just ended is still to be logged, and perhaps waited for.
        let crowded_out = excess > 0 && cx.elapsed(job.since, minutes(1));
        let forget = job.is_finished()
            && (cx.elapsed(job.since, KEPT_FOR) || crowded_out && job.copies == 0);
        excess -= usize::from(forget && excess > 0);
        !forget
    });
}
