//! What our extension tells us: a session's events, and `open`, `close`, `command` and `job.start`.

use anyhow::Result;
use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::Deserialize;

use super::wire::{Data, SessionEvent};
use super::{failure, rights, sessions, transcript};
use crate::core::{Author, Ending, Event, Host, JobId, Leaving, Profile, Prompt};
use crate::harness::hook_input::{HookAction, HookInput, SessionDetails};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    r#type: String,
    session_id: String,
    window: Window,
    #[serde(default)]
    settings: Settings,
    /// Copilot numbers requests and not turns, so the extension names these.
    turn: Option<String>,
    #[serde(default)]
    data: Data,
    #[serde(default)]
    prompt: String,
    job: Option<JobId>,
    tokens: Option<u64>,
    /// With an error: the request that failed, and what Copilot said just after.
    refusal: Option<Data>,
    #[serde(default)]
    sequels: Vec<SessionEvent>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Window {
    /// The extension's own.
    process: u32,
    attended: bool,
    workspace_path: Option<Utf8PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    working_directory: Option<Utf8PathBuf>,
    current_mode: Option<String>,
    permissions: Option<String>,
    agent: Option<String>,
    model_id: Option<String>,
    reasoning_effort: Option<String>,
}

pub fn parse(input: &[u8]) -> Result<Option<HookInput>> {
    let it: Envelope = serde_json::from_slice(input)?;
    let Some(action) = it.action() else { return Ok(None) };
    let facts = it.facts();
    let details = SessionDetails {
        transcript: it.transcript(),
        profile: it.settings.profile(),
        directory: it.settings.working_directory,
        process: Some(it.window.process),
        host: Some(if it.window.attended { Host::Terminal } else { Host::Script }),
        ..SessionDetails::default()
    };
    Ok(Some(HookInput { name: it.r#type, session: it.session_id, action, details, facts }))
}

impl Settings {
    fn profile(&self) -> Profile {
        let Some(permissions) = self.permissions.as_deref() else { return Profile::default() };
        let is_planning = self.current_mode.as_deref() == Some("plan");
        Profile {
            provider: None,
            model: self.model_id.clone(),
            effort: self.reasoning_effort.clone(),
            agent: Some(self.agent.as_deref().unwrap_or(rights::NO_AGENT).to_owned()),
            permission_mode: Some(if is_planning { "plan" } else { permissions }.to_owned()),
            asks: Some(permissions != "allow-all"),
        }
    }
}

impl Envelope {
    fn transcript(&self) -> Option<Utf8PathBuf> {
        Some(self.window.workspace_path.as_ref()?.join(sessions::TRANSCRIPT))
    }

    fn action(&self) -> Option<HookAction> {
        let data = &self.data;
        let ended = |ending| Event::Ended { turn: self.turn.clone(), ending };
        let began = |author, text: &str| {
            Event::Prompt(Prompt { turn: self.turn.clone(), author, text: text.to_owned() })
        };
        let is_chosen = matches!(data.source.as_deref(), Some("model_command" | "model_picker"));
        Some(HookAction::Event(match self.r#type.as_str() {
            "command" => return Some(HookAction::registered_command(&self.prompt)),
            "open" => Event::Opened { by_user: self.window.attended },
            // `/exit`, `/clear` and a lost terminal all look alike.
            "close" => Event::Closed(Leaving::Vanished),
            "job.start" => began(Author::Job(self.job.clone()?), &self.prompt),
            "user.message" => began(data.author(self.window.attended), &data.content),
            "assistant.message" => Event::Progress(data.progress()),
            "session.idle" if data.aborted => ended(Ending::Interrupted),
            "session.idle" => ended(Ending::Healthy),
            "session.error" => {
                let now = Timestamp::now();
                let failure = failure::read(data, self.refusal.as_ref(), now);
                let failure = self.sequels.iter().fold(failure, failure::with_sequel);
                ended(Ending::Failed { failure, worked: Some(false) })
            }
            "session.snapshot_rewind" => Event::Rewound,
            "session.model_change" if is_chosen => Event::ModelChosen(data.new_model.clone()?),
            // Only the session's settings have changed.
            "session.model_change"
            | "session.mode_changed"
            | "session.permissions_changed"
            | "session.context_changed"
            | "subagent.selected"
            | "subagent.deselected" => return Some(HookAction::Question),
            _ => return None,
        }))
    }

    fn facts(&self) -> Vec<Event> {
        match self.r#type.as_str() {
            "open" => {
                let original = self.transcript().and_then(|path| transcript::forked_from(&path));
                original.map(|id| Event::Forked(Some(id))).into_iter().collect()
            }
            "assistant.message" => {
                let said = self.data.said().map(Event::Said);
                said.into_iter().chain(self.tokens.map(Event::Tokens)).collect()
            }
            _ => Vec::new(),
        }
    }
}
