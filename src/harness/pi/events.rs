//! pi's events, as our extension wraps them.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Deserialize;

use super::wire::{Message, Settled, compaction_failure};
use super::{rights, session_file};
use crate::core::{
    Author, Ending, Event, Failure, FailureKind, Host, JobId, Leaving, Profile, Prompt,
};
use crate::harness::hook_input::{HookAction, HookInput, SessionDetails};

#[derive(Deserialize)]
struct Envelope {
    session: Described,
    #[serde(flatten)]
    hook: Hook,
}

#[derive(Deserialize)]
struct Described {
    id: String,
    file: Option<Utf8PathBuf>,
    /// The file of the session that this one is a fork of.
    parent: Option<Utf8PathBuf>,
    directory: Utf8PathBuf,
    mode: String,
    trusted: bool,
    provider: Option<String>,
    model: Option<String>,
    thinking: Option<String>,
    tools: Vec<String>,
    process: u32,
    arguments: Vec<String>,
}

#[derive(Deserialize, strum::IntoStaticStr)]
#[serde(tag = "hook", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Hook {
    SessionStart,
    SessionShutdown {
        reason: String,
    },
    SessionTree,
    ModelSelect,
    UiPromptStart,
    UiPromptEnd,
    Input {
        text: String,
        source: Option<String>,
        job: Option<JobId>,
    },
    MessageEnd {
        message: Message,
    },
    AgentSettled(Box<Settled>),
    // The rest are our extension's own.
    Command {
        text: String,
    },
    Compacted {
        error: Option<String>,
    },
    NoModel {
        provider: String,
        model: String,
    },
    NotStarted {
        job: Option<JobId>,
    },
    #[serde(other)]
    Other,
}

pub fn parse(input: &[u8]) -> Result<Option<HookInput>> {
    let Envelope { session, hook } = serde_json::from_slice(input)?;
    let (name, facts) = (<&str>::from(&hook).to_owned(), facts(&hook, &session));
    let Some(action) = action(hook, &session) else { return Ok(None) };
    Ok(Some(HookInput {
        name,
        session: session.id.clone(),
        action,
        details: session.details(),
        facts,
    }))
}

fn facts(hook: &Hook, session: &Described) -> Vec<Event> {
    let facts = match (hook, &session.parent) {
        (Hook::SessionStart, Some(parent)) => {
            [Some(Event::Forked(session_file::id_of(parent).map(str::to_owned))), None]
        }
        (Hook::MessageEnd { message }, _) => {
            [message.tokens().map(Event::Tokens), message.text().map(Event::Said)]
        }
        _ => [None, None],
    };
    facts.into_iter().flatten().collect()
}

fn action(hook: Hook, session: &Described) -> Option<HookAction> {
    let has_person = session.host().has_person();
    let ended = |ending| Event::Ended { turn: None, ending };
    let failed = |failure| ended(Ending::Failed { failure, worked: Some(false) });
    let not_run =
        |why: &str| failed(Failure::new(FailureKind::Other, None, why, jiff::Timestamp::now()));
    let event = match hook {
        Hook::SessionStart => Event::Opened { by_user: has_person },
        Hook::SessionShutdown { reason } => match reason.as_str() {
            "reload" => return None,
            "new" | "resume" | "fork" => Event::Closed(Leaving::Switch),
            // `/quit` looks the same as a lost terminal.
            _ => Event::Closed(Leaving::Vanished),
        },
        Hook::SessionTree => Event::Rewound,
        Hook::ModelSelect => Event::ModelChosen(session.model.clone()?),
        Hook::UiPromptStart => Event::Approval { pending: true },
        Hook::UiPromptEnd => Event::Approval { pending: false },
        Hook::Input { text, source, job } => {
            let author = match job {
                Some(job) => Author::Job(job),
                None if has_person && source.as_deref() != Some("extension") => Author::Person,
                None => Author::Machine,
            };
            Event::Prompt(Prompt { turn: None, author, text })
        }
        Hook::MessageEnd { message } => Event::Progress(message.progress()),
        Hook::AgentSettled(settled) => ended(settled.ending()),
        Hook::Command { text } => return Some(HookAction::registered_command(&text)),
        Hook::Compacted { error: None } => ended(Ending::Healthy),
        Hook::Compacted { error: Some(error) } => failed(compaction_failure(&error)),
        Hook::NoModel { provider, model } => {
            not_run(&format!("pi does not know {provider}/{model}, or has no key for it"))
        }
        Hook::NotStarted { job: Some(_) } => not_run("pi began no turn; its window may say why"),
        Hook::NotStarted { job: None } => ended(Ending::Interrupted),
        Hook::Other => return None,
    };
    Some(HookAction::Event(event))
}

impl Described {
    fn host(&self) -> Host {
        match self.mode.as_str() {
            "tui" => Host::Terminal,
            "rpc" => Host::App,
            _ => Host::Script,
        }
    }

    fn details(mut self) -> SessionDetails {
        // The user may have trusted the project for this once, and its extensions may guard the tools.
        if rights::needs_trust(&self.directory) {
            let flag = if self.trusted { "--approve" } else { "--no-approve" };
            self.arguments.insert(0, flag.to_owned());
        }
        SessionDetails {
            host: Some(self.host()),
            process: Some(self.process),
            arguments: Some(self.arguments),
            directory: Some(self.directory),
            transcript: self.file,
            profile: Profile {
                provider: self.provider,
                model: self.model,
                effort: self.thinking,
                permission_mode: Some(rights::mode_of(&self.tools)),
                ..Profile::default()
            },
            ..SessionDetails::default()
        }
    }
}
