//! Sentences about one job or one session, from which replies, notices and reports are made.

use jiff::Timestamp;

use super::names::{SHELL, label};
use super::reasons::{expected, reason, remedy};
use crate::core::text::{excerpt, span, time, tokens};
use crate::core::{CAP, Changes, Context, Job, JobState, Session, State, Trouble, hours, seconds};

/// The lines that are there, one under another.
pub fn join(lines: impl IntoIterator<Item = Option<String>>) -> String {
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

pub fn around(at: Timestamp, cx: &Context) -> String {
    let ahead = at.duration_since(cx.now);
    if ahead <= seconds(1) {
        "now".to_owned()
    } else if ahead < hours(24) {
        format!("around {} (in {})", time(at, cx), span(ahead))
    } else {
        format!("around {}", time(at, cx))
    }
}

/// One job: what it is, what will happen to it and when, and what the user can do.
pub fn job_line(state: &State, session: &Session, job: &Job, prefix: &str, cx: &Context) -> String {
    let stage: &str = job.state().into();
    let what = match (job.state(), reason(state, session, job, cx)) {
        (JobState::Scheduled, why) => {
            let at = expected(state, session, job, cx);
            match why {
                Some(why) if at <= cx.now => format!("goes next: {why}"),
                Some(why) => format!("goes {}: {why}", around(at, cx)),
                None => format!("goes {}", around(at, cx)),
            }
        }
        (JobState::Sent, _) => "is being sent".to_owned(),
        (JobState::Failed(_), Some(why)) => format!("failed: {why}"),
        (_, Some(why)) => format!("is {stage}: {why}"),
        (_, None) => format!("is {stage}"),
    };
    let remedy = remedy(job, prefix).map(|command| format!(" To go on: {command}"));
    format!(
        "{} ({}) {}.{}",
        job.id(),
        label(job),
        what.trim_end_matches('.'),
        remedy.unwrap_or_default()
    )
}

/// What came of a job that ran: how long it took, what it changed, and what the agent said last.
pub fn outcome_line(job: &Job) -> Option<String> {
    let outcome = job.outcome()?;
    let mut line = format!("Ran {}", span(job.ran_for()?));
    if let Changes::Measured(Some(diffstat)) = &outcome.changes {
        line += &format!(", {diffstat}");
    }
    let said =
        outcome.last_message.as_ref().map(|message| format!(" \"{}\"", excerpt(message, 160)));
    Some(format!("{line}.{}", said.unwrap_or_default()))
}

/// The line that stays under the prompt while something is pending.
pub fn footer(state: &State, session: &Session, cx: &Context) -> Option<String> {
    let queue = session.queue().waiting();
    let Some(job) = queue.first() else {
        return session.stop().filter(|stop| stop.is_capped()).map(|_| capped());
    };
    let at = time(expected(state, session, job, cx), cx);
    let prompts = match queue.iter().filter(|job| job.is_prompt()).count() {
        0 => String::new(),
        1 => " · 1 prompt queued".to_owned(),
        count => format!(" · {count} prompts queued"),
    };
    Some(match remedy(job, session.key().harness.command()) {
        Some(command) => format!("Held{prompts} · {command}"),
        None if job.is_continuation() => {
            format!("Auto-continue armed, resumes around {at}{}{prompts}", part(job))
        }
        None => format!("Next prompt around {at}{prompts}"),
    })
}

fn part(job: &Job) -> String {
    if job.part() > 1 { format!(" · part {} pending", job.part()) } else { String::new() }
}

/// What a session is told of its continuation.
pub fn resuming(state: &State, session: &Session, job: &Job, prefix: &str, cx: &Context) -> String {
    if !job.is_scheduled() || session.stop().is_some_and(|stop| stop.fallbacks().tried > 0) {
        return job_line(state, session, job, prefix, cx);
    }
    let when = around(expected(state, session, job, cx), cx);
    let cost =
        session.tokens().map(|count| format!(" It will re-read about {} tokens.", tokens(count)));
    format!(
        "Auto-continue armed, resumes {when}{}.{} To cancel: {prefix} cancel {}",
        part(job),
        cost.unwrap_or_default(),
        job.id()
    )
}

pub fn capped() -> String {
    format!(
        "Stopped at the cap of {CAP} continuations in a row. Any message re-enables auto-continue."
    )
}

/// Something that needs the user, with the shell command that deals with it.
pub fn trouble(state: &State, session: &Session, trouble: &Trouble, cx: &Context) -> String {
    let arm = format!("{SHELL} on --session {}", session.key().short());
    match trouble {
        Trouble::Job(job) if job.is_open_failure() => {
            let (id, key) = (job.id(), session.key());
            // A daily prompt's run leaves the prompt itself to be released.
            let retry = if job.is_continuation() {
                format!(" To try again: {arm} ·")
            } else if job.is_prompt() && job.file_id() == id {
                let place = match session.conversation() {
                    Some(_) => format!("--session {}", key.short()),
                    None => "--new".to_owned(),
                };
                format!(" To queue it again: {SHELL} add {place} PROMPT ·")
            } else {
                String::new()
            };
            let line = job_line(state, session, job, SHELL, cx);
            format!("{line}{retry} To dismiss it: {SHELL} cancel {id}")
        }
        Trouble::Job(job) => job_line(state, session, job, SHELL, cx),
        Trouble::Capped => capped(),
        Trouble::Unresumed(stop) => {
            let why = if session.armed().is_some() { "was not resumed" } else { "is not armed" };
            format!("stopped at {}, and {why}. To resume it: {arm}", time(stop.at(), cx))
        }
        Trouble::TurnFailed(why) => format!("its last turn failed: {}", excerpt(why, 300)),
    }
}
