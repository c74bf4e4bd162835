//! Recording a stop, and giving it a continuation or taking that away.

use super::timing::{self, Earlier};
use crate::core::continuation::can_go_on;
use crate::core::{
    AfterLimit, Arming, CAP, Cancel, Context, ContinuationStatus, DetourStage, Due, Failure, Hold,
    Host, Job, JobId, JobKind, JobState, NativeEvent, NativeWait, Origin, Refusal, Scope, Session,
    Site, Standing, Stop, Turn, minutes,
};

/// Records the latest turn's stop, or corrects it if that turn already has one. `attempts` is the
/// job's count so far, if the turn was a job that got no answer.
pub fn record(session: &mut Session, failure: &Failure, attempts: Option<u32>, cx: &Context) {
    let (same_turn, same_limit) = (session.turn_is_stopped(), meets_the_same_limit(session));
    let mut refusal = refusal_of(session, failure, attempts, same_turn || same_limit, cx);
    let number = session.turn().map_or(0, Turn::number);
    match session.stop_mut().filter(|_| same_turn || same_limit) {
        Some(stop) => {
            let known = stop.refusal();
            if same_limit
                && known.site != Site::Subagents
                && known.timing.ready_at > refusal.timing.ready_at
            {
                refusal = known.clone();
            }
            stop.correct(number, refusal);
        }
        None => replace(
            session,
            Stop::new(failure.at, number, refusal, open_status(session)),
            attempts,
            cx,
        ),
    }
    let window_waits = session.key().harness.traits().prompts_itself
        && session.is_open()
        && session.settings().host == Host::Terminal;
    if window_waits && failure.is_limit() && matches!(failure.site, Site::Request | Site::WrapUp) {
        session.edit_stop(|stop| stop.tell_native_wait(NativeEvent::Armed));
    }
}

/// A notice that the harness submits while the session is stopped is refused too. That is no new
/// stop, and it undoes nothing that was decided about this one.
pub fn meets_the_same_limit(session: &Session) -> bool {
    let is_refused_notice = |turn: &Turn| {
        turn.origin() == Origin::Notice && turn.job().is_none() && !turn.was_answered()
    };
    session.stop().is_some()
        && !session.turn_is_stopped()
        && session.turn().is_some_and(is_refused_notice)
}

fn refusal_of(
    session: &mut Session,
    failure: &Failure,
    attempts: Option<u32>,
    is_repeat: bool,
    cx: &Context,
) -> Refusal {
    let known = session.stop().and_then(|stop| stop.timing().reset());
    let failure =
        Failure { reset: failure.reset.or(known.filter(|_| is_repeat)), ..failure.clone() };
    let mut earlier = Earlier { reset: known, attempts, blind_waits: 0, streak: session.streak() };
    session.edit_conversation(|it| match failure.is_limit() && failure.reset.is_none() {
        true => earlier.blind_waits = it.count_blind_wait(!is_repeat),
        false => it.clear_blind_waits(),
    });
    let scope = match &failure.scope {
        // A subagent may have a model of its own.
        Scope::Unstated(None) if failure.site != Site::Subagents => {
            Scope::Unstated(session.model().map(str::to_lowercase))
        }
        stated => stated.clone(),
    };
    let refusal =
        Refusal { site: failure.site, scope, timing: timing::after(&failure, &earlier, cx) };

    // If a fallback model runs out too, what the session waits for is its own.
    let own = session.detour().filter(|it| {
        (it.stage == DetourStage::Active || is_repeat)
            && failure.is_limit()
            && it.refusal.timing.ready_at > failure.at
    });
    match own.map(|it| &it.refusal) {
        Some(own)
            if refusal.scope != Scope::Account || own.timing.ready_at > refusal.timing.ready_at =>
        {
            Refusal { site: refusal.site, ..own.clone() }
        }
        _ => refusal,
    }
}

/// The status of a stop whose continuation is undecided: orphaned if nothing could send it.
pub fn open_status(session: &Session) -> ContinuationStatus {
    match session.is_open() || session.may_go_headless() {
        true => ContinuationStatus::Open,
        false => ContinuationStatus::Orphaned,
    }
}

fn replace(session: &mut Session, mut stop: Stop, attempts: Option<u32>, cx: &Context) {
    let unanswered = session.turn().is_none_or(|turn| !turn.was_answered());
    if let Some(earlier) = session.stop() {
        // A wait that the user has accepted stays accepted, as long as it is the same wait.
        let same_wait = earlier.timing().cause.is_same_limit(stop.timing().cause);
        if let Some(at) = earlier.accepted_at().filter(|_| same_wait) {
            stop.accept(at);
        }
        if unanswered && session.turn().is_some_and(Turn::counts_towards_cap) {
            stop.keep_site_of(earlier);
        }
        // Neither a refused message nor the harness's own notice brings moved work back.
        let is_notice = session.turn().is_some_and(|turn| turn.origin() == Origin::Notice);
        if attempts.is_some()
            || unanswered && earlier.is_transferred()
            || is_notice && earlier.is_handed_off()
        {
            stop.inherit(earlier);
        }
    }
    // The harness's wait for an earlier limit outlives a stop that it does not wait for.
    if session.native_wait() == NativeWait::WillPrompt {
        stop.tell_native_wait(NativeEvent::Armed);
    }
    if let Some(detour) =
        session.detour().filter(|it| it.stage == DetourStage::Active && stop.is_limit())
    {
        stop.note_fallback(detour.tried, Some(format!("{} met a limit too", detour.model)));
        session.edit_conversation(|it| it.end_detour());
    }
    if attempts.is_none() {
        cancel_continuation(session, Cancel::Replaced, cx);
    }
    session.edit_conversation(|it| it.set_stop(Some(stop)));
}

/// Schedules the stop's continuation, if the session is armed or has work queued. `cut_short` is
/// the job whose turn it was.
pub fn schedule_continuation(session: &mut Session, cut_short: Option<&Job>, cx: &Context) {
    let has_prompts = session.queue().pending().any(|job| job.is_prompt() && !job.is_running());
    let wanted = session.armed().is_some()
        || has_prompts
        || cut_short.is_some_and(|job| job.after_limit() == AfterLimit::Continue);
    // A stop that we find in an old transcript, from before we knew the session, is no news.
    let is_history = |stop: &Stop| {
        stop.accepted_at().is_none()
            && stop.at() < session.created() - minutes(1)
            && stop.is_long_past(cx.now)
    };
    let Some(stop) = session.stop().filter(|it| wanted && it.is_open() && !is_history(it)) else {
        return;
    };
    let (due, asked) = (Due::At(stop.timing().ready_at), stop.accepted_at().unwrap_or(stop.at()));
    if let Some(job) = session.queue_mut().continuation_mut() {
        return job.make_ours();
    }
    if session.streak() >= CAP {
        return session.edit_stop(|stop| stop.set_status(ContinuationStatus::Capped));
    }
    let mut last_part = session.queue().jobs().iter().filter(|job| {
        *job.state() == JobState::CutShort && session.turn().and_then(Turn::job) == Some(job.id())
    });
    let before = cut_short.or(last_part.next_back());
    let part = before.map_or(0, Job::part).max(session.streak()).saturating_add(1);
    let job = Job::new(session.unused_job_id(cx.now), JobKind::Continuation, due, cx.now)
        .asked_at(asked.min(cx.now))
        .as_part(part, before.map(|job| job.id().clone()));
    session.queue_mut().add(job);
    recall_prompt(session, cx);
}

/// A prompt that is on its way into the window must not overtake the work that was cut short ahead of
/// it. If we missed that turn's beginning, it may have been this very prompt's.
fn recall_prompt(session: &mut Session, cx: &Context) {
    let is_another_turn = session.turn().is_some_and(|turn| turn.origin() != Origin::Unseen);
    let is_behind = |job: &&mut Job| is_another_turn && job.is_sent() && job.has_parked_copy();
    if let Some(job) = session.queue_mut().in_flight_mut().filter(is_behind) {
        job.forgive_attempt();
        job.requeue(None, cx.now);
    }
}

/// A continuation that the model never answered does not count towards the cap.
pub fn uncount_if_refused(session: &mut Session) {
    if session.live_turn().is_some_and(|turn| turn.counts_towards_cap() && !turn.was_answered()) {
        let streak = session.streak().saturating_sub(1);
        session.edit_conversation(|it| it.set_streak(streak));
    }
}

/// The user does not want this stop continued, by us or by the harness.
pub fn decline(session: &mut Session, why: Cancel, cx: &Context) {
    let cancelled = cancel_continuation(session, why, cx);
    if let Some(stop) = session.stop_mut().filter(|stop| cancelled || stop.is_open()) {
        stop.set_status(ContinuationStatus::Declined);
    }
}

/// Turns the session off and declines its stop, even one that met the cap or whose continuation failed.
pub fn disarm(session: &mut Session, why: Cancel, cx: &Context) {
    session.edit_conversation(|it| it.set_arming(Arming::Off));
    decline(session, why, cx);
    if let Some(stop) = session.stop_mut().filter(|stop| stop.can_reopen()) {
        stop.set_status(ContinuationStatus::Declined);
    }
}

/// The user has left the interrupted work. The prompts that were to follow it would run unseen on
/// unfinished work, so they are held.
pub fn abandon(session: &mut Session, why: Cancel, cx: &Context) {
    if let Some(id) = unreceived_continuation(session) {
        hold_prompts(session, &Hold::AfterFailure(id), cx);
    }
    decline(session, why, cx);
}

/// Ends a job badly, and holds the prompts behind it, which counted on its work.
pub fn give_up(session: &mut Session, id: &JobId, state: JobState, cx: &Context) {
    let failed = matches!(state, JobState::Failed(_));
    session.edit_job(id, |job| job.enter(state, cx.now));
    hold_prompts(session, &Hold::AfterFailure(id.clone()), cx);
    if failed && session.queue().continuation().is_none() {
        // Even if it did some work first, what it was to finish is unfinished, and `on` can try again.
        let was_continuation = session.queue().job(id).is_some_and(Job::is_continuation);
        if let Some(stop) = session.last_stop_mut().filter(|_| was_continuation) {
            stop.set_standing(Standing::Confirmed);
        }
        let was_sent =
            |stop: &&mut Stop| stop.is_open() || stop.status() == ContinuationStatus::Claimed;
        if let Some(stop) = session.stop_mut().filter(was_sent) {
            stop.set_status(ContinuationStatus::Failed);
        }
    }
}

/// Holds every waiting prompt. A hold that only the user can lift stays, since it may be the one
/// thing that keeps a prompt from running twice.
pub fn hold_prompts(session: &mut Session, hold: &Hold, cx: &Context) {
    for job in session.queue_mut().jobs_mut().filter(|job| job.is_prompt() && job.is_waiting()) {
        let hold = hold.clone();
        match job.hold() {
            Some(
                Hold::User
                | Hold::Editing(Some(_))
                | Hold::NoReceipt
                | Hold::MaybeSent
                | Hold::Opened
                | Hold::Silent
                | Hold::Stale
                | Hold::Transferred,
            ) => {}
            Some(Hold::Editing(None)) => {
                job.put_on_hold(Hold::Editing(Some(Box::new(hold))), cx.now)
            }
            _ => job.put_on_hold(hold, cx.now),
        }
    }
}

/// Another prompt has come, so there is nothing left to continue.
pub fn supersede(session: &mut Session, why: Cancel, cx: &Context) {
    let cancelled = cancel_continuation(session, why, cx);
    if let Some(stop) = session.stop_mut() {
        let is_decided =
            matches!(stop.status(), ContinuationStatus::Claimed | ContinuationStatus::Declined);
        if cancelled || !is_decided {
            stop.set_status(ContinuationStatus::Superseded);
        }
    }
}

/// The model has answered in the latest turn, so the limit no longer applies to this session.
pub fn answered(session: &mut Session, cx: &Context) {
    forget_named_agents(session);
    let Some(turn) = session.turn() else { return };
    let (origin, has_job) = (turn.origin(), turn.job().is_some());
    let Some(site) = session.stop().map(|stop| stop.refusal().site) else { return };
    if origin == Origin::Notice && !has_job {
        // The model has dealt with the notice, which does not finish the interrupted work.
        if site != Site::Subagents {
            session.edit_stop(|stop| stop.lift_early(cx.now));
        }
    } else {
        supersede(session, Cancel::MovedOn, cx);
        session.edit_stop(|stop| {
            match (stop.status(), origin) {
                (ContinuationStatus::Superseded, Origin::Person) => {
                    stop.set_status(ContinuationStatus::TakenUp)
                }
                (ContinuationStatus::Superseded, Origin::Queue) => {
                    stop.set_status(ContinuationStatus::Claimed)
                }
                _ => {}
            }
            stop.set_standing(Standing::Over);
        });
    }
    session.edit_conversation(|it| it.clear_blind_waits());
    session.queue_mut().jobs_mut().for_each(|job| job.set_delay(None));
}

/// The model has answered. If that was to a continuation, it has heard of the subagents named there.
pub fn forget_named_agents(session: &mut Session) {
    let turn = session.turn().filter(|turn| turn.origin() == Origin::Continuation);
    let Some((sent, stop)) = turn.map(Turn::since).zip(session.stop().cloned()) else { return };
    session.edit_conversation(|it| {
        it.forget_stalled_agents(|it| it.failure.at <= sent && can_go_on(it, Some(&stop), sent))
    });
}

/// The transcript shows that what a hook made look like a limit was none.
pub fn retract(session: &mut Session, cx: &Context) {
    if session.stop().is_some_and(|stop| stop.standing() == Standing::Provisional) {
        session.edit_conversation(|it| it.set_stop(None));
        cancel_continuation(session, Cancel::NotALimit, cx);
    }
}

/// The continuation that has not reached the model.
fn unreceived_continuation(session: &Session) -> Option<JobId> {
    let unreceived = |job: &&Job| job.is_continuation() && (job.is_waiting() || job.is_sent());
    session.queue().jobs().iter().find(unreceived).map(|job| job.id().clone())
}

/// Says whether there was one to cancel.
fn cancel_continuation(session: &mut Session, why: Cancel, cx: &Context) -> bool {
    let Some(id) = unreceived_continuation(session) else { return false };
    session.edit_job(&id, |job| job.enter(JobState::Cancelled(why), cx.now));
    true
}
