//! Claude Code.
//!
//! A stop is heard from `StopFailure` and read from the transcript. An open session is reached
//! through the mod and its bridge, or else by writing a file that a `FileChanged` hook watches.

mod hooks;
mod install;
mod transcript;
mod wake;

use anyhow::Result;

use serde::Deserialize;

use super::{
    Adapter, Answer, Environment, Heard, Outcome, Undelivered, WarmupArguments, arguments,
    judge_by_text, read_failure,
};
use crate::core::{Ending, Failure, FailureKind, JobId, Reach, Record, Session};
use crate::store::{self, Post, Store};
use crate::{bridge, os, setup};
use wake::Wake;

pub struct Claude;

const TOKEN: &str = "CLAUDE_CODE_OAUTH_TOKEN";

/// An entry of `sessions/<pid>.json`, which `claude agents` reads too.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Holder {
    pid: u32,
    session_id: String,
    kind: Option<String>,
    status: Option<String>,
    waiting_for: Option<String>,
}

/// What `--output-format json` prints.
#[derive(Deserialize)]
struct Printed {
    #[serde(default)]
    result: String,
    is_error: bool,
    #[serde(default)]
    permission_denials: Vec<Denial>,
}

#[derive(Deserialize)]
struct Denial {
    tool_name: String,
}

impl Adapter for Claude {
    fn environment(&self) -> &'static Environment {
        &Environment {
            program: "claude",
            folders: &[".local/bin", ".claude/local"],
            upgrade: "update",
            config: ("CLAUDE_CONFIG_DIR", ".claude"),
            choosers: &[
                "ANTHROPIC_",
                "CLAUDE_CODE_USE_BEDROCK",
                "CLAUDE_CODE_USE_VERTEX",
                "CLAUDE_CODE_USE_FOUNDRY",
                "AWS_PROFILE",
                "AWS_REGION",
                "CLOUD_ML_REGION",
            ],
            is_credential: |name| {
                let secret =
                    ["KEY", "TOKEN", "SECRET", "HEADERS"].iter().any(|word| name.contains(word));
                name.starts_with("ANTHROPIC_") && secret || name == TOKEN || super::is_aws_key(name)
            },
            hidden_credential: Some((TOKEN, &["auth", "status"])),
            session_variable: Some("CLAUDE_CODE_SESSION_ID"),
            child_variables: &[
                "CLAUDECODE",
                "CLAUDE_PID",
                "CLAUDE_PROJECT_DIR",
                "CLAUDE_EFFORT",
                "CLAUDE_ENV_FILE",
                "CLAUDE_PLUGIN_ROOT",
                "CLAUDE_PLUGIN_DATA",
                "CLAUDE_CODE_ENTRYPOINT",
                "CLAUDE_CODE_CHILD_SESSION",
                "CLAUDE_CODE_SESSION_ATTENDED",
                "CLAUDE_CODE_MESSAGING_SOCKET",
                "CLAUDE_CODE_MESSAGING_TOKEN",
            ],
            is_shared: false,
        }
    }

    fn parse(&self, input: &[u8]) -> Result<Option<Heard>> {
        hooks::parse(input)
    }

    fn answer(&self, heard: &Heard, outcome: Outcome) -> Answer {
        hooks::answer(heard, outcome)
    }

    fn record(&self, session: &Session) -> Option<Record> {
        let known_turn = session.turn.as_ref().and_then(|turn| turn.id.as_deref());
        transcript::latest_turn(session.setup.transcript.as_ref()?, known_turn)
    }

    fn discover(&self, session: &mut Session) {
        transcript::discover(session);
    }

    fn needs_credential(&self, session: &Session, name: &str) -> bool {
        !super::is_aws_key(name)
            || session.setup.launch.environment.contains_key("CLAUDE_CODE_USE_BEDROCK")
    }

    fn reach(&self, _: &Store, session: &Session) -> Reach {
        let entries = store::entries(&session.setup.launch.config_dir.join("sessions"));
        let entries = entries.filter(|path| path.extension() == Some("json"));
        let holders =
            entries.filter_map(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
        let holders: Vec<Holder> = holders.collect();
        let lives = |pid| match session.setup.process == Some(pid) {
            true => setup::holder_lives(&session.setup) == Some(true),
            false => os::is_running(pid),
        };
        let holds = |it: &&Holder| it.session_id == session.key.id() && lives(it.pid);
        let Some(holder) =
            holders.iter().filter(holds).max_by_key(|it| Some(it.pid) == session.setup.process)
        else {
            // The list is internal, so its silence about a process that runs proves nothing.
            let still_there = |pid| lives(pid) && holders.iter().all(|it| it.pid != pid);
            let open = session.is_open() && session.setup.process.is_none_or(still_there);
            return if open { Reach::Inside { idle: false } } else { Reach::Closed };
        };
        if holder.waiting_for.as_deref() == Some("dialog open") {
            Reach::Blocked("a dialog is open in its window; it goes when that is closed".to_owned())
        } else if session.setup.process != Some(holder.pid) && holder.kind.is_some() {
            Reach::Blocked(
                "its window was opened without the plugin; it goes when that closes".to_owned(),
            )
        } else {
            Reach::Inside { idle: holder.status.as_deref() == Some("idle") }
        }
    }

    fn bridge(&self, store: &Store, session: &Session) -> Option<Post> {
        let window = self.window(session.setup.process?, &session.setup.directory);
        Some(store.bridge(&window)).filter(Post::is_held)
    }

    fn deliver(
        &self,
        store: &Store,
        session: &Session,
        job: &JobId,
        text: &str,
    ) -> Result<(), Undelivered> {
        // A mod may not submit text that could be taken for a command.
        match self.bridge(store, session).filter(|_| !text.trim_start().starts_with('/')) {
            Some(post) => post.send(&bridge::prompt(session, job, text))?,
            None => Wake::of(store, &session.key).send(job, text)?,
        }
        Ok(())
    }

    /// What a window had queued goes with it.
    fn withdraw(&self, store: &Store, session: &Session, _: &JobId) -> bool {
        Wake::of(store, &session.key).take().is_some() || !session.is_open()
    }

    fn headless(
        &self,
        session: &Session,
        text: &str,
        extra: &[String],
    ) -> Result<Vec<String>, Undelivered> {
        let profile = &session.setup.profile;
        let mut fixed = vec!["--resume", session.key.id(), "--print", "--output-format", "json"];
        if text.trim_start().starts_with('/') {
            fixed.push("--disable-slash-commands");
        }
        // Left out, the mode would come from the user's settings, which may allow more.
        let mode = profile.permission_mode.as_deref().unwrap_or("default");
        let options = [
            ("--permission-mode", Some(mode)),
            ("--effort", profile.effort.as_deref()),
            ("--agent", profile.agent.as_deref()),
        ];
        Ok(arguments(&fixed, &options, extra))
    }

    fn judge(&self, succeeded: bool, output: &str) -> Ending {
        let Some(printed) =
            output.lines().rev().find_map(|line| serde_json::from_str::<Printed>(line).ok())
        else {
            return judge_by_text(succeeded, output);
        };
        let now = jiff::Timestamp::now();
        let mut denied: Vec<_> =
            printed.permission_denials.into_iter().map(|it| it.tool_name).collect();
        denied.dedup();
        if printed.is_error || !succeeded {
            Ending::Failed {
                failure: read_failure(&printed.result, now),
                worked: !denied.is_empty(),
            }
        } else if denied.is_empty() {
            Ending::Healthy
        } else {
            super::denied(&denied.join(", "))
        }
    }

    fn warmup(&self) -> Option<WarmupArguments> {
        Some(|_| {
            let bare = ["--print", "--safe-mode", "--no-session-persistence", "--tools", ""];
            let options = [
                ("--output-format", "json"),
                ("--model", "haiku"),
                ("--system-prompt", "Be brief."),
            ];
            Ok(arguments(&bare, &options.map(|(name, value)| (name, Some(value))), &[]))
        })
    }

    fn reopen(&self) -> &'static str {
        "--resume"
    }
}

/// A failure by its text, corrected by Claude Code's code for it. The code `rate_limit` covers
/// throttling as well as usage limits.
fn coded_failure(code: &str, message: &str, at: jiff::Timestamp) -> Failure {
    let failure = read_failure(message, at);
    let kind = match (code, failure.kind) {
        ("authentication_failed" | "oauth_org_not_allowed" | "cloud_credential_error", _) => {
            FailureKind::Auth
        }
        ("billing_error" | "account_on_hold", _) | ("unknown", FailureKind::UsageLimit) => {
            FailureKind::Billing
        }
        ("server_error" | "overloaded", _) | ("rate_limit", FailureKind::Other) => {
            FailureKind::Transient
        }
        ("invalid_request" | "model_not_found" | "max_output_tokens", _) => FailureKind::Other,
        (_, kind) => kind,
    };
    let hint = format!(
        "Not logged in. If you sign in with {TOKEN}, which hooks cannot see, arm, queue or wait from a shell that has it."
    );
    let message = if failure.message.starts_with("Not logged in") { hint } else { failure.message };
    Failure { kind, message, ..failure }
}
