//! The harness's own continuation. It goes ahead unless there is evidence that it should not, and
//! then takes the place of ours, so that one stop gets one continuation.

use jiff::SignedDuration;

use super::effect::{Block, NativeBlock};
use super::schedule::{self, Wait};
use super::{fallback, stops};
use crate::core::{
    Cancel, Context, ContinuationStatus, Failure, HandOff, Hold, Job, JobKind, JobState,
    NativeEvent, NativeWait, Origin, Session, SessionKey, Standing, State, TurnId, minutes,
};

/// A headless run that would wait longer for its retry is ended, and continued after the reset.
const LONGEST_HEADLESS_WAIT: SignedDuration = minutes(5);

/// Blocks the continuation that the harness is about to submit, if there is cause.
pub fn screen(state: &mut State, key: &SessionKey, cx: &Context) -> Option<Block> {
    let session = state.session(key)?;
    let evidence =
        evidence_against(session, cx).or_else(|| put_off_by_settings(state, session, cx))?;
    tell(state.session_mut(key)?, NativeEvent::PromptDropped);
    Some(Block::Native(key.clone(), evidence))
}

fn evidence_against(session: &Session, cx: &Context) -> Option<NativeBlock> {
    // Once the conversation is past a stop and that stop's wait is over, a continuation can only be
    // for a later stop that we missed.
    let stop = session
        .last_stop()
        .filter(|it| it.standing() != Standing::Over || it.native().is_pending())?;
    let guarded = session.armed().is_some() || cx.settings.guard_unarmed;
    let ours = session.queue().continuation();
    let held = ours.filter(|job| matches!(job.hold(), Some(Hold::User | Hold::LargeContext)));
    let deferred = |job: &Job| NativeBlock::Deferred(job.id().clone());
    let has_moved = match stop.hand_off() {
        HandOff::Tentative(_) | HandOff::Taken(_) => guarded,
        HandOff::Transferred(_) => true,
        _ => false,
    };
    match stop.status() {
        ContinuationStatus::Declined => Some(NativeBlock::Declined),
        ContinuationStatus::Capped => Some(NativeBlock::Capped),
        _ if has_moved => Some(ours.map_or(NativeBlock::MovedOn, deferred)),
        _ if held.is_some() => held.map(deferred),
        // If ours was sent and is waiting again, it did not get through.
        ContinuationStatus::Claimed => {
            ours.is_none_or(Job::is_scheduled).then_some(NativeBlock::AlreadyContinued)
        }
        ContinuationStatus::TakenUp => guarded.then_some(NativeBlock::MovedOn),
        ContinuationStatus::Open
        | ContinuationStatus::Orphaned
        | ContinuationStatus::Superseded => None,
        ContinuationStatus::Failed => {
            let did_some_work =
                session.turn().is_some_and(|it| it.job().is_some() && it.was_answered());
            did_some_work.then_some(NativeBlock::AlreadyContinued)
        }
    }
}

/// Quiet hours and a reserve are set by the user, so they apply to the harness's continuation too.
fn put_off_by_settings(state: &State, session: &Session, cx: &Context) -> Option<NativeBlock> {
    let job = session.queue().continuation().filter(|job| job.is_scheduled())?;
    let why = schedule::put_off(state, session, job, cx.now, cx)?.why;
    matches!(why, Wait::QuietHours | Wait::Reserve).then(|| NativeBlock::Deferred(job.id().clone()))
}

/// The harness's continuation has passed, and begins a turn.
pub fn begin(session: &mut Session, turn: TurnId, cx: &Context) {
    session.begin_turn(turn, Origin::Native, cx.now);
    take_over(session, cx);
}

/// Makes the running turn the stop's one continuation.
pub fn take_over(session: &mut Session, cx: &Context) {
    tell(session, NativeEvent::Gone);
    let (tokens, streak) = (session.tokens(), session.streak());
    let job = session.queue_mut().continuation_mut().and_then(|job| {
        if *job.kind() == JobKind::NativeContinuation {
            job.enter(JobState::Cancelled(Cancel::LeftToHarness), cx.now);
            return None;
        }
        job.set_fallback(None);
        job.claim(None, false, cx.now);
        job.start(tokens, cx.now);
        Some(job.id().clone())
    });
    if let Some(turn) = session.turn_mut() {
        turn.assign(Origin::Native, job);
    }
    session.edit_conversation(|it| it.set_streak(streak.saturating_add(1)));
    session.edit_stop(|stop| stop.set_status(ContinuationStatus::Claimed));
}

pub fn retry_announced(session: &mut Session, failure: &Failure, cx: &Context) {
    if session.live_turn().is_none() {
        session.begin_turn(None, Origin::Unseen, cx.now);
    }
    if session.native_wait() == NativeWait::Aborting && session.turn_is_stopped() {
        return;
    }
    if !session.turn_is_stopped() {
        stops::uncount_if_refused(session);
    }
    // A fallback model that is limited too is not worth waiting for.
    let is_refused = session.turn().is_some_and(|turn| !turn.was_answered());
    if let Some(job) = session.running_job().filter(|it| is_refused && it.fallback().is_some()) {
        let id = job.id().clone();
        fallback::undo(session, &id, &failure.message, cx);
        tell(session, NativeEvent::RetryAnnounced);
        return tell(session, NativeEvent::Unwanted);
    }

    // A headless run stays its job's until the process exits. In a window, the job's prompt is in
    // the conversation, and what is left is a continuation, whoever makes it.
    let in_window = session.queue().run().is_none();
    let job = session.running_job().filter(|_| in_window).cloned();
    if let Some(job) = &job {
        session.edit_job(job.id(), |it| it.enter(JobState::CutShort, cx.now));
    }
    stops::record(session, failure, None, cx);
    tell(session, NativeEvent::RetryAnnounced);
    if in_window {
        stops::schedule_continuation(session, job.as_ref(), cx);
    }
}

/// A retry needs no prompt, so it cannot be blocked when it comes. It has to be aborted before.
pub fn abort_if_unwanted(session: &mut Session, cx: &Context) {
    if session.native_wait() != NativeWait::WillRetry {
        return;
    }
    let ours_goes_first = |job: &Job| job.is_forced() || job.fallback().is_some();
    let (cx, is_headless) = (&cx.within(session.settings()), session.queue().run().is_some());
    // A run that waits takes a process and a slot, and hides its stop from the holds.
    let reset = session.stop().and_then(|stop| stop.timing().reset());
    let waits_long = reset.is_some_and(|it| it.at > cx.now + LONGEST_HEADLESS_WAIT);
    let is_unwanted = evidence_against(session, cx).is_some()
        || is_headless && (waits_long || fallback::is_worth_trying(session, cx))
        || session.queue().waiting().into_iter().any(ours_goes_first)
        || session.stop().is_some_and(|stop| {
            stop.standing() == Standing::LiftedEarly && session.expects_a_send()
        });
    if !is_unwanted {
        return;
    }
    tell(session, NativeEvent::Unwanted);
    if let Some(job) = session.running_job().filter(|_| is_headless).cloned() {
        session.edit_job(job.id(), |job| job.enter(JobState::CutShort, cx.now));
        stops::schedule_continuation(session, Some(&job), cx);
    }
}

/// A job that stands for the harness's continuation exists only to be held. When the hold lifts, the
/// work is left to the harness again, or falls to us if we have stopped the harness meanwhile.
pub fn settle_stand_in(session: &mut Session, cx: &Context) {
    let is_held = session.stop().is_some_and(|stop| stop.is_handed_off());
    let (is_open, native) = (session.is_open(), session.native_wait());
    let is_stand_in = |job: &&mut Job| *job.kind() == JobKind::NativeContinuation;
    let Some(job) = session.queue_mut().continuation_mut().filter(is_stand_in) else { return };
    if is_open && (is_held || job.hold() == Some(&Hold::User)) {
        return;
    }
    if job.is_forced() || is_open && native.was_stopped_by_us() {
        job.make_ours();
    } else {
        job.enter(JobState::Cancelled(Cancel::LeftToHarness), cx.now);
    }
}

pub fn cancelled_by_user(session: &mut Session, cx: &Context) {
    stops::abandon(session, Cancel::WaitCancelled, cx);
    lost(session);
}

pub fn lost(session: &mut Session) {
    tell(session, NativeEvent::Gone);
}

/// The harness continues within minutes of the reset. If a person writes later, its wait is over.
pub fn person_writes(session: &mut Session, cx: &Context) {
    if session.last_stop().is_some_and(|stop| cx.now > stop.timing().lifts_at + minutes(10)) {
        lost(session);
    }
}

pub fn turn_ended(session: &mut Session) {
    tell(session, NativeEvent::TurnEnded);
}

fn tell(session: &mut Session, event: NativeEvent) {
    if let Some(stop) = session.last_stop_mut() {
        stop.tell_native_wait(event);
    }
}
