//! Queueing a prompt, for a session that exists or for a new one.

use super::effect::{Effect, Reply};
use super::{daily, shared_limits, stops};
use crate::core::{
    CAP, Caller, Context, Due, Harness, Job, JobId, JobKind, Moment, NewSession, Repeat, Request,
    Session, SessionKey, SlashCommands, State, TurnId, When, minutes, parse, prompt_digest, text,
};

pub const MAX_PROMPT_BYTES: usize = 1 << 20;
pub const PROMPT_TOO_LARGE: &str = "The prompt is larger than 1 MiB, which is the most.";
const MAX_PENDING_JOBS: usize = 1000;

pub fn queue(
    state: &mut State,
    key: &SessionKey,
    request: Request,
    origin: TurnId,
    caller: Caller,
    cx: &Context,
) -> Result<Effect, String> {
    let session = state.known(key)?;
    let digest = prompt_digest(&request.text);
    let is_same_event = |job: &&Job| {
        matches!(job.kind(), JobKind::Prompt { origin: seen, .. } if origin.is_some() && *seen == origin)
            && job.digest() == Some(&digest)
    };
    if let Some(repeat) = session.queue().pending().find(is_same_event) {
        let reply =
            Reply::Queued { key: key.clone(), job: repeat.id().clone(), warn_of_approval: false };
        return Ok(Effect::reply(reply, caller));
    }
    let job = make_job(state, session, &request, origin, cx)?;
    let id = job.id().clone();
    let session = state.known_mut(key)?;
    session.queue_mut().add(job);
    put_interrupted_work_first(session, cx);
    let reply = Reply::Queued {
        key: key.clone(),
        job: id.clone(),
        warn_of_approval: should_warn_of_approval(session),
    };
    Ok(Effect { text: Some((id, request.text)), ..Effect::reply(reply, caller) })
}

/// A prompt that is queued after a stop goes after its continuation, even in an unarmed session.
fn put_interrupted_work_first(session: &mut Session, cx: &Context) {
    let is_new = session.queue().continuation().is_none() && session.queue().in_flight().is_none();
    let under_cap = session.streak() < CAP;
    let Some(stop) = session.stop_mut() else { return };
    stop.accept(cx.now);
    if is_new && (stop.is_open() || stop.is_capped() && under_cap) {
        stop.reopen(cx.now);
        session.edit_conversation(|it| it.allow_headless());
    }
    if session.queue().in_flight().is_none() {
        stops::schedule_continuation(session, None, cx);
    }
}

pub fn queue_new(
    state: &mut State,
    new: NewSession,
    caller: Caller,
    cx: &Context,
) -> Result<Effect, String> {
    let NewSession { harness, mut settings, request } = new;
    if !harness.traits().starts_sessions {
        return Err(format!(
            "No way is known to start a session in {} and find it again.",
            harness.label()
        ));
    }
    let cx = &cx.within(&settings);
    settings.title = Some(text::excerpt(&request.text, 60));
    let seed = JobId::from_seed(&format!("{} {}", settings.directory, cx.now));
    let draft = Session::new(SessionKey::awaiting(harness, &seed), settings.clone(), None, cx.now);
    let job = make_job(state, &draft, &Request { new_session: true, ..request.clone() }, None, cx)?;
    let (id, key) = (job.id().clone(), SessionKey::awaiting(harness, job.id()));
    let warn_of_approval = settings.profile.permission_mode.is_none()
        && settings.profile.agent.is_none()
        || settings.profile.asks == Some(true);
    let mut session = Session::new(key.clone(), settings, None, cx.now);
    session.queue_mut().add(job);
    state.insert(session);
    let reply = Reply::Queued { key, job: id.clone(), warn_of_approval };
    Ok(Effect { text: Some((id, request.text)), ..Effect::reply(reply, caller) })
}

fn make_job(
    state: &State,
    session: &Session,
    request: &Request,
    origin: TurnId,
    cx: &Context,
) -> Result<Job, String> {
    if state.pending_jobs() >= MAX_PENDING_JOBS {
        return Err(format!("{MAX_PENDING_JOBS} jobs are pending, which is the most."));
    }
    check_prompt(&request.text, session.key().harness)?;
    if request.daily && !matches!(request.when, When::At(_)) {
        return Err("--daily needs a time of day, such as \"at 3am\".".to_owned());
    }
    let due = due_of(state, session, &request.when, cx)?;
    let repeat = request.daily.then(|| Repeat {
        new_session: request.new_session,
        ..daily::repeat(&request.when, due.time(), session, cx)
    });
    let kind = JobKind::Prompt { preview: preview(&request.text), origin };
    Ok(Job::new(session.unused_job_id(cx.now), kind, due, cx.now)
        .with_text(prompt_digest(&request.text))
        .repeating(repeat))
}

/// As much of a prompt as the state keeps.
pub fn preview(prompt: &str) -> String {
    text::excerpt(prompt, 200)
}

pub fn due_of(state: &State, session: &Session, when: &When, cx: &Context) -> Result<Due, String> {
    let moment = match when {
        When::Now => return Ok(Due::Asap(cx.now)),
        When::At(typed) => check_ahead(typed.moment, cx).map(|()| typed.moment)?,
        When::Reset => shared_limits::next_reset(state, session, cx.now).ok_or(
            "This account's next reset is not known: no limit is in force, and its usage has not been read. \
             Name a time, or run \"auto-continue usage --refresh\" first.",
        )?,
    };
    Ok(Due::At(cx.settings.padded(moment)))
}

pub fn check_ahead(time: Moment, cx: &Context) -> Result<(), String> {
    match time.at < cx.now - minutes(1) {
        true => Err(format!("{} has passed.", text::time(time.at, cx))),
        false => Ok(()),
    }
}

pub fn check_text(text: &str) -> Result<(), String> {
    if text.trim().is_empty() {
        Err("The prompt is empty.".to_owned())
    } else if text.len() > MAX_PROMPT_BYTES {
        Err(PROMPT_TOO_LARGE.to_owned())
    } else if parse::arguments(text).is_some() {
        Err("The prompt is itself an auto-continue command.".to_owned())
    } else {
        Ok(())
    }
}

/// A slash command that would reach the model as text, or end the session, is refused.
pub fn check_prompt(text: &str, harness: Harness) -> Result<(), String> {
    check_text(text)?;
    let Some((name, arguments)) = parse::slash_command(text) else { return Ok(()) };
    match harness.traits().slash_commands {
        SlashCommands::All if !parse::leaves_session(name) => Ok(()),
        SlashCommands::Only(names) if names.contains(&name) && arguments.trim().is_empty() => {
            Ok(())
        }
        _ => Err(format!(
            "/{name} can be run in {} only by typing it there. To send this as text, begin it with another word.",
            harness.label()
        )),
    }
}

/// The user hears once a session that the work may wait for approval.
pub fn should_warn_of_approval(session: &mut Session) -> bool {
    session.settings().profile.asks == Some(true)
        && session.conversation_mut().is_some_and(|it| it.warn_of_approval())
}
