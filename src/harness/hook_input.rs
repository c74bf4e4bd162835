//! A hook's event in the core's words, and the answer to it.

use camino::Utf8PathBuf;
use serde_json::json;

use crate::core::{Author, Event, Host, Profile, Prompt, Session, TurnId, parse};

pub struct HookInput {
    /// The harness's name for the event, which decides the shape of the answer.
    pub name: String,
    pub session: String,
    pub action: HookAction,
    pub details: SessionDetails,
    /// What else the event shows. These are applied before the action.
    pub facts: Vec<Event>,
}

pub enum HookAction {
    Event(Event),
    /// The user typed our command. In some harnesses that ends their own wait.
    Command {
        arguments: String,
        turn: TurnId,
        ends_native_wait: bool,
    },
    /// Nothing has happened, but the adapter needs the session to answer.
    Question,
    /// The adapter has the answer already.
    Answered(serde_json::Value),
}

/// What an event shows of how the session runs.
#[derive(Default)]
pub struct SessionDetails {
    /// The session's own directory, if the harness names it.
    pub directory: Option<Utf8PathBuf>,
    pub working_in: Option<Utf8PathBuf>,
    pub transcript: Option<Utf8PathBuf>,
    pub profile: Profile,
    pub process: Option<u32>,
    pub host: Option<Host>,
    /// What that process was started with, where only our plugin within it can tell.
    pub arguments: Option<Vec<String>>,
}

/// What the core made of an event.
#[derive(Default)]
pub struct HookOutcome {
    /// The answer to our command.
    pub reply: Option<String>,
    /// The command came within a running turn.
    pub mid_turn: bool,
    pub block: Option<String>,
    pub notice: Option<String>,
    /// A brief, for the model to get with the prompt.
    pub context: Option<String>,
    /// What is pending, after a stop or in answer to a question.
    pub footer: Option<String>,
    /// The session, in answer to a question or with a block.
    pub session: Option<Session>,
}

pub enum Answer {
    Nothing,
    Json(serde_json::Value),
    /// Claude Code's way to wake an idle session: this text on standard error, and exit code 2.
    Rewake(String),
}

/// A notice for the user and context for the model, as Claude Code and Codex both take them.
pub fn notice_and_context(event: &str, notice: Option<String>, context: Option<String>) -> Answer {
    let notice = notice.map(|text| ("systemMessage", json!(text)));
    let context = context.map(|text| {
        ("hookSpecificOutput", json!({ "hookEventName": event, "additionalContext": text }))
    });
    match notice.is_some() || context.is_some() {
        true => Answer::Json(notice.into_iter().chain(context).collect()),
        false => Answer::Nothing,
    }
}

impl HookAction {
    /// What a submitted line is: our command, or a prompt.
    pub(super) fn submitted(text: String, author: Author, turn: TurnId) -> Self {
        match parse::arguments(&text) {
            Some(arguments) => Self::Command { arguments, turn, ends_native_wait: true },
            None => Self::Event(Event::Prompt(Prompt { turn, author, text })),
        }
    }

    /// Our command, where the harness has a place for commands that does not disturb the session.
    pub(super) fn registered_command(line: &str) -> Self {
        Self::Command {
            arguments: parse::arguments(line).unwrap_or_default(),
            turn: None,
            ends_native_wait: false,
        }
    }
}

impl HookOutcome {
    /// The answer in the form that our own plugins read.
    pub(super) fn for_our_plugin(self) -> Answer {
        match (self.reply.or(self.block), self.notice, self.context) {
            (Some(reason), ..) => Answer::Json(json!({ "reason": reason })),
            (None, None, None) => Answer::Nothing,
            (None, notice, context) => {
                Answer::Json(json!({ "systemMessage": notice, "context": context }))
            }
        }
    }
}
