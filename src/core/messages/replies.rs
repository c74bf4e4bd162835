//! Answers to commands, and the lines that a session shows. `voice` is how the user calls us.

use super::{SHELL, excerpt, expected, kind, reason, remedy, span, state, time, tokens};
use crate::core::{
    CAP, Context, Fate, Harness, Job, JobAction, JobId, JobState, Session, SessionState, Stop,
    Work, World, hours, seconds,
};

/// Why the harness's own continuation may not pass.
#[derive(Clone, Debug, PartialEq)]
pub enum Blocked {
    AlreadyContinued,
    Declined,
    Capped,
    MovedOn,
    Pending(JobId),
}

fn lines(lines: impl IntoIterator<Item = Option<String>>) -> String {
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

fn around(at: jiff::Timestamp, cx: &Context) -> String {
    let ahead = at.duration_since(cx.now);
    if ahead <= seconds(1) {
        "now".to_owned()
    } else if ahead < hours(24) {
        format!("around {} (in {})", time(at, cx), span(ahead))
    } else {
        format!("around {}", time(at, cx))
    }
}

/// What a job is, in a few words.
pub fn label(job: &Job) -> String {
    match &job.work {
        Work::Prompt { preview, .. } => format!("prompt \"{}\"", excerpt(preview, 40)),
        Work::Warmup { daily: Some(_), .. } => "daily warmup".to_owned(),
        _ if job.part > 1 => format!("{}, part {}", kind(job), job.part),
        _ => kind(job).to_owned(),
    }
}

/// One job: what it is, what will happen to it and when, and what the user can do.
pub fn job_line(world: &World, session: &Session, job: &Job, voice: &str, cx: &Context) -> String {
    let why = reason(world, session, job, cx);
    let what = match (&job.state, why) {
        (JobState::Scheduled, why) => {
            let at = expected(world, session, job, cx);
            match why {
                Some(why) if at <= cx.now => format!("goes next: {why}"),
                Some(why) => format!("goes {}: {why}", around(at, cx)),
                None => format!("goes {}", around(at, cx)),
            }
        }
        (JobState::Sent, _) => "is being sent".to_owned(),
        (JobState::Failed(_), Some(why)) => format!("failed: {}", why.trim_end_matches('.')),
        (_, Some(why)) => format!("is {}: {}", state(job), why.trim_end_matches('.')),
        (_, None) => format!("is {}", state(job)),
    };
    let remedy = remedy(job, voice).map(|command| format!(" To go on: {command}"));
    format!("{} ({}) {what}.{}", job.id, label(job), remedy.unwrap_or_default())
}

/// The line that stays under the prompt while something is pending.
pub fn footer(world: &World, session: &Session, cx: &Context) -> Option<String> {
    let voice = session.key.harness.command();
    let queue = session.queue();
    let Some(job) = queue.first() else {
        return session.live_stop().filter(|stop| stop.fate == Fate::Capped).map(|_| capped());
    };
    let at = time(expected(world, session, job, cx), cx);
    let prompts = match queue.iter().filter(|job| job.is_prompt()).count() {
        0 => String::new(),
        1 => " · 1 prompt queued".to_owned(),
        count => format!(" · {count} prompts queued"),
    };
    Some(match remedy(job, voice) {
        Some(command) => format!("Held{prompts} · {command}"),
        None if job.is_continuation() => {
            format!("Auto-continue armed, resumes around {at}{}{prompts}", part(job))
        }
        None => format!("Next prompt around {at}{prompts}"),
    })
}

fn part(job: &Job) -> String {
    if job.part > 1 { format!(" · part {} pending", job.part) } else { String::new() }
}

/// What a session is told of its continuation.
pub fn resuming(world: &World, session: &Session, job: &Job, voice: &str, cx: &Context) -> String {
    if job.state != JobState::Scheduled {
        return job_line(world, session, job, voice, cx);
    }
    let when = around(expected(world, session, job, cx), cx);
    let cost =
        session.tokens.map(|count| format!(" It will re-read about {} tokens.", tokens(count)));
    let cost = cost.unwrap_or_default();
    format!(
        "Auto-continue armed, resumes {when}{}.{cost} To cancel: {voice} cancel {}",
        part(job),
        job.id
    )
}

pub fn capped() -> String {
    format!(
        "Stopped at the cap of {CAP} continuations in a row. Any message re-enables auto-continue."
    )
}

pub fn how_to_arm(harness: Harness, stop: &Stop) -> String {
    let menu = if harness.continues_by_itself() && stop.is_far() {
        "close any menu with Esc and "
    } else {
        ""
    };
    format!("To resume this session after the reset, {menu}type {} on", harness.command())
}

/// What may keep the work from running unattended.
fn caveats(session: &Session) -> [Option<String>; 2] {
    let asks = session.setup.profile.asks == Some(true);
    let approval = match session.is_open() {
        true => "This session asks before it acts, so the work may wait for your approval.",
        false => "This session asks for approval before it acts, and a headless run is denied it.",
    };
    let closed = "The session is closed, so it will run headless.";
    [(!session.is_open()).then(|| closed.to_owned()), asks.then(|| approval.to_owned())]
}

pub fn armed(world: &World, session: &Session, voice: &str, cx: &Context) -> String {
    let outlook = match session.continuation() {
        Some(job) => resuming(world, session, job, voice, cx),
        None if session.state() == SessionState::Capped => capped(),
        None => "Auto-continue armed. If this session stops on a usage limit, it resumes after the reset."
            .to_owned(),
    };
    let detached = session.is_open() && session.may_go_headless();
    let detached = detached.then(|| "If it is closed by then, it continues headless.".to_owned());
    lines([Some(outlook), detached].into_iter().chain(caveats(session)))
}

pub fn disarmed(session: &Session, cancelled: bool, voice: &str) -> String {
    let off = match cancelled {
        true => {
            "Auto-continue off. The pending continuation is cancelled, so nothing resumes after the reset."
        }
        false => "Auto-continue off.",
    };
    let prompts: Vec<_> = session.queue().iter().map(|job| job.id.as_str()).collect();
    let queued = (!prompts.is_empty()).then(|| {
        format!(
            "Queued prompts will still be sent: {}. To drop one: {voice} cancel ID",
            prompts.join(", ")
        )
    });
    lines([Some(off.to_owned()), queued])
}

pub fn queued(
    world: &World,
    session: &Session,
    id: &JobId,
    replaced: bool,
    voice: &str,
    cx: &Context,
) -> String {
    let job =
        session.job(id).map(|job| format!("Queued: {}", job_line(world, session, job, voice, cx)));
    let replaced = replaced.then(|| {
        format!(
            "It takes the pending continuation's place. To put that back in front of it: {voice} on"
        )
    });
    lines([job, replaced].into_iter().chain(caveats(session)))
}

pub fn status(world: &World, session: &Session, voice: &str, cx: &Context) -> String {
    let head = match (
        session.continuation().filter(|job| job.work == Work::Continuation),
        session.armed(),
    ) {
        (Some(job), _) => resuming(world, session, job, voice, cx),
        (None, Some(armed)) if armed.detached => {
            "Auto-continue is on for this session, detached.".to_owned()
        }
        (None, Some(_)) => "Auto-continue is on for this session.".to_owned(),
        (None, None) => format!("Auto-continue is off for this session. To arm it: {voice} on"),
    };
    let stop = session.live_stop().filter(|_| session.continuation().is_none());
    let stop = stop.and_then(|stop| match stop.fate {
        Fate::Capped => {
            Some(format!("It met the cap of {CAP} continuations. To resume it: {voice} on"))
        }
        _ => Some(format!(
            "The limit resets at {}.",
            time(stop.reset().filter(|it| it.at > cx.now)?.at, cx)
        )),
    });
    let shown = |(other, job): &(&Session, &Job)| {
        let is_headline =
            other.key == session.key && job.work == Work::Continuation && job.is_waiting();
        (!job.is_finished() || job.is_news(cx.now)) && !is_headline
    };
    let mut jobs: Vec<_> = world.jobs().filter(shown).collect();
    jobs.sort_by_key(|(other, job)| (other.key != session.key, job.due));
    let more = jobs.len().checked_sub(10).filter(|more| *more > 0);
    let more = more.map(|more| format!("And {more} more: {SHELL} list"));
    let jobs = jobs.iter().take(10).map(|(other, job)| {
        let line = job_line(world, other, job, voice, cx);
        Some(if other.key == session.key {
            line
        } else {
            format!("{}: {line}", super::session(other))
        })
    });
    lines([Some(head), stop].into_iter().chain(jobs).chain([more]))
}

pub fn help(voice: &str) -> String {
    let rows = [
        ("[on [detached]]", "resume this session after a usage limit"),
        ("off", "disarm it, and cancel the continuation"),
        ("[at TIME] PROMPT", "queue a prompt"),
        ("status", "show this session and the jobs"),
        ("cancel|hold|release|now [ID|all]", "drop, pause, unpause or force a job"),
    ];
    lines(rows.map(|(arguments, meaning)| Some(format!("{voice} {arguments}: {meaning}"))))
}

pub fn nothing_to(action: JobAction) -> String {
    let verb = if action == JobAction::Now { "send" } else { action.verb() };
    format!("There is nothing to {verb}.")
}

pub fn handed_off(sessions: &[&Session], here: Harness) -> String {
    let voice = here.command();
    lines(sessions.iter().map(|old| {
        let target = &old.queue().into_iter().find(|job| old.stop_before(job).is_some())?.id;
        Some(format!(
            "Held the stopped session ({}), since you are taking up its work here. To let it resume \
             anyway: {voice} release {target}",
            super::session(old)
        ))
    }))
}

pub fn own_wait_blocked(harness: Harness) -> String {
    format!("{}'s own continuation will be blocked.", harness.label())
}

pub fn own_wait_dropped(session: &Session) -> String {
    let harness = session.key.harness;
    let hint = (session.queue().is_empty())
        .then(|| format!(" Nothing will resume it unless you type {} on", harness.command()));
    format!(
        "This command cancelled {}'s own wait for the reset.{}",
        harness.label(),
        hint.unwrap_or_default()
    )
}

/// Why the harness's own continuation was dropped. The harness goes on to say that the task did
/// not resume, so this must tell the whole truth.
pub fn blocked(session: &Session, why: &Blocked, cx: &Context) -> String {
    let voice = session.key.harness.command();
    let truth = match why {
        Blocked::AlreadyContinued => "auto-continue has already resumed this task".to_owned(),
        Blocked::Declined if session.head().is_some() => {
            "your queued prompt goes instead".to_owned()
        }
        Blocked::Declined => format!("you cancelled it. To resume: {voice} on"),
        Blocked::Capped => {
            format!("the cap of {CAP} continuations is met. Any message re-enables it")
        }
        Blocked::MovedOn => "the work has moved on since the limit".to_owned(),
        Blocked::Pending(id) => match session
            .job(id)
            .and_then(|job| Some((job, remedy(job, voice)?)))
        {
            Some((_, command)) => format!("this session is held. To resume: {command}"),
            None => {
                let due = session.job(id).map_or(cx.now, |job| session.due(job));
                let when =
                    if due > cx.now { around(due, cx) } else { "when its turn comes".to_owned() };
                format!("auto-continue resumes this task {when}")
            }
        },
    };
    format!("{}'s own continuation was skipped: {truth}", session.key.harness.label())
}

/// Why a job that the harness had parked was stopped on its way to the model.
pub fn withheld(id: &JobId, job: Option<&Job>) -> String {
    let state = job.map_or("gone", state);
    format!("auto-continue withheld an earlier copy of job {id}, which is now {state}.")
}
