//! Why a job is where it is.

use jiff::Timestamp;

use super::names::SHELL;
use crate::core::text::{excerpt, time, tokens};
use crate::core::{
    CAP, Cancel, Context, DelayCause, Fallback, HandOff, Hold, Job, JobKind, JobState, Session,
    Standing, State, TurnState, Wait, waiting,
};

/// When a job is expected to go, or when it went.
pub fn expected(state: &State, session: &Session, job: &Job, cx: &Context) -> Timestamp {
    let put_off = job.is_scheduled().then(|| waiting(state, session, job, cx)).flatten();
    match put_off.filter(|it| matches!(it.why, Wait::QuietHours | Wait::Reserve | Wait::Reset)) {
        Some(waiting) => waiting.until.unwrap_or(job.due().time()),
        None if job.is_waiting() => session.earliest(job),
        None => job.due().time(),
    }
}

pub fn reason(state: &State, session: &Session, job: &Job, cx: &Context) -> Option<String> {
    let reason = match job.state() {
        JobState::Scheduled => {
            waiting(state, session, job, cx).and_then(|it| wait(&it.why, session, job, cx))
        }
        JobState::Held(why) => Some(hold(why, session, cx)),
        JobState::Sent => Some("sent, waiting for the harness to take it up".to_owned()),
        JobState::Running { approval: Some(_) } => Some("needs approval".to_owned()),
        JobState::Running { .. } => running(session).map(str::to_owned),
        JobState::Done => None,
        JobState::CutShort => Some(match session.queue().sequel(job.id()) {
            Some(sequel) => format!("cut short, and continued as {}", sequel.id()),
            None => "cut short, and not continued".to_owned(),
        }),
        JobState::Failed(why) if job.is_open_failure() => Some(why.clone()),
        JobState::Failed(why) => Some(format!("{}; you dismissed it", why.trim_end_matches('.'))),
        JobState::Cancelled(why) if session.cancelled_mid_turn() == Some(job.id()) => {
            let turn = match session.aborts_cancelled_turn() {
                true => "its turn is being stopped",
                false => "its turn goes on until you interrupt it in its window",
            };
            Some(format!("{}; {turn}", cancel(*why)))
        }
        JobState::Cancelled(why) => Some(cancel(*why).to_owned()),
    };
    let parts: Vec<_> = match job.kind() {
        JobKind::Warmup { last_result: Some(result) } if reason.is_none() => {
            vec![if job.is_finished() { result.clone() } else { format!("last result: {result}") }]
        }
        _ => reason.into_iter().chain(fallbacks(session, job)).collect(),
    };
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// The fallback that a continuation takes, and those that it has passed over.
fn fallbacks(session: &Session, job: &Job) -> Vec<String> {
    let taken = job.fallback().map(|entry| match entry {
        Fallback::Model(model) => format!("on the fallback model {}", excerpt(model, 60)),
        Fallback::Harness { harness, .. } => format!("moving to {}", harness.label()),
    });
    let stop = session
        .last_stop()
        .filter(|stop| job.is_continuation() && (!job.is_finished() || job.since() > stop.at()));
    let notes =
        stop.into_iter().flat_map(|stop| &stop.fallbacks().notes).map(|note| excerpt(note, 160));
    taken.into_iter().chain(notes).collect()
}

fn running(session: &Session) -> Option<&'static str> {
    match session.turn().map(|turn| turn.state()) {
        _ if session.queue().run().is_some() => Some("headless"),
        Some(TurnState::AwaitingAgents) => Some("its background agents are still working"),
        _ => None,
    }
}

fn wait(why: &Wait, session: &Session, job: &Job, cx: &Context) -> Option<String> {
    let harness = session.key().harness.label();
    let attempt = || format!("attempt {} of {} is next", job.attempts() + 1, cx.settings.retries);
    Some(match why {
        Wait::Time | Wait::Reset | Wait::Turn
            if session.harness_will_continue() && session.native_wait().holds_turn() =>
        {
            format!("{harness} is waiting to retry by itself, and goes first")
        }
        Wait::Time if job.is_continuation() => "backing off after a service error".to_owned(),
        Wait::Time => return None,
        Wait::Reset if job.attempts() > 0 => format!("refused; {}", attempt()),
        Wait::Reset => match session
            .stop()
            .map(|stop| (stop.timing().reset(), stop.timing().lifts_at, stop.standing()))
        {
            Some((Some(reset), lifts_at, Standing::Confirmed)) if reset.at < lifts_at => {
                "the reset is late".to_owned()
            }
            Some((None, ..)) => "the limit named no reset time, so this is a guess".to_owned(),
            _ => "waiting for the reset".to_owned(),
        },
        Wait::Delayed(DelayCause::Refused) => format!("refused; {}", attempt()),
        Wait::Delayed(DelayCause::Late) => {
            "it is late, so it gives five minutes' notice".to_owned()
        }
        Wait::Delayed(DelayCause::NoWindow) => {
            format!("its window seems to have gone; {harness} will tell within a minute")
        }
        Wait::Behind(id) => format!("after {id}"),
        Wait::Worktree(id) => format!("after {id}, which is in the same worktree"),
        Wait::Turn
            if session.turn().is_some_and(|turn| *turn.state() == TurnState::AwaitingAgents) =>
        {
            "waiting for the session's background agents".to_owned()
        }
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
    let stop = session.stop();
    match why {
        Hold::BrokenSettings(problem) => {
            format!("the settings are broken: {}", excerpt(problem, 300))
        }
        Hold::HandOff => match stop.map(|stop| stop.hand_off()) {
            Some(HandOff::Transferred(to)) if to.is_awaiting() => {
                format!("the work moved to {}", to.harness.label())
            }
            Some(hand_off) if let Some(to) = hand_off.successor() => {
                format!("the work moved to {} session {}", to.harness.label(), to.short())
            }
            _ => "the work moved to another session".to_owned(),
        },
        Hold::FarReset => {
            let reset = stop.map_or(cx.now, |stop| stop.timing().lifts_at);
            format!("the reset, {}, is more than 24 h after the stop", time(reset, cx))
        }
        Hold::LargeContext => format!(
            "it would re-read about {} tokens, more than max_context_tokens",
            tokens(session.tokens().unwrap_or_default())
        ),
        Hold::Capped => format!("the work before it met the cap of {CAP} continuations"),
        Hold::Vanished if session.key().harness.traits().prompts_itself => {
            "the session closed while it waited; reopening it lifts this".to_owned()
        }
        Hold::Vanished => "the session closed while it waited".to_owned(),
        Hold::Behind(id) => format!("{id}, which goes before it, is held"),
        Hold::NoWayIn(why) | Hold::CannotSend(why) => excerpt(why, 300),
        Hold::Editing(_) => "it is open in an editor".to_owned(),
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
        Hold::Transferred => "the work moved to another session".to_owned(),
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
        Cancel::Replaced => "a later turn took its place",
        Cancel::Interrupted => "you interrupted its turn",
        Cancel::Expired => "it was held for two weeks",
        Cancel::LeftToHarness => "no longer held, and left to the harness's own wait",
        Cancel::NotALimit => "the session failed in a way that waiting will not mend",
        Cancel::TakenBack => "the work went back to the session that it came from",
        Cancel::FallbackRefused => "it was refused before any work, so the work stays where it was",
    }
}

/// The command that gets a held job going.
pub fn remedy(job: &Job, prefix: &str) -> Option<String> {
    Some(match job.hold()? {
        Hold::Editing(_) => return None,
        Hold::BrokenSettings(_) => format!("{SHELL} config edit"),
        Hold::NoWayIn(_) => format!("{prefix} now {}", job.id()),
        Hold::Behind(id) => format!("{prefix} release {id}"),
        _ => format!("{prefix} release {}", job.id()),
    })
}
