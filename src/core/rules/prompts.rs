//! A prompt is about to reach the model: whose is it, and may it pass?

use jiff::Timestamp;

use super::effect::{Block, Effect, Notice};
use super::{endings, hand_off, native, presence, stops, transfer};
use crate::core::continuation::MARKER;
use crate::core::{
    Ancestry, Author, Cancel, Context, ContinuationStatus, Ending, Hold, Job, JobId, Origin,
    Prompt, Session, SessionKey, State, Turn, TurnId, minutes, prompt_digest,
};

pub fn admit(state: &mut State, key: &SessionKey, prompt: &Prompt, cx: &Context) -> Effect {
    if state.session(key).is_none_or(|session| is_repeat(session, prompt)) {
        return Effect::default();
    }
    endings::accept_failure(state, key, cx);
    let Some(session) = state.session_mut(key) else { return Effect::default() };
    presence::open(session, false, cx);
    let job = echoed_job(session, prompt);
    let origin = origin_of(session, prompt);

    let joins =
        session.live_turn().is_some_and(|turn| turn.id().is_some() && *turn.id() == prompt.turn);
    let overtaken = session
        .live_turn()
        .filter(|turn| turn.origin() == Origin::Person && turn.is_winding_down() && !joins)
        .map(Turn::progress);
    // A notice may be a background agent's, and so belongs to the turn that waits for those.
    if session.live_turn().is_some_and(Turn::is_winding_down)
        && (job.is_some() || origin != Origin::Notice)
        && !joins
    {
        endings::end_turn(state, key, None, Ending::Healthy, cx);
    } else if let Some(progress) = overtaken {
        hand_off::turn_showed(state, key, progress, true, cx);
    }
    let block = match job {
        _ if origin == Origin::Native => native::screen(state, key, cx),
        Some(id) => {
            state.session_mut(key).and_then(|session| receive(session, &id, &prompt.turn, cx).err())
        }
        None => {
            let notice = take_message(state, key, prompt, cx.now, cx);
            return Effect { notice, ..Effect::default() };
        }
    };
    let Some(session) = state.session_mut(key) else { return Effect::default() };
    if block.is_some() && session.turn().is_none_or(|turn| *turn.id() != prompt.turn) {
        session.edit_conversation(|it| it.remember_turn(prompt.turn.clone()));
    } else if block.is_none() && origin == Origin::Native {
        native::begin(session, prompt.turn.clone(), cx);
    }
    Effect::block(block)
}

/// Whether we have had this very event before.
fn is_repeat(session: &Session, prompt: &Prompt) -> bool {
    let was_seen = |turn: &&Turn| *turn.id() == prompt.turn && turn.origin() != Origin::Unseen;
    // A new message can join a running turn under its id.
    let began_it = |turn: &Turn| {
        let job = turn.job().and_then(|id| session.queue().job(id));
        prompt.author == Author::Native || job.is_some_and(|job| is_text_of(job, prompt))
    };
    prompt.turn.is_some()
        && (session.conversation().is_some_and(|it| it.is_past_turn(&prompt.turn))
            || session.turn().filter(was_seen).is_some_and(|it| !it.is_live() || began_it(it)))
}

fn is_text_of(job: &Job, prompt: &Prompt) -> bool {
    match &prompt.author {
        Author::Job(id) => job.id() == id,
        _ => job.digest().is_some_and(|digest| digest == prompt_digest(&prompt.text)),
    }
}

/// The job of ours that this prompt is a copy of.
pub fn echoed_job(session: &Session, prompt: &Prompt) -> Option<JobId> {
    if let Author::Job(id) = &prompt.author {
        return Some(id.clone());
    }
    // Nobody types a continuation. Its copies cannot be counted apart, as continuations read alike,
    // and one that was sent again may have been reworded.
    let is_copy = |job: &&Job| match job.is_continuation() && prompt.text.starts_with(MARKER) {
        true => job.has_parked_copy() || is_text_of(job, prompt),
        false => job.has_parked_copy() && is_text_of(job, prompt),
    };
    let copies = session.queue().jobs().iter().filter(is_copy);
    copies.max_by_key(|job| job.is_sent()).map(|job| job.id().clone())
}

fn origin_of(session: &Session, prompt: &Prompt) -> Origin {
    let is_automatic =
        || session.conversation().is_some_and(|it| it.is_automatic(|| prompt_digest(&prompt.text)));
    // A slash command that we queued may go on to submit a prompt of its own.
    let is_our_command = || session.running_job().is_some_and(|job| is_text_of(job, prompt));
    match prompt.author {
        Author::Native => Origin::Native,
        Author::Person if !is_automatic() && !is_our_command() => Origin::Person,
        _ if session.settings().host.has_person() || is_automatic() => Origin::Notice,
        _ => Origin::Script,
    }
}

/// The harness is submitting job `id`. It may have kept the job for days, so the job is checked again.
fn receive(session: &mut Session, id: &JobId, turn: &TurnId, cx: &Context) -> Result<(), Block> {
    let withheld = Block::Withheld(session.key().clone(), id.clone());
    let parked_since =
        session.queue().job(id).map_or(cx.now, |job| session.free_since(job, cx.now));
    let Some(job) = session.job_mut(id) else { return Err(withheld) };
    job.unpark();

    if job.is_sent() && cx.elapsed(parked_since, minutes(30)) {
        job.put_on_hold(Hold::NoReceipt, cx.now);
    }
    if !job.is_sent() {
        return Err(withheld);
    }
    start_job(session, id, turn.clone(), cx);
    Ok(())
}

/// Begins the turn of job `id`.
pub fn start_job(session: &mut Session, id: &JobId, turn: TurnId, cx: &Context) {
    let (tokens, streak) = (session.tokens(), session.streak());
    let Some(job) = session.job_mut(id) else { return };
    job.start(tokens, cx.now);
    let origin = if job.is_continuation() { Origin::Continuation } else { Origin::Queue };
    session.begin_turn(turn, origin, cx.now);
    if let Some(turn) = session.turn_mut() {
        turn.assign(origin, Some(id.clone()));
    }
    if origin == Origin::Continuation {
        session.edit_stop(|stop| stop.set_status(ContinuationStatus::Claimed));
        session.edit_conversation(|it| it.set_streak(streak.saturating_add(1)));
    }
}

/// A prompt that is none of ours begins a turn at `at`, or joins one.
pub fn take_message(
    state: &mut State,
    key: &SessionKey,
    prompt: &Prompt,
    at: Timestamp,
    cx: &Context,
) -> Option<Notice> {
    let origin = origin_of(state.session(key)?, prompt);
    let notice = (origin == Origin::Person).then(|| {
        let moved_to = transfer::moved_to(state, key);
        Notice { moved_to, ..hand_off::person_writes(state, key, at, cx) }
    });
    if origin == Origin::Person
        && state.session(key)?.stop().is_some_and(|it| it.timing().lifts_at <= at)
    {
        transfer::take_back(state, key, cx);
    }
    let session = state.session_mut(key)?;
    match session
        .turn_mut()
        .filter(|turn| turn.is_live() && turn.id().is_some() && *turn.id() == prompt.turn)
    {
        Some(turn)
            if turn.origin() == Origin::Unseen
                || origin == Origin::Person && turn.origin() == Origin::Notice =>
        {
            turn.assign(origin, None);
        }
        Some(_) => {}
        None => session.begin_turn(prompt.turn.clone(), origin, at),
    }
    match origin {
        Origin::Person => {
            native::person_writes(session, cx);
            stops::supersede(session, Cancel::Message, cx);
            session.edit_conversation(|it| {
                it.set_streak(0);
                it.set_detour(None);
                if let Ancestry::Transferred(_) = it.ancestry() {
                    it.set_ancestry(Ancestry::Fresh);
                }
                it.forget_stalled_agents(|_| true);
            });
        }
        Origin::Native => native::take_over(session, cx),
        _ => {}
    }
    notice
}
