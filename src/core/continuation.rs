//! What we say to the model.

use std::fmt::Write;

use jiff::Timestamp;

use crate::core::{Session, Site, StalledAgent, Standing, Stop, text};

/// What every continuation and every brief begins with.
pub const MARKER: &str = "[auto-continue]";

pub const WARMUP_PROMPT: &str = "Reply with the word ok.";

/// The prompt that continues a session's stop, if it is sent at `now`.
pub fn continuation_text(session: &Session, now: Timestamp) -> String {
    let stop = session.last_stop();
    let own = session.armed().and_then(|armed| armed.message.clone());
    let mut text = format!("{MARKER} {}", own.unwrap_or_else(|| usual_text(session, stop)));
    if stop.is_some_and(|stop| stop.site_of_work() == Site::WrapUp) {
        text += " The instruction to wrap up no longer applies.";
    }
    let mut ready =
        session.stalled_agents().iter().filter(|agent| can_go_on(agent, stop, now)).peekable();
    if ready.peek().is_some() {
        text += " The limit ended these subagents. Send each a message so that it goes on from \
                 where it stopped, and do not start its task again:";
    }
    for agent in ready {
        let _ = write!(text, "\n- {} ({})", agent.id, text::excerpt(&agent.description, 80));
    }
    if stop.is_some_and(Stop::worktree_changed) {
        let space = if text.contains('\n') { '\n' } else { ' ' };
        let _ = write!(
            text,
            "{space}The worktree changed while you waited, so re-read any file before you edit it."
        );
    }
    text
}

/// Whether the limit that ended a subagent has reset, or is the stop's and has lifted early.
pub fn can_go_on(agent: &StalledAgent, stop: Option<&Stop>, now: Timestamp) -> bool {
    let has_lifted = |stop: &Stop| {
        stop.standing() == Standing::LiftedEarly && stop.refusal().scope == agent.failure.scope
    };
    agent.failure.reset.is_none_or(|reset| reset.at <= now) || stop.is_some_and(has_lifted)
}

fn usual_text(session: &Session, stop: Option<&Stop>) -> String {
    let subject = match stop.map(|stop| stop.site_of_work()) {
        Some(Site::Subagents) => "Your subagents were",
        Some(Site::Compaction) => "Compacting this conversation was",
        _ => "Your last turn was",
    };
    let cause = match stop {
        Some(stop) if !stop.is_limit() && !began_with_a_limit(session) => "a passing service error",
        _ if session.borrowed_model().is_some() => "a usage limit on another model",
        _ => "a usage limit, which has now reset",
    };
    format!(
        "This message is automatic. {subject} cut short by {cause}. Before you go on, check the \
         present state of the work, subagents included. Then continue from where you stopped, and \
         repeat nothing that is already done."
    )
}

/// Whether the continuation has waited out a limit. If a service error then turned it away, that is
/// the latest stop, but it is not what cut the work short.
fn began_with_a_limit(session: &Session) -> bool {
    let job = session.queue().continuation();
    job.is_some_and(|job| session.timeline().was_limited_after(job.asked()))
}
