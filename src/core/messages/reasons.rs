//! Why a job is where it is.

use super::{excerpt, time, tokens};
use crate::core::{
    CAP, Cancel, Context, DelayCause, HandOff, Hold, Job, JobState, OwnWait, Session, Wait, Work,
    World,
};

pub fn kind(job: &Job) -> &'static str {
    match job.work {
        Work::Continuation | Work::StandIn => "continuation",
        Work::Prompt { .. } => "prompt",
        Work::Warmup { .. } => "warmup",
    }
}

/// A job counts as running only once the harness has taken it up.
pub fn state(job: &Job) -> &'static str {
    match job.state {
        JobState::Scheduled | JobState::Sent => "scheduled",
        JobState::Held(_) => "held",
        JobState::Running { .. } => "running",
        JobState::Done => "done",
        JobState::Failed(_) => "failed",
        JobState::Cancelled(_) => "cancelled",
    }
}

/// When a job is expected to go, or when it went.
pub fn expected(world: &World, session: &Session, job: &Job, cx: &Context) -> jiff::Timestamp {
    let put_off =
        (job.state == JobState::Scheduled).then(|| world.waiting(session, job, cx)).flatten();
    match put_off.filter(|it| matches!(it.why, Wait::QuietHours | Wait::Reserve)) {
        Some(waiting) => waiting.until.unwrap_or(job.due),
        None if job.is_waiting() => session.due(job),
        None => job.due,
    }
}

pub fn reason(world: &World, session: &Session, job: &Job, cx: &Context) -> Option<String> {
    let reason = match &job.state {
        JobState::Scheduled => {
            world.waiting(session, job, cx).and_then(|it| wait(&it.why, session, job, cx))
        }
        JobState::Held(why) => Some(hold(why, session, cx)),
        JobState::Sent => Some("sent, waiting for the harness to take it up".to_owned()),
        JobState::Running { approval: Some(_) } => Some("needs approval".to_owned()),
        JobState::Running { .. } => session.run.is_some().then(|| "headless".to_owned()),
        JobState::Done => None,
        JobState::Failed(why) => Some(why.clone()),
        JobState::Cancelled(why) => Some(cancel(*why).to_owned()),
    };
    match &job.work {
        Work::Warmup { last_result: Some(result), .. } if reason.is_none() && job.is_finished() => {
            Some(result.clone())
        }
        Work::Warmup { last_result: Some(result), .. } if reason.is_none() => {
            Some(format!("last result: {result}"))
        }
        _ => reason,
    }
}

fn wait(why: &Wait, session: &Session, job: &Job, cx: &Context) -> Option<String> {
    let stop = session.live_stop();
    let harness = session.key.harness.label();
    Some(match why {
        Wait::Time | Wait::Reset | Wait::Turn
            if stop.is_some_and(|it| it.own_wait == OwnWait::Retry) =>
        {
            format!("{harness} is waiting to retry by itself, and goes first")
        }
        Wait::Time if job.is_continuation() => "backing off after a service error".to_owned(),
        Wait::Time => return None,
        Wait::Reset => match stop.map(|stop| (stop.reset(), stop.timing.lifts_at)) {
            Some((Some(reset), lifts_at)) if reset.at < lifts_at => "the reset is late".to_owned(),
            Some((Some(_), _)) => "waiting for the reset".to_owned(),
            _ => "the limit named no reset time, so this is a guess".to_owned(),
        },
        Wait::Delayed(DelayCause::Refused) => {
            format!("refused; attempt {} of {} is next", job.attempts + 1, cx.settings.retries)
        }
        Wait::Delayed(DelayCause::Late) => {
            "it is late, so it gives five minutes' notice".to_owned()
        }
        Wait::Delayed(DelayCause::NoWindow) => {
            format!("its window seems to have gone; {harness} will tell within a minute")
        }
        Wait::Behind(id) => format!("after {id}"),
        Wait::Turn => "waiting for the running turn to end".to_owned(),
        Wait::QuietHours => "put off until quiet_hours end".to_owned(),
        Wait::Reserve => "less than reserve_percent of the usage window is left".to_owned(),
        Wait::Probe => "another job went first, to see that the limit has lifted".to_owned(),
        Wait::Slots => {
            format!("waiting for one of {} slots (max_parallel)", cx.settings.max_parallel)
        }
        Wait::Rank => "an older job, or one with a higher priority, goes first".to_owned(),
    })
}

fn hold(why: &Hold, session: &Session, cx: &Context) -> String {
    let stop = session.stop.as_ref();
    match why {
        Hold::BrokenSettings(problem) => {
            format!("the settings are broken: {}", excerpt(problem, 300))
        }
        Hold::HandOff => match stop.map(|stop| &stop.hand_off) {
            Some(HandOff::To { successor, .. }) => {
                format!(
                    "the work moved to {} session {}",
                    successor.harness.label(),
                    successor.short()
                )
            }
            _ => "the work moved to another session".to_owned(),
        },
        Hold::FarReset => {
            let reset = stop.map_or(cx.now, |stop| stop.timing.lifts_at);
            format!("the reset, {}, is more than 24 h after the stop", time(reset, cx))
        }
        Hold::LargeContext => format!(
            "it would re-read about {} tokens, more than max_context_tokens",
            tokens(session.tokens.unwrap_or_default())
        ),
        Hold::Capped => format!("the work before it met the cap of {CAP} continuations"),
        Hold::Vanished if session.key.harness.continues_by_itself() => {
            "the session closed while it waited; reopening it lifts this".to_owned()
        }
        Hold::Vanished => "the session closed while it waited".to_owned(),
        Hold::Behind(id) => format!("{id}, which goes before it, is held"),
        Hold::NoWayIn(why) | Hold::CannotSend(why) => excerpt(why, 300),
        Hold::User => "you paused it".to_owned(),
        Hold::AfterFailure(id) => format!("{id}, which went before it, did not finish"),
        Hold::NoReceipt => "it was sent, but the harness did not take it up".to_owned(),
        Hold::MaybeSent => {
            "its resumer died during the send, so it may have run already".to_owned()
        }
        Hold::Stale => "it is stale: far later than it was meant to go".to_owned(),
        Hold::Opened => {
            "you opened the session during its headless run, which was ended".to_owned()
        }
        Hold::Silent => "its headless run showed no sign of life, and was ended".to_owned(),
    }
}

fn cancel(why: Cancel) -> &'static str {
    match why {
        Cancel::User => "you cancelled it",
        Cancel::Off => "auto-continue was turned off",
        Cancel::Message => "you sent a message",
        Cancel::MovedOn => "the session had a healthy turn",
        Cancel::WaitCancelled => "you cancelled the wait",
        Cancel::Left => "you left the conversation",
        Cancel::Replaced => "a later prompt took its place",
        Cancel::Interrupted => "you interrupted its turn",
        Cancel::Expired => "it was held for two weeks",
        Cancel::LeftToHarness => "no longer held, and left to the harness's own wait",
        Cancel::NotALimit => "the session failed in a way that waiting will not mend",
    }
}

/// The command that gets a held job going.
pub fn remedy(job: &Job, voice: &str) -> Option<String> {
    Some(match job.hold()? {
        Hold::BrokenSettings(_) => format!("{} doctor", super::SHELL),
        Hold::NoWayIn(_) => format!("{voice} now {}", job.id),
        Hold::Behind(id) => format!("{voice} release {id}"),
        _ => format!("{voice} release {}", job.id),
    })
}
