//! One stop gets one continuation, whoever sends it. This decides on the harness's own.

use super::{Wait, prompts};
use crate::core::messages::{self, Blocked};
use crate::core::{
    Context, Fate, HandOff, JobState, OwnWait, Session, SessionKey, TurnId, Work, World,
};

impl World {
    pub(super) fn screen_own_continuation(
        &mut self,
        key: &SessionKey,
        cx: &Context,
    ) -> Option<String> {
        let blocked = self.judge_own_continuation(key, cx).err()?;
        conclude(self.sessions.get_mut(key)?, &None, Err(blocked), cx).err()
    }

    pub(super) fn judge_own_continuation(
        &self,
        key: &SessionKey,
        cx: &Context,
    ) -> Result<(), Blocked> {
        let Some(session) = self.sessions.get(key) else { return Ok(()) };
        let Some(stop) = &session.stop else { return Ok(()) };
        let guarded = session.armed().is_some() || cx.settings.guard_unarmed;
        match stop.fate {
            Fate::Claimed => return Err(Blocked::AlreadyContinued),
            Fate::Declined => return Err(Blocked::Declined),
            Fate::Capped => return Err(Blocked::Capped),
            Fate::MovedOn if guarded => return Err(Blocked::MovedOn),
            Fate::MovedOn | Fate::Open => {}
        }
        let Some(job) = session.continuation() else {
            let handed_off = matches!(stop.hand_off, HandOff::To { .. });
            return if handed_off && guarded { Err(Blocked::MovedOn) } else { Ok(()) };
        };
        // The harness keeps no margin, so ours is no reason to stop it.
        let in_margin = cx.now >= stop.timing.lifts_at && session.due(job) == stop.timing.ready_at;
        let at = Context {
            now: if in_margin { cx.now.max(session.due(job)) } else { cx.now },
            ..cx.clone()
        };
        let waits = self.waiting(session, job, &at).is_some_and(|it| it.why != Wait::Rank);
        if job.state != JobState::Scheduled || waits || super::steps::is_late(session, job, cx) {
            return Err(Blocked::Pending(job.id.clone()));
        }
        Ok(())
    }
}

/// Acts on the judgement. A continuation that passes takes the place of ours.
pub fn conclude(
    session: &mut Session,
    turn: &TurnId,
    judged: Result<(), Blocked>,
    cx: &Context,
) -> Result<(), String> {
    if let Some(stop) = &mut session.stop {
        stop.own_wait = OwnWait::None;
    }
    judged.map_err(|blocked| messages::blocked(session, &blocked, cx))?;
    prompts::begin_turn(session, turn.clone(), cx.now).prompted = true;
    take_over(session, cx);
    Ok(())
}

/// The running turn is the harness's continuation of the stop.
pub fn take_over(session: &mut Session, cx: &Context) {
    let tokens = session.tokens;
    match session.continuation_mut().filter(|job| job.work == Work::Continuation) {
        Some(job) => {
            job.attempts += 1;
            job.tokens = tokens;
            let id = job.id.clone();
            prompts::run_job(session, &id, cx);
        }
        None => prompts::count_continuation(session),
    }
}
