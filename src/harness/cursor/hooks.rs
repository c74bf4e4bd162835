//! Cursor's hook events, and our answers to them.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Deserialize;
use serde_json::json;

use super::transcript;
use crate::core::{
    Author, Ending, Event, Host, Leaving, Profile, Progress, TranscriptTail, TurnId,
};
use crate::harness::hook_input::{Answer, HookAction, HookInput, HookOutcome, SessionDetails};
use crate::harness::output::fresh_failure;
use crate::os;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    hook_event_name: String,
    conversation_id: String,
    generation_id: Option<String>,
    model: Option<String>,
    composer_mode: Option<String>,
    workspace_roots: Vec<Utf8PathBuf>,
    transcript_path: Option<Utf8PathBuf>,
    is_background_agent: bool,
    prompt: String,
    status: String,
}

pub fn parse(input: &[u8]) -> Result<Option<HookInput>> {
    let it: Payload = serde_json::from_slice(input)?;
    let (name, turn, mut facts) = (it.hook_event_name, it.generation_id, Vec::new());
    let action = match name.as_str() {
        "sessionStart" => HookAction::Event(Event::Opened { by_user: false }),
        "sessionEnd" => HookAction::Event(Event::Closed(Leaving::Vanished)),
        "beforeSubmitPrompt" => HookAction::submitted(it.prompt, Author::Person, turn),
        "stop" => {
            let tz = os::variable("TZ");
            let tail = it
                .transcript_path
                .as_deref()
                .and_then(|path| transcript::tail(path, tz.as_deref()));
            // A finished turn that the transcript does not show may have done anything.
            let shown = tail.as_ref().map(|it| it.progress).filter(|it| *it > Progress::Unanswered);
            facts.extend(
                shown
                    .or((it.status == "completed").then_some(Progress::Acted))
                    .filter(|_| it.status != "error")
                    .map(Event::Progress),
            );
            HookAction::Event(stop(&it.status, turn, tail))
        }
        _ => return Ok(None),
    };
    // A headless run sends only the events that open and close a session.
    let is_in_a_window = matches!(name.as_str(), "beforeSubmitPrompt" | "stop");
    let details = SessionDetails {
        directory: it.workspace_roots.into_iter().next().map(without_uri_slash),
        transcript: it.transcript_path,
        profile: Profile {
            model: it.model,
            permission_mode: it.composer_mode,
            ..Profile::default()
        },
        process: os::calling_process(),
        host: is_in_a_window.then_some(if it.is_background_agent {
            Host::Script
        } else {
            Host::Terminal
        }),
        ..SessionDetails::default()
    };
    Ok(Some(HookInput { name, session: it.conversation_id, action, details, facts }))
}

/// The payload has no error's text. The transcript should have it by now.
fn stop(status: &str, turn: TurnId, tail: Option<TranscriptTail>) -> Event {
    match (status, tail.and_then(|it| it.ending)) {
        ("completed", _) => Event::Ended { turn, ending: Ending::Healthy },
        ("aborted", _) => Event::Ended { turn, ending: Ending::Interrupted },
        (_, Some(ending @ Ending::Failed { .. })) => Event::Ended { turn, ending },
        _ => Event::Failing {
            turn,
            failure: fresh_failure("Cursor reported an error"),
            ends_turn: true,
        },
    }
}

/// On Windows a workspace may come as `/c:/…`.
fn without_uri_slash(path: Utf8PathBuf) -> Utf8PathBuf {
    let drive =
        path.as_str().strip_prefix('/').filter(|rest| cfg!(windows) && rest.get(1..2) == Some(":"));
    drive.map(Utf8PathBuf::from).unwrap_or(path)
}

pub fn answer(input: &HookInput, outcome: HookOutcome) -> Answer {
    if input.name != "beforeSubmitPrompt" {
        return Answer::Json(json!({}));
    }
    let reason = outcome.reply.or(outcome.block);
    let passes = ("continue", json!(reason.is_none()));
    let texts =
        [("user_message", reason.or(outcome.notice)), ("additional_context", outcome.context)];
    let texts = texts.into_iter().filter_map(|(name, text)| Some((name, json!(text?))));
    Answer::Json([passes].into_iter().chain(texts).collect())
}
