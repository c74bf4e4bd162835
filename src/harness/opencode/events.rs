//! OpenCode's events, as our plugin wraps them.

use std::collections::BTreeMap;

use anyhow::Result;
use camino::Utf8PathBuf;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::core::{
    Author, Ending, Event, Failure, FailureKind, Leaving, Moment, Profile, Prompt, parse,
};
use crate::harness::{Heard, Seen, What, read_failure};

/// OpenCode's own back-off is never this long, so the provider has named a reset.
const DISTANT: SignedDuration = SignedDuration::from_secs(45);

#[derive(Deserialize)]
struct Envelope {
    hook: String,
    /// The root session, though the event may be a subagent's.
    session: SessionInfo,
    #[serde(default)]
    child: bool,
    window: Window,
    #[serde(default)]
    payload: Payload,
    #[serde(default)]
    prompt: String,
}

#[derive(Deserialize)]
struct Window {
    process: u32,
    directory: Utf8PathBuf,
    attended: bool,
}

#[derive(Deserialize)]
pub struct SessionInfo {
    id: String,
    pub directory: Option<Utf8PathBuf>,
    agent: Option<String>,
    model: Option<Model>,
}

#[derive(Clone, Deserialize)]
struct Model {
    #[serde(rename = "providerID")]
    provider: String,
    #[serde(alias = "modelID")]
    id: String,
    variant: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    message: Option<Message>,
    parts: Vec<Part>,
    info: Option<Message>,
    status: Option<Status>,
    error: Option<Error>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    id: Option<String>,
    #[serde(rename = "parentID")]
    parent: Option<String>,
    agent: Option<String>,
    model: Option<Model>,
    finish: Option<String>,
    error: Option<IgnoredAny>,
    summary: Value,
    tokens: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    text: String,
    synthetic: bool,
    metadata: Value,
}

#[derive(Deserialize)]
struct Status {
    message: String,
    next: f64,
    action: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Error {
    name: String,
    #[serde(default)]
    data: ErrorData,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ErrorData {
    message: String,
    status_code: Option<u16>,
    is_retryable: bool,
    response_headers: BTreeMap<String, String>,
    response_body: String,
}

fn profile(agent: Option<String>, model: Option<Model>) -> Profile {
    let Some(Model { provider, id, variant }) = model else {
        return Profile { agent, ..Profile::default() };
    };
    Profile {
        agent,
        provider: Some(provider),
        model: Some(id),
        effort: variant,
        ..Profile::default()
    }
}

impl Message {
    fn tokens(&self) -> u64 {
        let counts = ["/input", "/output", "/cache/read", "/cache/write"].into_iter();
        counts.filter_map(|path| self.tokens.pointer(path)?.as_u64()).fold(0, u64::saturating_add)
    }
}

impl SessionInfo {
    pub fn profile(&self) -> Profile {
        profile(self.agent.clone(), self.model.clone())
    }
}

impl Error {
    pub fn failure(&self) -> Failure {
        let (data, now) = (&self.data, Timestamp::now());
        let status = data.status_code.map(|code| code.to_string()).unwrap_or_default();
        let read = read_failure(&format!("{status} {} {}", data.message, data.response_body), now);
        let window = self.full_window();
        let reset = read
            .reset
            .filter(|it| it.exact)
            .or(window)
            .or_else(|| self.retry_after(now))
            .or(read.reset);
        let is_soon = reset.is_some_and(|reset| reset.at < now + DISTANT);
        let kind = match (self.name.as_str(), read.kind, data.status_code) {
            ("ProviderAuthError", ..) => FailureKind::Auth,
            // A 429 that has outlasted all OpenCode's retries is no passing throttle.
            (_, FailureKind::Transient, Some(429)) if window.is_some() || !is_soon => {
                FailureKind::UsageLimit
            }
            (_, FailureKind::Other, _) if data.is_retryable => FailureKind::Transient,
            (_, kind, _) => kind,
        };
        let message = if data.message.is_empty() { &self.name } else { &data.message };
        Failure::new(kind, reset, message, now)
    }

    fn full_window(&self) -> Option<Moment> {
        let header = |name: &str| self.data.response_headers.get(name)?.trim().parse::<f64>().ok();
        let codex = ["primary", "secondary"].into_iter().filter_map(|window| {
            let used = header(&format!("x-codex-{window}-used-percent"));
            header(&format!("x-codex-{window}-reset-at"))
                .filter(|_| used.is_none_or(|used| used >= 100.0))
        });
        let status = self.data.response_headers.get("anthropic-ratelimit-unified-status");
        let anthropic = header("anthropic-ratelimit-unified-reset")
            .filter(|_| status.is_none_or(|it| it == "rejected"));
        Moment::from_epoch(codex.chain(anthropic).map(|epoch| epoch as i64).max()?)
    }

    fn retry_after(&self, now: Timestamp) -> Option<Moment> {
        let value = self.data.response_headers.get("retry-after")?.trim();
        let date =
            || jiff::fmt::rfc2822::parse(value).ok().map(|date| date.timestamp().as_second());
        Moment::from_epoch(
            value
                .parse::<u32>()
                .map(|wait| now.as_second() + i64::from(wait))
                .ok()
                .or_else(date)?,
        )
    }
}

pub fn parse(input: &[u8]) -> Result<Option<Heard>> {
    let Envelope { hook, session, child, window, payload, prompt } = serde_json::from_slice(input)?;
    let mut chosen = Profile::default();
    let tokens = payload.info.as_ref().map(Message::tokens).filter(|tokens| *tokens > 0);
    let ended = |ending| Some(Event::Ended { turn: None, ending });
    let event = match hook.as_str() {
        // While a subagent waits, its parent waits with it.
        "session.status" => payload.status.and_then(retrying),
        "permission.asked" | "permission.replied" => {
            Some(Event::Approval { pending: hook.ends_with("asked") })
        }
        "command" => None,
        _ if child => None,
        "chat.message" => payload.message.map(|message| {
            chosen = profile(message.agent, message.model);
            submitted(message.id, payload.parts, window.attended)
        }),
        "message.updated" => payload.info.and_then(answered),
        "session.error" => payload.error.and_then(|error| match error.name.as_str() {
            "MessageAbortedError" => ended(Ending::Interrupted),
            // OpenCode compacts the conversation and goes on.
            "ContextOverflowError" => None,
            _ => ended(Ending::Failed { failure: error.failure(), worked: false }),
        }),
        // Every ending is followed by this, so a turn that is still running was cut off.
        "session.idle" => ended(Ending::Interrupted),
        "session.deleted" => Some(Event::Closed(Leaving::Switch)),
        "dispose" => Some(Event::Closed(Leaving::Vanished)),
        _ => None,
    };
    let what = match event {
        Some(event) => What::Event(event),
        None if hook == "command" => {
            chosen = session.profile();
            What::Command {
                arguments: parse::arguments(&prompt).unwrap_or_default(),
                turn: None,
                ends_own_wait: false,
            }
        }
        None => return Ok(None),
    };
    let seen = Seen {
        directory: session.directory.or(Some(window.directory)),
        profile: chosen,
        process: Some(window.process),
        attended: Some(window.attended),
        tokens,
        ..Seen::default()
    };
    Ok(Some(Heard { name: hook, session: session.id, what, seen, usage: Vec::new() }))
}

fn submitted(turn: Option<String>, parts: Vec<Part>, attended: bool) -> Event {
    let job = parts.iter().find_map(|part| part.metadata["autoContinue"].as_str()?.parse().ok());
    let typed = parts.into_iter().find(|part| !part.synthetic);
    let author = job.map_or(
        if attended && typed.is_some() { Author::Person } else { Author::Machine },
        Author::Job,
    );
    Event::Prompt(Prompt { turn, author, text: typed.unwrap_or_default().text })
}

/// One request has ended. A failure is told by `session.error`, and Esc by `session.idle`.
fn answered(message: Message) -> Option<Event> {
    match message.finish.filter(|_| message.error.is_none())?.as_str() {
        _ if message.summary == true => None,
        "tool-calls" | "unknown" => Some(Event::Progress),
        _ => Some(Event::Ended { turn: message.parent, ending: Ending::Healthy }),
    }
}

fn retrying(status: Status) -> Option<Event> {
    let (reset, at) = (Moment::from_epoch(status.next as i64)?, Timestamp::now());
    let failure = Failure::new(FailureKind::UsageLimit, Some(reset), &status.message, at);
    (status.action.is_some() || reset.at > at + DISTANT).then_some(Event::Retrying(failure))
}
