//! A session's timeline, and how much of its past is kept.

use jiff::SignedDuration;

use super::stops;
use crate::core::{Cancel, Context, Phase, Session, hours, minutes};

/// A hook reads the whole session, so only so many finished jobs stay in it.
const MOST_FINISHED: usize = 40;

/// How long finished jobs, their logs and idle sessions are kept.
pub const KEPT_FOR: SignedDuration = hours(14 * 24);

/// Nobody means to release a continuation that has been held for two weeks.
pub fn expire_continuation(session: &mut Session, cx: &Context) {
    let held = session.queue().continuation().filter(|job| job.hold().is_some());
    if held
        .is_some_and(|job| cx.now.duration_since(session.earliest(job).max(job.since())) > KEPT_FOR)
    {
        stops::abandon(session, Cancel::Expired, cx);
    }
}

pub fn advance_timeline(session: &mut Session, cx: &Context) {
    let queue = session.queue();
    let waiting = queue.jobs().iter().any(|job| job.is_scheduled() || job.is_sent());
    let phase = match session.live_turn().filter(|_| !session.turn_is_stopped()) {
        Some(turn) if turn.job().is_some() || turn.counts_towards_cap() => Some(Phase::Resumed),
        Some(_) => Some(Phase::Working),
        None if !waiting && queue.pending().any(|job| job.hold().is_some()) => Some(Phase::Held),
        None => {
            let limit = session.stop().filter(|stop| stop.is_limit());
            limit.filter(|stop| waiting || cx.now < stop.timing().lifts_at).map(|_| Phase::Limited)
        }
    };
    let current = session.timeline().current();
    if phase == current {
        return;
    }
    // With nothing to send, the limit ended at its reset, however much later we hear of it.
    let lapsed = current == Some(Phase::Limited) && phase != Some(Phase::Resumed);
    let reset = session.last_stop().map(|stop| stop.timing().lifts_at).filter(|_| lapsed);
    session.timeline_mut().end(reset.map_or(cx.now, |reset| reset.min(cx.now)));
    if let Some(phase) = phase {
        session.timeline_mut().begin(phase, cx.now);
    }
}

pub fn forget_old_jobs(session: &mut Session, cx: &Context) {
    let finished = session.queue().jobs().iter().filter(|job| job.is_finished()).count();
    let mut excess = finished.saturating_sub(MOST_FINISHED);
    session.queue_mut().retain(|job| {
        // One that has only just ended is still to be logged, and perhaps waited for.
        let crowded_out =
            excess > 0 && cx.elapsed(job.since(), minutes(1)) && !job.has_parked_copy();
        let forget =
            job.is_finished() && (crowded_out || cx.now.duration_since(job.since()) >= KEPT_FOR);
        excess -= usize::from(forget && excess > 0);
        !forget
    });
}
