//! Cursor's CLI, from its documentation and others' reports. It has not been run.
//!
//! A stop is heard from `stop` and read from the transcript's last line. No way into an open
//! session is known, so jobs go once it has closed.

mod install;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::transcript::{ONE_TURN, lines_backwards};
use super::{
    Adapter, Answer, Environment, Heard, Outcome, Seen, Undelivered, What, arguments, read_failure,
};
use crate::core::{Author, Ending, Event, JobId, Leaving, Profile, Reach, Record, Session};
use crate::store::{self, Store};
use crate::{os, setup};

pub struct Cursor;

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

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    r#type: String,
    role: String,
    status: String,
    error: String,
}

/// The ending in the transcript's last line. Lines have no time, so the file's stands in.
fn last_turn(path: &Utf8Path) -> Option<Record> {
    let active_at = store::modified(path)?;
    let mut lines = lines_backwards::<Line>(path, ONE_TURN);
    let last = lines.next().filter(|line| line.r#type == "turn_ended")?;
    let ending = match last.status.as_str() {
        "success" => Ending::Healthy,
        "aborted" => Ending::Interrupted,
        _ => {
            let worked = lines.next().is_some_and(|line| line.role == "assistant");
            Ending::Failed { failure: read_failure(&last.error, active_at), worked }
        }
    };
    Some(Record { active_at, ending: Some(ending), ..Record::default() })
}

/// On Windows a workspace may come as `/c:/…`.
fn without_uri_slash(path: Utf8PathBuf) -> Utf8PathBuf {
    let drive =
        path.as_str().strip_prefix('/').filter(|rest| cfg!(windows) && rest.get(1..2) == Some(":"));
    drive.map(Utf8PathBuf::from).unwrap_or(path)
}

/// Where Cursor keeps the transcript of a chat in the session's directory.
fn usual_transcript(session: &Session) -> Utf8PathBuf {
    let words = session.setup.directory.as_str().split(|c: char| !c.is_ascii_alphanumeric());
    let project = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let id = session.key.id();
    session
        .setup
        .launch
        .config_dir
        .join(format!("projects/{project}/agent-transcripts/{id}/{id}.jsonl"))
}

fn transcript(session: &Session) -> Utf8PathBuf {
    session.setup.transcript.clone().unwrap_or_else(|| usual_transcript(session))
}

impl Adapter for Cursor {
    fn environment(&self) -> &'static Environment {
        &Environment {
            program: "cursor-agent",
            folders: &[".local/bin"],
            upgrade: "update",
            config: ("CURSOR_CONFIG_DIR", ".cursor"),
            choosers: &["CURSOR_API_ENDPOINT"],
            is_credential: |name| matches!(name, "CURSOR_API_KEY" | "CURSOR_AUTH_TOKEN"),
            hidden_credential: None,
            session_variable: None,
            child_variables: &["CURSOR_AGENT", "CURSOR_PROJECT_DIR", "CURSOR_TRANSCRIPT_PATH"],
            is_shared: false,
        }
    }

    fn parse(&self, input: &[u8]) -> Result<Option<Heard>> {
        let it: Payload = serde_json::from_slice(input)?;
        let (name, turn) = (it.hook_event_name, it.generation_id);
        // Only a session with a person at it sends these two.
        let attended = matches!(name.as_str(), "beforeSubmitPrompt" | "stop")
            .then_some(!it.is_background_agent);
        let what = match (name.as_str(), it.status.as_str()) {
            ("sessionStart", _) => What::Event(Event::Opened { by_user: false }),
            ("sessionEnd", _) => What::Event(Event::Closed(Leaving::Vanished)),
            ("beforeSubmitPrompt", _) => What::submitted(it.prompt, Author::Person, turn),
            ("stop", "completed") => What::Event(Event::Ended { turn, ending: Ending::Healthy }),
            ("stop", "aborted") => What::Event(Event::Ended { turn, ending: Ending::Interrupted }),
            ("stop", _) => What::Event(
                match it.transcript_path.as_deref().and_then(last_turn).and_then(|it| it.ending) {
                    Some(ending @ Ending::Failed { .. }) => Event::Ended { turn, ending },
                    _ => Event::Failing {
                        turn,
                        failure: read_failure("Cursor reported an error", Timestamp::now()),
                        ends_turn: true,
                    },
                },
            ),
            _ => return Ok(None),
        };
        let seen = Seen {
            directory: it.workspace_roots.into_iter().next().map(without_uri_slash),
            transcript: it.transcript_path,
            profile: Profile {
                model: it.model,
                permission_mode: it.composer_mode,
                ..Profile::default()
            },
            process: os::calling_process(),
            attended,
            ..Seen::default()
        };
        Ok(Some(Heard { name, session: it.conversation_id, what, seen, usage: Vec::new() }))
    }

    fn answer(&self, heard: &Heard, outcome: Outcome) -> Answer {
        Answer::Json(match (outcome.reply.or(outcome.block), outcome.notice) {
            _ if heard.name != "beforeSubmitPrompt" => json!({}),
            (Some(reply), _) => json!({ "continue": false, "user_message": reply }),
            (None, Some(notice)) => json!({ "continue": true, "user_message": notice }),
            (None, None) => json!({ "continue": true }),
        })
    }

    fn record(&self, session: &Session) -> Option<Record> {
        last_turn(&transcript(session))
    }

    fn needs_credential(&self, _: &Session, _: &str) -> bool {
        true
    }

    fn reach(&self, _: &Store, session: &Session) -> Reach {
        let open = session.is_open() && setup::holder_lives(&session.setup) != Some(false);
        if open { Reach::Sealed } else { Reach::Closed }
    }

    fn deliver(&self, _: &Store, _: &Session, _: &JobId, _: &str) -> Result<(), Undelivered> {
        Err(Undelivered::NotSent("Cursor offers no way into an open session".to_owned()))
    }

    /// An unknown id would silently start a new chat, and another directory would fork this one.
    fn headless(
        &self,
        session: &Session,
        _: &str,
        extra: &[String],
    ) -> Result<Vec<String>, Undelivered> {
        let (path, setup) = (transcript(session), &session.setup);
        if !path.is_file() {
            return Err(Undelivered::Rejected(format!(
                "unknown session: Cursor has no transcript at {path}"
            )));
        }
        let model = setup
            .profile
            .model
            .as_deref()
            .filter(|model| !matches!(*model, "default" | "unknown" | ""));
        let mode =
            setup.profile.permission_mode.as_deref().filter(|mode| matches!(*mode, "plan" | "ask"));
        let fixed = [
            "--print",
            "--resume",
            session.key.id(),
            "--workspace",
            setup.directory.as_str(),
            "--output-format",
            "text",
        ];
        Ok(arguments(&fixed, &[("--model", model), ("--mode", mode)], extra))
    }

    fn reopen(&self) -> &'static str {
        "--resume"
    }
}
