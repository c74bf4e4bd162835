//! How a turn goes on and ends, and what that makes of the job that it carried.

use jiff::Timestamp;

use super::{fallback, hand_off, native, shared_limits, stops, transfer};
use crate::core::{
    AfterLimit, Cancel, Cause, Context, ContinuationStatus, Delay, DelayCause, End, Ending,
    Failure, Job, JobState, Moment, NativeWait, Origin, Progress, Session, SessionKey, Site,
    StalledAgent, Standing, State, Timing, Turn, TurnId, TurnState, UnconfirmedFailure, hours,
};

/// Makes the turn that an event belongs to the latest, beginning it now if we missed its prompt.
/// Returns false if a later turn has overtaken it.
fn find_turn(session: &mut Session, id: TurnId, unseen: Origin, cx: &Context) -> bool {
    if session.conversation().is_none_or(|it| it.is_past_turn(&id)) {
        return false;
    }
    let fits =
        |turn: &Turn| id.is_none() || *turn.id() == id || turn.id().is_none() && turn.is_live();
    if !session.turn().is_some_and(fits) {
        session.begin_turn(None, unseen, cx.now);
    }
    session.turn_mut().map(|turn| turn.learn_id(id)).is_some()
}

pub fn advance(state: &mut State, key: &SessionKey, progress: Progress, cx: &Context) {
    if state.session(key).and_then(Session::live_turn).is_none() {
        return;
    }
    transfer::take_back_if_person_answered(state, key, cx);
    let Some(session) = state.session_mut(key) else { return };
    note_answer(session, progress, cx);
    if session.turn().is_some_and(|turn| turn.origin() == Origin::Person) {
        hand_off::turn_showed(state, key, progress, false, cx);
    }
}

fn note_answer(session: &mut Session, progress: Progress, cx: &Context) {
    if let Some(turn) = session.turn_mut() {
        turn.advance(progress, cx.now);
    }
    // An answer in a turn that was stopped means that the harness's retry got through.
    if session.turn_is_stopped() && session.native_wait().holds_turn() {
        match session.queue().run() {
            None => native::take_over(session, cx),
            Some(_) => native::lost(session),
        }
    }
    stops::answered(session, cx);
}

/// A hook has reported a failure. The transcript has the exact reset, and tells whether any work
/// was done, so the turn ends only when that has been read. A limit in the user's own turn is
/// recorded at once all the same, as provisional.
pub fn failing(session: &mut Session, id: TurnId, failure: Failure, ends_turn: bool, cx: &Context) {
    // A compaction that the user typed is no part of any turn, and nothing else follows its failure.
    let is_typed = failure.site == Site::Compaction && session.live_turn().is_none();
    if is_typed && (id.is_none() || session.turn().is_some_and(|turn| *turn.id() == id)) {
        if session.turn_is_stopped() || !failure.is_limit() {
            return;
        }
        session.begin_turn(None, Origin::Notice, cx.now);
    } else if !find_turn(session, id, if is_typed { Origin::Notice } else { Origin::Unseen }, cx) {
        return;
    }
    let has_failed = session
        .turn()
        .and_then(Turn::ended)
        .is_some_and(|(_, how)| matches!(how, End::Failed(_) | End::Stopped));
    if has_failed || session.turn_is_stopped() {
        return;
    }
    let ends_turn = ends_turn || is_typed;
    let is_plain = session.turn().is_some_and(|it| it.job().is_none() && !it.counts_towards_cap())
        && !stops::meets_the_same_limit(session);
    if ends_turn && is_plain && failure.is_limit() {
        stops::record(session, &failure, None, cx);
        session.edit_stop(|stop| stop.set_standing(Standing::Provisional));
        stops::schedule_continuation(session, None, cx);
    }
    let state = TurnState::Failing(UnconfirmedFailure { failure, ends_turn });
    if let Some(turn) = session.turn_mut() {
        turn.enter(state, cx.now);
    }
}

/// Takes a hook's failure at its word, when the transcript is silent or there is no time left.
pub fn accept_failure(state: &mut State, key: &SessionKey, cx: &Context) {
    let Some(turn) = state.session_mut(key).and_then(Session::turn_mut) else { return };
    match turn.unconfirmed_failure().cloned() {
        Some(UnconfirmedFailure { failure, ends_turn: true }) => {
            end_turn(state, key, None, Ending::Failed { failure, worked: None }, cx);
        }
        Some(_) => turn.enter(TurnState::Running, turn.active_at()),
        None => {}
    }
}

pub fn agent_stalled(session: &mut Session, agent: StalledAgent, cx: &Context) {
    // A stop for subagents lasts until the latest of their resets, which may be learned after it.
    if let Some(reset) = agent.failure.reset
        && let Some(stop) = session.stop_mut()
        && stop.refusal().site == Site::Subagents
        && stop.timing().lifts_at < reset.at
    {
        let (cause, ready_at) = (Cause::Limit { reset: Some(reset) }, cx.settings.padded(reset));
        stop.retime(Timing { cause, lifts_at: reset.at, ready_at });
    }
    session.edit_conversation(|it| it.note_stalled_agent(agent));
    if session.live_turn().is_none() && session.stop().is_none() {
        stop_for_agents(session, None, cx);
    }
}

/// If a limit has ended subagents, the work is not done until they have been resumed.
fn stop_for_agents(session: &mut Session, job: Option<&Job>, cx: &Context) -> bool {
    let stalled = session.stalled_agents();
    let last =
        stalled.iter().map(|agent| &agent.failure).max_by_key(|it| it.reset.map(|reset| reset.at));
    let Some(failure) = last.cloned().filter(|_| session.stop().is_none()) else { return false };
    stops::record(session, &Failure { site: Site::Subagents, at: cx.now, ..failure }, None, cx);
    stops::schedule_continuation(session, job, cx);
    true
}

/// The model has finished. If jobs depend on this turn, it ends only when the harness is seen to be
/// idle, since the user's own hook may send the model back to work.
pub fn finishing(state: &mut State, key: &SessionKey, id: TurnId, agents: &[String], cx: &Context) {
    let Some(session) = state.session_mut(key) else { return };
    if !find_turn(session, id, Origin::Unseen, cx) {
        return;
    }
    session.edit_conversation(|it| it.forget_stalled_agents(|agent| agents.contains(&agent.id)));
    if session.live_turn().is_none() || agents.is_empty() && !session.queue().has_pending() {
        return end_turn(state, key, None, Ending::Healthy, cx);
    }
    transfer::take_back_if_person_answered(state, key, cx);
    let Some(session) = state.session_mut(key) else { return };
    note_answer(session, Progress::Answered, cx);
    let next = if agents.is_empty() { TurnState::Finishing } else { TurnState::AwaitingAgents };
    if let Some(turn) = session.turn_mut() {
        turn.enter(next, cx.now);
    }
    if !agents.is_empty() && session.turn().is_some_and(|turn| turn.origin() == Origin::Person) {
        hand_off::turn_showed(state, key, Progress::Acted, true, cx);
    }
}

pub fn end_turn(state: &mut State, key: &SessionKey, id: TurnId, ending: Ending, cx: &Context) {
    let full_until = state.session(key).and_then(|it| state.account_of(it)?.full_until(cx.now));
    let Some(session) = state.session_mut(key) else { return };
    if !find_turn(session, id, Origin::Unseen, cx) || !is_news(session, &ending) {
        return;
    }
    if matches!(ending, Ending::Healthy | Ending::Failed { worked: Some(true), .. })
        || session.turn().is_some_and(Turn::was_answered)
    {
        transfer::take_back_if_person_answered(state, key, cx);
    }
    let Some(session) = state.session_mut(key) else { return };
    let job = job_of_turn(session);
    let how = match ending {
        Ending::Healthy => healthy(session, cx),
        Ending::Interrupted => interrupted(session, job.as_ref(), cx),
        Ending::Failed { failure, worked } => {
            let failure = with_exact_reset(failure, full_until);
            let how = failed(session, job.as_ref(), &failure, worked, cx);
            if let Some(job) =
                job.as_ref().filter(|_| session.turn().is_some_and(|it| !it.was_answered()))
            {
                transfer::undo_if_fallback(state, key, job.id(), &failure.message, cx);
            }
            how
        }
    };
    let Some(session) = state.session_mut(key) else { return };
    native::turn_ended(session);
    let account = session.account();
    let has_stalled_agents = !session.stalled_agents().is_empty();
    let Some(turn) = session.turn_mut() else { return };
    turn.advance(Progress::Unanswered, cx.now);
    turn.end(how.clone(), cx.now);
    let (origin, progress) = (turn.origin(), turn.progress());

    if job.is_some() && progress > Progress::Unanswered {
        state.account_mut(account).note_work(cx.now);
    }
    // A turn whose subagents were refused shows nothing about their limit.
    if how == End::Healthy && origin != Origin::Unseen && !has_stalled_agents {
        shared_limits::take_healthy_turn(state, key, cx);
    }
    if how == End::Stopped {
        hand_off::turn_cut_short(state, key, cx);
    } else if origin == Origin::Person {
        hand_off::turn_showed(state, key, progress, true, cx);
    }
}

/// Whether an ending tells us something new. Hooks repeat themselves, but a turn that ended healthy
/// can be sent back to work and then fail.
fn is_news(session: &Session, ending: &Ending) -> bool {
    let Some((_, how)) = session.turn().and_then(Turn::ended) else { return true };
    let stop = session.stop().filter(|_| session.turn_is_stopped());
    match ending {
        Ending::Healthy => stop.is_some_and(|stop| stop.refusal().site == Site::Request),
        Ending::Interrupted => false,
        Ending::Failed { .. } => match stop {
            Some(stop) => stop.standing() == Standing::Provisional,
            None => matches!(how, End::Healthy | End::Interrupted),
        },
    }
}

fn job_of_turn(session: &Session) -> Option<Job> {
    let job = session.queue().job(session.turn()?.job()?)?;
    (job.is_running() || *job.state() == JobState::Done).then(|| job.clone())
}

/// A wrap-up or a compaction names no exact reset, but the usage window that is full does.
fn with_exact_reset(mut failure: Failure, full_until: Option<Timestamp>) -> Failure {
    let agrees = |until: &Timestamp| {
        failure
            .reset
            .is_none_or(|named| !named.exact && until.duration_since(named.at).abs() < hours(1))
    };
    if let Some(until) = full_until
        .filter(agrees)
        .filter(|_| matches!(failure.site, Site::WrapUp | Site::Compaction))
    {
        failure.reset = Some(Moment::exact(until));
    }
    failure
}

fn healthy(session: &mut Session, cx: &Context) -> End {
    note_answer(session, Progress::Answered, cx);
    let job = job_of_turn(session);
    let has_stalled = stop_for_agents(session, job.as_ref(), cx);
    if let Some(job) = job {
        let state = if has_stalled { JobState::CutShort } else { JobState::Done };
        session.edit_job(job.id(), |job| job.enter(state, cx.now));
    }
    End::Healthy
}

fn interrupted(session: &mut Session, job: Option<&Job>, cx: &Context) -> End {
    let (native, was_stopped) = (session.native_wait(), session.turn_is_stopped());
    if native == NativeWait::Aborting {
        return End::Stopped;
    }
    if session.turn().is_some_and(Turn::was_answered) && !was_stopped {
        stops::answered(session, cx);
    }
    if let Some(job) = job {
        stops::give_up(session, job.id(), JobState::Cancelled(Cancel::Interrupted), cx);
    }
    if was_stopped || job.is_some() {
        native::cancelled_by_user(session, cx);
    }
    End::Interrupted
}

fn failed(
    session: &mut Session,
    job: Option<&Job>,
    failure: &Failure,
    worked: Option<bool>,
    cx: &Context,
) -> End {
    // If nothing tells whether a prompt was answered, it must not be sent again.
    let assumed = job.is_some_and(|job| !job.is_continuation()) && failure.passes_with_time();
    if worked.unwrap_or(assumed)
        && let Some(turn) = session.turn_mut()
    {
        turn.advance(Progress::Answered, cx.now);
    }
    let answered = session.turn().is_some_and(Turn::was_answered);
    if answered {
        stops::forget_named_agents(session);
    }
    if !session.native_wait().holds_turn() {
        stops::uncount_if_refused(session);
    }
    match job {
        Some(job) if !answered && job.fallback().is_some() => {
            fallback::undo(session, job.id(), &failure.message, cx);
            drop_if_turned_off(session, job, cx);
        }
        _ if !failure.passes_with_time() => {
            match job {
                Some(job) => {
                    if answered {
                        stops::answered(session, cx);
                    }
                    stops::give_up(session, job.id(), JobState::Failed(failure.message.clone()), cx)
                }
                None => stops::retract(session, cx),
            }
            return End::Failed(failure.message.clone());
        }
        Some(job) if !answered => refused(session, job, failure, cx),
        _ => {
            if let Some(job) = job {
                session.edit_job(job.id(), |it| it.enter(JobState::CutShort, cx.now));
            }
            stops::record(session, failure, None, cx);
            stops::schedule_continuation(session, job, cx);
        }
    }
    End::Stopped
}

/// The provider turned the job away before any work, so the same job is tried again.
fn refused(session: &mut Session, job: &Job, failure: &Failure, cx: &Context) {
    let before = session.stop().map(|stop| (stop.standing(), stop.timing()));
    // Two kinds of try do not count towards `retries`: ours before the reset, and the harness's own.
    let is_free = before.is_some_and(|(standing, _)| standing == Standing::LiftedEarly)
        || session.turn().is_some_and(|turn| turn.origin() == Origin::Native);
    let attempts = job.attempts().saturating_sub(is_free.into());
    stops::record(session, failure, Some(attempts), cx);
    if attempts >= cx.settings.retries.get() {
        let reason = format!("refused {attempts} times: {}", failure.message);
        return stops::give_up(session, job.id(), JobState::Failed(reason), cx);
    }
    // A try that was not ours does not put ours off, unless it has brought news of the reset.
    if let (Some((_, timing)), Some(stop)) = (before, session.stop_mut())
        && is_free
        && timing.ready_at > cx.now
        && timing.cause.is_same_limit(stop.timing().cause)
    {
        stop.retime(timing);
    }
    let backs_off = session.stop().is_some_and(|stop| !stop.is_limit());
    let until = session.stop().map_or(cx.now, |stop| stop.timing().ready_at);
    session.edit_job(job.id(), |job| {
        if is_free {
            job.forgive_attempt();
        }
        job.requeue(backs_off.then_some(Delay { until, cause: DelayCause::Refused }), cx.now);
    });
    if job.is_continuation() {
        drop_if_turned_off(session, job, cx);
    } else if session.queue().continuation().is_none() {
        // The prompt's next attempt is all that this stop gets.
        session.edit_stop(|stop| stop.set_status(ContinuationStatus::Claimed));
    }
}

/// A continuation gets no further attempt if the user typed `off` during this one.
fn drop_if_turned_off(session: &mut Session, job: &Job, cx: &Context) {
    if job.after_limit() == AfterLimit::Stop && session.armed().is_none() {
        stops::decline(session, Cancel::Off, cx);
    }
}
