//! OpenCode's events, as our plugin wraps them. A window keeps the plugin that it started with, so
//! a field that an older plugin does not send must be optional.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Deserialize;

use super::failure::{self, Error, Retry};
use super::wire::{Message, Part, SessionInfo};
use crate::core::{
    Author, Ending, Event, Failure, Host, JobId, Leaving, Profile, Progress, Prompt, Site,
    StalledAgent,
};
use crate::harness::hook_input::{HookAction, HookInput, SessionDetails};
use crate::harness::tools;

#[derive(Deserialize)]
struct Envelope {
    hook: String,
    /// The root session, though the event may be a subagent's.
    session: SessionInfo,
    #[serde(default)]
    child: bool,
    /// The title of the session that the event is from.
    title: Option<String>,
    /// The session is running `/compact`, as opposed to compacting within a turn.
    #[serde(default)]
    compacting: bool,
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
    /// The process is a server for a web page, a desktop app or an editor.
    #[serde(default)]
    served: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    #[serde(rename = "sessionID")]
    session: Option<String>,
    /// A prompt, with its parts.
    message: Option<Message>,
    parts: Vec<Part>,
    /// An answer, with the tools that it called and its last text.
    info: Option<Message>,
    tools: Option<Vec<String>>,
    said: Option<String>,
    status: Option<Retry>,
    error: Option<Error>,
    job: Option<JobId>,
}

pub fn parse(input: &[u8]) -> Result<Option<HookInput>> {
    let it: Envelope = serde_json::from_slice(input)?;
    let mut facts = Vec::new();
    let (action, profile) = if it.hook == "command" {
        (HookAction::registered_command(&it.prompt), it.session.profile())
    } else {
        let mut events = it.events();
        let Some(last) = events.pop() else { return Ok(None) };
        facts = events;
        (
            HookAction::Event(last),
            it.payload.message.as_ref().map_or_else(Profile::default, Message::profile),
        )
    };
    let details = SessionDetails {
        profile,
        process: Some(it.window.process),
        host: Some(it.window.host()),
        directory: it.session.directory.or(Some(it.window.directory)),
        ..SessionDetails::default()
    };
    Ok(Some(HookInput { name: it.hook, session: it.session.id, action, details, facts }))
}

impl Window {
    fn host(&self) -> Host {
        match (self.attended, self.served) {
            (false, _) => Host::Script,
            (true, true) => Host::App,
            (true, false) => Host::Terminal,
        }
    }
}

impl Envelope {
    /// All that the event shows, in order.
    fn events(&self) -> Vec<Event> {
        let payload = &self.payload;
        let ended = |ending| Some(Event::Ended { turn: None, ending });
        let began =
            |author| Event::Prompt(Prompt { turn: None, author, text: self.prompt.clone() });
        let event = match self.hook.as_str() {
            // While a subagent waits, its parent waits with it.
            "session.status" => payload
                .status
                .as_ref()
                .and_then(Retry::limit)
                .map(|it| Event::NativeRetry(self.placed(it))),
            "retry.answered" => Some(Event::Progress(Progress::Answered)),
            "permission.asked" | "question.asked" => Some(Event::Approval { pending: true }),
            "permission.replied" | "question.replied" | "question.rejected" => {
                Some(Event::Approval { pending: false })
            }
            "session.error" if self.child => self.stalled_agent().map(Event::AgentStalled),
            _ if self.child => None,
            "chat.message" => {
                return payload.message.as_ref().map(|it| self.submitted(it)).unwrap_or_default();
            }
            "message.updated" => {
                return payload.info.as_ref().map(|it| self.answered(it)).unwrap_or_default();
            }
            "compaction" => Some(began(Author::Machine)),
            "job.start" => payload.job.clone().map(|job| began(Author::Job(job))),
            "session.error" => payload.error.as_ref().and_then(|error| match error.name.as_str() {
                "MessageAbortedError" => ended(Ending::Interrupted),
                // OpenCode compacts the conversation and goes on.
                "ContextOverflowError" if !self.compacting => None,
                _ => ended(Ending::Failed {
                    failure: self.placed(error.failure()),
                    worked: Some(false),
                }),
            }),
            "job.unanswered" => ended(failure::unanswered()),
            // Every ending is followed by this, so a turn that is still running was cut off.
            "session.idle" => ended(Ending::Interrupted),
            "undo" => Some(Event::Rewound),
            "session.deleted" => Some(Event::Closed(Leaving::Switch)),
            "dispose" => Some(Event::Closed(Leaving::Vanished)),
            _ => None,
        };
        event.into_iter().collect()
    }

    /// The parent is told that the task failed, and may end its turn as if all were well.
    fn stalled_agent(&self) -> Option<StalledAgent> {
        let failure = Some(self.payload.error.as_ref()?.failure()).filter(Failure::is_limit)?;
        let description = self.title.as_deref().unwrap_or("a subagent").to_owned();
        Some(StalledAgent { id: self.payload.session.clone()?, description, failure })
    }

    fn placed(&self, failure: Failure) -> Failure {
        Failure { site: if self.compacting { Site::Compaction } else { Site::Request }, ..failure }
    }

    fn submitted(&self, message: &Message) -> Vec<Event> {
        let parts = &self.payload.parts;
        let job =
            parts.iter().find_map(|part| part.metadata["autoContinue"].as_str()?.parse().ok());
        let typed = parts.iter().find(|part| !part.synthetic);
        let author = match job {
            Some(job) => Author::Job(job),
            None if self.window.attended && typed.is_some() => Author::Person,
            None => Author::Machine,
        };
        let text = typed.map(|part| part.text.clone()).unwrap_or_default();
        let prompt = Event::Prompt(Prompt { turn: message.id.clone(), author, text });
        self.session.is_fork().then_some(Event::Forked(None)).into_iter().chain([prompt]).collect()
    }

    /// One request has ended. A failure is told by `session.error`, and Esc by `session.idle`.
    fn answered(&self, message: &Message) -> Vec<Event> {
        if self.session.has_inherited(message) {
            return Vec::new();
        }
        let finish = message.finish.as_deref().filter(|_| message.error.is_none());
        let goes_on = matches!(finish, Some("tool-calls" | "unknown"));
        let by_tools = match &self.payload.tools {
            Some(names) => names.iter().map(|name| tools::progress_of(name)).max(),
            None => goes_on.then_some(Progress::Acted),
        };
        // A summary is an answer only to `/compact`.
        let is_answer = finish.is_some() && (self.compacting || !message.is_summary());
        let progress = by_tools.or(is_answer.then_some(Progress::Answered));
        let is_last = is_answer && !goes_on;
        let events = [
            Some(message.tokens()).filter(|count| *count > 0).map(Event::Tokens),
            self.payload
                .said
                .clone()
                .filter(|it| !it.trim().is_empty() && !message.is_summary())
                .map(Event::Said),
            progress.map(Event::Progress),
            is_last.then(|| Event::Ended { turn: message.parent.clone(), ending: Ending::Healthy }),
        ];
        events.into_iter().flatten().collect()
    }
}
