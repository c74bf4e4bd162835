//! Codex's hook events.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Deserialize;

use super::{line, rights, rollout};
use crate::core::{Author, Ending, Event, Host, Leaving, Profile, Prompt, Site, StalledAgent};
use crate::harness::hook_input::{HookAction, HookInput, SessionDetails};
use crate::harness::output::fresh_failure;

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
    trigger: String,
    prompt: String,
    status: String,
    error: Option<String>,
    last_assistant_message: Option<String>,
}

impl Payload {
    /// The id of the subagent that the event is about, if it is about one.
    fn subagent(&self) -> Option<&String> {
        self.agent_id.as_ref().or(self.thread_id.as_ref().filter(|it| **it != self.session_id))
    }

    fn is_failed_request(&self) -> bool {
        self.status == "failed" && !self.kind.starts_with("background")
    }
}

pub fn parse(input: &[u8]) -> Result<Option<HookInput>> {
    let mut it: Payload = serde_json::from_slice(input)?;
    let name = std::mem::take(&mut it.hook_event_name);
    if it.subagent().is_some() {
        let (details, facts) = (SessionDetails::default(), Vec::new());
        let action = subagents_event(&name, &it).map(HookAction::Event);
        return Ok(action.map(|action| HookInput {
            name,
            session: it.session_id,
            action,
            details,
            facts,
        }));
    }
    let mut details = SessionDetails::default();
    if name == "UserPromptSubmit" || name == "SessionStart" && it.source != "compact" {
        let turn = it.transcript_path.as_deref().map(rollout::present_turn).unwrap_or_default();
        details.host = Some(if turn.is_script { Host::Script } else { window_host() });
        details.profile = Profile { model: it.model.take(), ..turn.profile };
    }
    let Some(action) = action(&name, &mut it, details.host) else { return Ok(None) };
    let facts = facts(&name, &mut it);
    (details.directory, details.transcript) = (it.cwd, it.transcript_path);
    Ok(Some(HookInput { name, session: it.session_id, action, details, facts }))
}

/// The terminal interface runs its sessions itself or in the daemon. Any other server is an app's.
fn window_host() -> Host {
    let arguments = rights::callers_arguments().unwrap_or_default();
    let has = |word: &str| arguments.iter().any(|it| it == word);
    if has("app-server") && !has("--managed-daemon") { Host::App } else { Host::Terminal }
}

fn action(name: &str, it: &mut Payload, host: Option<Host>) -> Option<HookAction> {
    let turn = it.turn_id.take();
    let event = match name {
        "SessionStart" if it.source != "compact" => Event::Opened { by_user: false },
        "SessionEnd" => Event::Closed(Leaving::Vanished),
        "UserPromptSubmit" => {
            let author = if host == Some(Host::Script) { Author::Machine } else { Author::Person };
            return Some(HookAction::submitted(std::mem::take(&mut it.prompt), author, turn));
        }
        // A compaction that was asked for is a turn of its own, with no prompt and no `Stop`.
        "PreCompact" if it.trigger == "manual" => {
            Event::Prompt(Prompt { turn, author: Author::Machine, text: line::COMPACT.to_owned() })
        }
        "PostCompact" if it.trigger == "manual" => Event::Finishing { turn, agents: Vec::new() },
        "PostModelRequest" if it.is_failed_request() => {
            let mut failure = fresh_failure(it.error.as_deref().unwrap_or_default());
            if failure.is_limit() && it.kind.ends_with("compaction") {
                failure.site = Site::Compaction;
            }
            // Only the rollout shows whether Codex has given up on any other failure, and whether
            // a full window is behind a lack of credits.
            Event::Failing { turn, ends_turn: failure.is_limit(), failure }
        }
        "PermissionRequest" => Event::Approval { pending: true },
        "Interrupt" => Event::Ended { turn, ending: Ending::Interrupted },
        "Stop" => Event::Finishing { turn, agents: Vec::new() },
        _ => return None,
    };
    Some(HookAction::Event(event))
}

fn subagents_event(name: &str, it: &Payload) -> Option<Event> {
    match name {
        "PermissionRequest" => Some(Event::Approval { pending: true }),
        "PostModelRequest" if it.is_failed_request() => {
            let failure = Some(fresh_failure(it.error.as_deref()?)).filter(|it| it.is_limit())?;
            let name = it.transcript_path.as_deref().and_then(|it| rollout::origin(it).agent_path);
            let description = name.unwrap_or_else(|| "a subagent".to_owned());
            Some(Event::AgentStalled(StalledAgent {
                id: it.subagent()?.clone(),
                description,
                failure,
            }))
        }
        _ => None,
    }
}

fn facts(name: &str, it: &mut Payload) -> Vec<Event> {
    let path = it.transcript_path.as_deref();
    match name {
        "SessionStart" if it.source == "fork" => {
            vec![Event::Forked(path.and_then(|path| rollout::origin(path).forked_from_id))]
        }
        "Stop" => {
            let usage = path.map(rollout::usage).filter(|windows| !windows.is_empty());
            let said = it.last_assistant_message.take().map(Event::Said);
            usage.map(Event::Usage).into_iter().chain(said).collect()
        }
        _ => Vec::new(),
    }
}
