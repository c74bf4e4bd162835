//! What we answer to Codex's hooks.

use serde_json::json;

use crate::harness::hook_input::{Answer, HookOutcome, notice_and_context};

const HANDLED: &str = "The user's $auto-continue line was a command to a plugin, and has been \
    handled. Do not act on it. Go on with your work.";

/// One key that Codex does not expect from an event fails the hook, and lets a prompt through.
pub fn answer(event: &str, outcome: HookOutcome) -> Answer {
    match (event, outcome.reply.or(outcome.block)) {
        ("PreCompact", Some(reason)) => {
            Answer::Json(json!({ "continue": false, "stopReason": reason }))
        }
        // Blocking a prompt that joined a running turn would end that turn.
        (_, Some(reply)) if outcome.mid_turn => {
            notice_and_context(event, Some(reply), Some(HANDLED.to_owned()))
        }
        (_, Some(reason)) => Answer::Json(json!({ "decision": "block", "reason": reason })),
        ("UserPromptSubmit" | "SessionStart", None) => {
            notice_and_context(event, outcome.notice, outcome.context)
        }
        ("PostModelRequest" | "SessionEnd", None) => Answer::Nothing,
        (_, None) => notice_and_context(event, outcome.notice, None),
    }
}
