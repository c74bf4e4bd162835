//! What we answer to Claude Code's hooks, and to our mod.

use serde_json::{Value, json};

use super::wake::Wake;
use crate::core::{Author, Event, Session};
use crate::harness::hook_input::{Answer, HookAction, HookInput, HookOutcome, notice_and_context};
use crate::store::Store;

pub fn answer(input: &HookInput, outcome: HookOutcome) -> Answer {
    let name = input.name.as_str();
    let session = outcome.session.as_ref();
    let wake = || Some(Wake::of(&Store::locate().ok()?, session?.key()));
    if let Some(reason) = outcome.reply.as_ref().or(outcome.block.as_ref()) {
        if matches!(&input.action, HookAction::Event(Event::Prompt(it)) if it.author == Author::Native)
        {
            wake().inspect(|wake| wake.have_last_word(reason));
        }
        return Answer::Json(blocked(name, reason));
    }
    let json = match name {
        "FileChanged" => {
            return wake().and_then(|it| it.take()).map_or(Answer::Nothing, Answer::Rewake);
        }
        "SessionStart" | "CwdChanged" if outcome.notice.is_none() => {
            let watched = wake().and_then(Wake::watch);
            Some(
                json!({ "hookSpecificOutput": { "hookEventName": name, "watchPaths": watched.as_slice() } }),
            )
        }
        "ModFooter" => Some(json!({ "footer": outcome.footer })),
        "ModModel" => Some(json!({ "model": session.and_then(Session::borrowed_model) })),
        // While the limit menu is open, no prompt gets through.
        "ModLimitMenu" => {
            session.filter(|it| it.may_get_a_send()).map(|_| json!({ "instead": "" }))
        }
        // This event can show nothing on screen, but it can raise a notification in the terminal.
        "StopFailure" => outcome
            .footer
            .or(outcome.notice)
            .map(|text| json!({ "terminalSequence": format!("\x1b]9;{text}\x07") })),
        _ => return notice_and_context(name, outcome.notice, outcome.context),
    };
    json.map_or(Answer::Nothing, Answer::Json)
}

pub fn blocked(event: &str, reason: &str) -> Value {
    let specific = json!({ "hookEventName": event, "suppressOriginalPrompt": true });
    json!({ "decision": "block", "reason": reason, "hookSpecificOutput": specific })
}
