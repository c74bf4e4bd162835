//! Codex's hook events and their answers.

use anyhow::Result;
use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::rollout;
use crate::core::{Author, Ending, Event, FailureKind, Leaving, Profile};
use crate::harness::{Answer, Heard, Outcome, Seen, What, read_failure};

/// The payload's `permission_mode` is left unread: it does not describe the sandbox.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    hook_event_name: String,
    session_id: String,
    thread_id: Option<String>,
    agent_id: Option<String>,
    turn_id: Option<String>,
    cwd: Option<Utf8PathBuf>,
    transcript_path: Option<Utf8PathBuf>,
    model: Option<String>,
    kind: String,
    source: String,
    prompt: String,
    status: String,
    error: Option<String>,
}

pub fn parse(input: &[u8]) -> Result<Option<Heard>> {
    let it: Payload = serde_json::from_slice(input)?;
    let (name, turn) = (it.hook_event_name, it.turn_id);
    let is_subagent =
        it.agent_id.is_some() || it.thread_id.is_some_and(|thread| thread != it.session_id);
    if is_subagent && name != "PermissionRequest" {
        return Ok(None);
    }
    let begins_turn = matches!(name.as_str(), "SessionStart" | "UserPromptSubmit");
    let context = it
        .transcript_path
        .as_deref()
        .filter(|_| begins_turn)
        .map(rollout::context)
        .unwrap_or_default();
    let what = match name.as_str() {
        "SessionStart" if it.source != "compact" => What::Event(Event::Opened { by_user: false }),
        "SessionEnd" => What::Event(Event::Closed(Leaving::Vanished)),
        "UserPromptSubmit" => What::submitted(
            it.prompt,
            if context.is_script { Author::Machine } else { Author::Person },
            turn,
        ),
        "PostModelRequest" if it.status == "failed" && !it.kind.starts_with("background") => {
            let failure = read_failure(&it.error.unwrap_or_default(), Timestamp::now());
            // Codex retries most other failures, and only the rollout shows when it has given up.
            let ends_turn = matches!(failure.kind, FailureKind::UsageLimit | FailureKind::Billing);
            What::Event(Event::Failing { turn, failure, ends_turn })
        }
        "PermissionRequest" => What::Event(Event::Approval { pending: true }),
        "Interrupt" => What::Event(Event::Ended { turn, ending: Ending::Interrupted }),
        "Stop" => What::Event(Event::Ended { turn, ending: Ending::Healthy }),
        _ => return Ok(None),
    };
    let usage = it
        .transcript_path
        .as_deref()
        .filter(|_| name == "Stop")
        .map(rollout::usage)
        .unwrap_or_default();
    let seen = Seen {
        directory: it.cwd,
        transcript: it.transcript_path,
        profile: Profile { model: it.model.filter(|_| begins_turn), ..context.profile },
        attended: begins_turn.then_some(!context.is_script),
        ..Seen::default()
    };
    let seen = if is_subagent { Seen::default() } else { seen };
    Ok(Some(Heard { name, session: it.session_id, what, seen, usage }))
}

/// One key that Codex does not know would fail the hook and let the prompt through.
pub fn answer(heard: &Heard, outcome: Outcome) -> Answer {
    Answer::Json(match (outcome.reply.or(outcome.block), outcome.notice) {
        // Blocking a prompt that joined a running turn would end that turn.
        (Some(reply), _) if outcome.mid_turn => json!({
            "systemMessage": reply,
            "hookSpecificOutput": {
                "hookEventName": heard.name,
                "additionalContext": "The user's $auto-continue line was a command to a plugin, and has been \
                    handled. Do not act on it. Go on with your work.",
            },
        }),
        (Some(reason), _) => json!({ "decision": "block", "reason": reason }),
        (None, Some(notice)) if heard.name != "PostModelRequest" => {
            json!({ "systemMessage": notice })
        }
        (None, _) => return Answer::Nothing,
    })
}
