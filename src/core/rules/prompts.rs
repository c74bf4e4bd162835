//! A prompt is about to reach the model: whose is it, and may it pass?

use jiff::Timestamp;

use super::{Response, presence, stops};
use crate::core::{
    Author, Cancel, Context, Fate, Hold, Job, JobId, JobState, Prompt, Session, SessionKey, Turn,
    TurnId, World, messages, minutes, prompt_digest,
};

const PAST_TURNS: usize = 8;

impl World {
    pub(super) fn admit(&mut self, key: &SessionKey, prompt: Prompt, cx: &Context) -> Response {
        if self.sessions.get(key).is_none_or(|session| is_repeat(session, &prompt)) {
            return Response::default();
        }
        self.accept_report(key, cx);
        let own = (prompt.author == Author::Harness).then(|| self.judge_own_continuation(key, cx));
        let Some(session) = self.sessions.get_mut(key) else { return Response::default() };
        presence::open(session, false, cx);

        let passed = match (own, echoed_job(session, &prompt)) {
            (Some(judged), _) => {
                super::own_continuation::conclude(session, &prompt.turn, judged, cx)
            }
            (None, Some(id)) => receive(session, &id, &prompt.turn, cx),
            (None, None) => {
                let by_person = take_message(session, &prompt, cx.now, cx);
                let notice = by_person.then(|| self.hand_off(key, cx)).flatten();
                return Response { block: None, notice };
            }
        };
        if passed.is_err() && session.turn.as_ref().is_none_or(|turn| turn.id != prompt.turn) {
            remember(session, prompt.turn);
        }
        Response { block: passed.err(), notice: None }
    }
}

/// Whether we have had this very event before.
fn is_repeat(session: &Session, prompt: &Prompt) -> bool {
    let Some(id) = &prompt.turn else { return false };
    let same_turn = session.turn.as_ref().filter(|turn| turn.id == prompt.turn && turn.prompted);
    // A new message can join a running turn under its id.
    let began_it = |turn: &Turn| {
        let job = turn.job.as_ref().and_then(|id| session.job(id));
        prompt.author == Author::Harness || job.is_some_and(|job| is_text_of(job, prompt))
    };
    session.past_turns.contains(id)
        || same_turn.is_some_and(|it| it.ended.is_some() || began_it(it))
}

fn is_text_of(job: &Job, prompt: &Prompt) -> bool {
    match &prompt.author {
        Author::Job(id) => job.id == *id,
        _ => job.digest.as_ref().is_some_and(|digest| *digest == prompt_digest(&prompt.text)),
    }
}

/// The job of ours that this prompt is a copy of.
pub fn echoed_job(session: &Session, prompt: &Prompt) -> Option<JobId> {
    if let Author::Job(id) = &prompt.author {
        return Some(id.clone());
    }
    // Continuations read alike, so their copies cannot be counted apart. Nobody types one.
    let may_return = |job: &Job| {
        job.copies > 0 || job.is_continuation() && prompt.text.starts_with(messages::MARKER)
    };
    let copies = session.jobs.iter().filter(|job| may_return(job) && is_text_of(job, prompt));
    copies.max_by_key(|job| job.state == JobState::Sent).map(|job| job.id.clone())
}

/// The harness's receipt. It may have parked the job for days, so the job is checked once more.
pub fn receive(
    session: &mut Session,
    id: &JobId,
    turn: &TurnId,
    cx: &Context,
) -> Result<(), String> {
    let parked_since = session.job(id).map_or(cx.now, |job| session.free_since(job, cx.now));
    let Some(job) = session.job_mut(id) else { return Err(messages::withheld(id, None)) };
    job.copies = job.copies.saturating_sub(1);
    if job.state == JobState::Sent && cx.elapsed(parked_since, minutes(30)) {
        job.set(JobState::Held(Hold::NoReceipt), cx.now);
    }
    if job.state != JobState::Sent {
        return Err(messages::withheld(id, Some(job)));
    }
    begin_turn(session, turn.clone(), cx.now).prompted = true;
    run_job(session, id, cx);
    Ok(())
}

/// Makes the running turn that of job `id`.
pub fn run_job(session: &mut Session, id: &JobId, cx: &Context) {
    let Some(job) = session.job_mut(id) else { return };
    job.set(JobState::Running { approval: None }, cx.now);
    let is_continuation = job.is_continuation();
    if let Some(turn) = &mut session.turn {
        turn.job = Some(id.clone());
    }
    if is_continuation {
        count_continuation(session);
    }
}

/// Claims the stop for the running turn, and counts that turn towards the cap.
pub fn count_continuation(session: &mut Session) {
    session.streak = session.streak.saturating_add(1);
    if let Some(turn) = &mut session.turn {
        turn.counted = true;
    }
    if let Some(stop) = &mut session.stop {
        stop.fate = Fate::Claimed;
    }
}

/// A prompt that is none of ours begins a turn at `at`, or joins one. Returns whether it is a user
/// message.
pub fn take_message(session: &mut Session, prompt: &Prompt, at: Timestamp, cx: &Context) -> bool {
    let joins =
        session.running_turn().is_some_and(|turn| turn.id.is_some() && turn.id == prompt.turn);
    if !joins {
        let aside = prompt.author == Author::Machine && session.setup.attended;
        let turn = begin_turn(session, prompt.turn.clone(), at);
        (turn.prompted, turn.aside) = (true, aside);
    }
    let by_person = prompt.author == Author::Person;
    if by_person {
        session.streak = 0;
        stops::move_on(session, Cancel::Message, cx);
    }
    by_person
}

/// Begins a turn. A job whose turn had not ended goes on in the new one.
pub fn begin_turn(session: &mut Session, id: TurnId, at: Timestamp) -> &mut Turn {
    let mut job = None;
    if let Some(previous) = session.turn.take() {
        if previous.ended.is_none() {
            session.timeline.end(previous.active_at);
            job = previous.job;
        }
        remember(session, previous.id.filter(|previous| Some(previous) != id.as_ref()));
    }
    session.turn.insert(Turn {
        id,
        since: at,
        active_at: at,
        ended: None,
        prompted: false,
        worked: job.is_some(),
        job,
        aside: false,
        counted: false,
        stopped: false,
        report: None,
    })
}

fn remember(session: &mut Session, id: TurnId) {
    session.past_turns.extend(id);
    session.past_turns.drain(..session.past_turns.len().saturating_sub(PAST_TURNS));
}
