//! Catching up with what no hook told us, from the transcript and the harness's processes.

use jiff::SignedDuration;

use super::{endings, hand_off, native, presence, prompts, runs};
use crate::core::{
    Activity, Author, Context, Ending, JobState, Leaving, NativeWait, Origin, Progress, Prompt,
    Reach, Session, SessionKey, SessionSnapshot, Site, State, TranscriptTail, Turn, TurnState,
    minutes, seconds,
};

/// How long the transcript has to bear out a hook's failure.
const CONFIRMATION_WAIT: SignedDuration = seconds(2);

/// How long a hook has to report an ending, and a harness to let go of a closed session.
pub const GRACE: SignedDuration = seconds(5);

pub fn reconcile(state: &mut State, key: &SessionKey, snapshot: &SessionSnapshot, cx: &Context) {
    if let Some(tail) = &snapshot.tail {
        read_tail(state, key, tail, cx);
    }
    let Some(session) = state.session_mut(key) else { return };
    close_editors(session, snapshot, cx);
    let closed_at = session.conversation().and_then(|it| it.closed_at());
    if session.queue().run().is_some() {
        if snapshot.run_active_at.is_none() {
            runs::lose(state, key, snapshot.tail.as_ref(), cx);
        }
    } else if snapshot.reach == Reach::Closed {
        // The transcript of a closed session may end in the middle of a turn.
        if session.is_open() || session.live_turn().is_some() {
            presence::close(state, key, Leaving::Vanished, cx);
        }
    } else if closed_at.is_some_and(|at| cx.elapsed(at, GRACE)) {
        presence::open(session, false, cx);
    } else if let Some(ending) =
        session.live_turn().and_then(|turn| quiet_ending(turn, &snapshot.reach, cx))
    {
        endings::end_turn(state, key, None, ending, cx);
    }
    let unconfirmed =
        state.session(key).and_then(Session::turn).and_then(Turn::unconfirmed_failure);
    if unconfirmed.is_some_and(|it| cx.elapsed(it.failure.at, CONFIRMATION_WAIT)) {
        endings::accept_failure(state, key, cx);
    }
}

/// How a turn has ended, if the harness's own account of its activity shows that it has.
fn quiet_ending(turn: &Turn, reach: &Reach, cx: &Context) -> Option<Ending> {
    let activity = if let Reach::Inside(activity) = reach { *activity } else { Activity::Unknown };
    let quiet_for = |span| cx.elapsed(turn.active_at(), span);
    match (turn.state(), activity) {
        (TurnState::Finishing, Activity::Idle | Activity::Unknown) => Some(Ending::Healthy),
        // The end of the last agent begins a turn, so this is only for one that died in silence.
        (TurnState::AwaitingAgents, Activity::Idle) => {
            quiet_for(minutes(1)).then_some(Ending::Healthy)
        }
        (TurnState::AwaitingAgents, Activity::Unknown) => {
            quiet_for(cx.settings.silent_after).then_some(Ending::Healthy)
        }
        (TurnState::Running, Activity::Idle) => quiet_for(GRACE).then_some(Ending::Interrupted),
        _ => None,
    }
}

/// Takes off the hold of an editor whose command was killed.
fn close_editors(session: &mut Session, snapshot: &SessionSnapshot, cx: &Context) {
    for job in session.queue_mut().jobs_mut().filter(|job| !snapshot.in_editor.contains(job.id())) {
        job.close_editor(cx.now);
    }
}

/// Takes from the transcript's latest turn whatever we have not heard.
pub fn read_tail(state: &mut State, key: &SessionKey, tail: &TranscriptTail, cx: &Context) {
    let Some(session) = state.session_mut(key) else { return };
    session.edit_conversation(|it| {
        it.note_tokens(tail.tokens);
        it.set_read_to(it.read_to().min(cx.now + GRACE));
    });
    let (account, is_headless) = (session.account(), session.queue().run().is_some());
    if !tail.usage.is_empty() {
        state.account_mut(account).learn(&tail.usage, tail.active_at);
    }
    if is_headless {
        return;
    }
    let ending = unheard_ending(state, key, tail, cx);
    if let Some((ending, session)) = ending.zip(state.session_mut(key)) {
        session.edit_conversation(|it| it.set_read_to(tail.active_at));
        if let Some((job, message)) =
            session.queue_mut().in_flight_mut().zip(tail.last_message.as_ref())
        {
            job.note_message(message);
        }
        endings::end_turn(state, key, None, ending, cx);
    }
    let Some(session) = state.session_mut(key) else { return };
    if session.stop().is_some_and(|stop| stop.refusal().site == Site::Subagents) {
        tail.stalled_agents.iter().for_each(|it| endings::agent_stalled(session, it.clone(), cx));
    }
    let waiting = session.stop().filter(|stop| {
        stop.native() == NativeWait::WillPrompt || stop.is_open() && stop.at() < session.created()
    });
    if waiting.is_some_and(|stop| tail.wait_cancelled >= stop.accepted_at().max(Some(stop.at()))) {
        native::cancelled_by_user(session, cx);
    }
}

/// Makes the tail's turn the session's latest if it is news, and returns its ending if that is.
fn unheard_ending(
    state: &mut State,
    key: &SessionKey,
    tail: &TranscriptTail,
    cx: &Context,
) -> Option<Ending> {
    let session = state.session(key)?;
    let same_id = tail.turn.is_some() && session.turn().is_some_and(|it| *it.id() == tail.turn);
    let unread = tail.active_at > session.conversation()?.read_to();
    if let (Some(reported), Some(Ending::Failed { failure, .. })) =
        (session.turn().and_then(Turn::unconfirmed_failure), &tail.ending)
    {
        let fresh = unread && tail.active_at >= reported.failure.at - GRACE;
        if same_id || fresh && failure.message == reported.failure.message {
            return tail.ending.clone();
        }
    }
    let anonymous = tail.turn.is_none() && tail.prompt.is_none();
    if !same_id && !anonymous {
        replay_prompt(state, key, tail, cx)?;
    }
    let session = state.session_mut(key)?;
    let turn = session.turn_mut().filter(|turn| tail.active_at >= turn.since() || same_id)?;
    // A hook sent the model back to work after it had finished.
    let went_on = tail.active_at > turn.active_at() && tail.ending != Some(Ending::Healthy);
    if !turn.is_live() {
        let failed_later = went_on && unread && matches!(tail.ending, Some(Ending::Failed { .. }));
        return tail.ending.clone().filter(|_| failed_later && same_id);
    }
    if went_on && turn.is_winding_down() {
        turn.enter(TurnState::Running, tail.active_at);
    }
    turn.advance(tail.progress, tail.active_at.min(cx.now));
    let (is_winding_down, by_person) = (turn.is_winding_down(), turn.origin() == Origin::Person);
    for job in session.queue_mut().jobs_mut() {
        if matches!(job.state(), JobState::Running { approval: Some(at) } if tail.active_at > *at + seconds(1))
        {
            job.note_approval(false, cx.now);
        }
    }
    if by_person {
        hand_off::turn_showed(state, key, tail.progress, false, cx);
    }
    // After a healthy ending the harness's hooks have their say, and one may keep the turn going.
    let is_final = |ending: &Ending| {
        *ending != Ending::Healthy || !is_winding_down && cx.elapsed(tail.active_at, GRACE)
    };
    tail.ending.clone().filter(|ending| unread && is_final(ending))
}

/// Begins the tail's turn, if it is later than all we know, which means that its hook never came.
fn replay_prompt(
    state: &mut State,
    key: &SessionKey,
    tail: &TranscriptTail,
    cx: &Context,
) -> Option<()> {
    let session = state.session_mut(key)?;
    let unseen = || (tail.active_at, Author::Machine, String::new());
    let (at, author, text) = tail.prompt.clone().unwrap_or_else(unseen);
    let known_to = session.turn().map(|turn| turn.ended().map_or(turn.since(), |(at, _)| at));
    if session.conversation()?.is_past_turn(&tail.turn) || Some(at) <= known_to || at > cx.now {
        return None;
    }
    let prompt = Prompt { turn: tail.turn.clone(), author, text };
    let is_free = session.queue().in_flight().is_none();
    let job = prompts::echoed_job(session, &prompt).and_then(|id| session.job_mut(&id));
    // With no hook to block it, even a job that was held meanwhile has run, and must not run again.
    match job.filter(|job| {
        job.is_sent() || is_free && job.is_waiting() && tail.progress > Progress::Unanswered
    }) {
        Some(job) => {
            job.unpark();
            let id = job.id().clone();
            prompts::start_job(session, &id, prompt.turn, &cx.at(at));
        }
        None => drop(prompts::take_message(state, key, &prompt, at, cx)),
    }
    Some(())
}
