//! Codex.
//!
//! A stop is heard from `PostModelRequest` and read from the rollout. An open session is reached
//! through Codex's own queue, which its app server writes.

mod app_server;
mod hooks;
mod install;
mod rollout;
mod warmup;

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Adapter, Answer, Environment, Heard, Outcome, Undelivered, WarmupArguments, arguments,
    judge_by_text,
};
use crate::core::{Ending, Job, JobId, Reach, Record, Session};
use crate::store::{self, Post, Store};
use crate::{os, setup};
use app_server::{AppServer, Refusal};

pub struct Codex;

/// What marks a job's entry in Codex's queue.
fn queue_mark(job: &JobId) -> String {
    format!("auto-continue-{job}-")
}

fn has_daemon(session: &Session) -> bool {
    session.setup.launch.config_dir.join("app-server-control/app-server-control.sock").exists()
}

/// Codex takes any other id for the name of a thread, and starts a new one if there is none.
fn check_id(session: &Session) -> Result<&str, Undelivered> {
    let id = session.key.id();
    let groups = id.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    match groups && id.chars().all(|c| c == '-' || c.is_ascii_hexdigit()) {
        true => Ok(id),
        false => {
            Err(Undelivered::Rejected(format!("unknown session: {id} is not a Codex session id")))
        }
    }
}

impl Adapter for Codex {
    fn environment(&self) -> &'static Environment {
        &Environment {
            program: "codex",
            folders: &[".local/bin"],
            upgrade: "update",
            config: ("CODEX_HOME", ".codex"),
            choosers: &[
                "OPENAI_BASE_URL",
                "OPENAI_ORGANIZATION",
                "OPENAI_PROJECT",
                "CODEX_SQLITE_HOME",
                "CODEX_CA_CERTIFICATE",
            ],
            is_credential: |name| super::is_provider_key(name) || name == "CODEX_ACCESS_TOKEN",
            hidden_credential: None,
            session_variable: Some("CODEX_THREAD_ID"),
            child_variables: &["PLUGIN_ROOT", "PLUGIN_DATA"],
            is_shared: true,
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
        rollout::latest_turn(session.setup.transcript.as_ref()?, known_turn)
    }

    fn discover(&self, session: &mut Session) {
        let days = (0..3)
            .fold(vec![session.setup.launch.config_dir.join("sessions")], |folders, _| {
                folders.iter().flat_map(|folder| store::entries(folder)).collect()
            });
        let ending = format!("-{}.jsonl", session.key.id());
        let mut rollouts = days.iter().flat_map(|day| store::entries(day));
        let Some(path) = rollouts.find(|path| path.as_str().ends_with(&ending)) else { return };
        let context = rollout::context(&path);
        context.directory.inspect(|directory| setup::move_to(&mut session.setup, directory));
        session.setup.profile.update(context.profile);
        session.setup.transcript = Some(path);
    }

    /// Any other key than OpenAI's is used only if a provider's `env_key` names it.
    fn needs_credential(&self, session: &Session, name: &str) -> bool {
        let config = std::fs::read_to_string(session.setup.launch.config_dir.join("config.toml"));
        !super::is_provider_key(name)
            || name.starts_with("OPENAI_")
            || name.starts_with("CODEX_")
            || config.is_ok_and(|it| it.contains(name))
    }

    /// Whichever process owns a thread holds a lock on it.
    fn reach(&self, _: &Store, session: &Session) -> Reach {
        let locks = session.setup.launch.config_dir.join("thread-writer-locks");
        let lock = locks.join(format!("{}.lock", session.key.id()));
        let open = if locks.is_dir() { Post::is_locked(&lock) } else { session.is_open() };
        // Only the daemon can be told to start a queue that Esc has paused.
        let is_paused = || session.setup.transcript.as_deref().is_some_and(rollout::ends_with_esc);
        match open {
            false => Reach::Closed,
            true if !has_daemon(session) && is_paused() => Reach::Blocked(
                "without its daemon, Codex takes nothing after Esc; it goes once you type anything there".to_owned(),
            ),
            true => Reach::Inside { idle: false },
        }
    }

    /// The daemon holds a session for a minute after its window has gone, and does not say so.
    fn sees_window(&self, session: &Session) -> bool {
        !has_daemon(session) || os::runs_in_a_terminal("codex", &session.setup.place)
    }

    fn deliver(
        &self,
        _: &Store,
        session: &Session,
        job: &JobId,
        text: &str,
    ) -> Result<(), Undelivered> {
        let thread = check_id(session)?;
        let mut server = AppServer::nearest(&session.setup.launch)?;
        if session.job(job).is_some_and(Job::is_continuation) {
            revive_goal(&mut server, session);
        }
        let attempt = session.job(job).map_or(0, |job| job.attempts);
        let entry = json!({
            "threadId": thread,
            "clientUserMessageId": format!("{}{attempt}", queue_mark(job)),
            "input": [{ "type": "text", "text": text, "text_elements": [] }],
        });
        let queued = match server.call("thread/queue/add", entry) {
            Ok(queued) => queued,
            Err(error) => match error.downcast::<Refusal>() {
                Ok(Refusal(why)) if why.contains("no rollout found") => {
                    return Err(Undelivered::Rejected(why));
                }
                Ok(Refusal(why)) => return Err(Undelivered::NotSent(why)),
                // It may be in the queue all the same. With no receipt, it will be withdrawn.
                Err(_) => return Ok(()),
            },
        };
        // After Esc, Codex leaves its queue alone until it is told otherwise.
        if self.record(session).is_some_and(|record| record.ending == Some(Ending::Interrupted)) {
            let entry = json!({ "threadId": thread, "queuedSubmissionId": queued["queuedSubmission"]["id"] });
            let _ = server.call("thread/queue/start", entry);
        }
        Ok(())
    }

    fn withdraw(&self, _: &Store, session: &Session, job: &JobId) -> bool {
        let attempt = || {
            let mut server = AppServer::nearest(&session.setup.launch)?;
            let queue =
                server.call("thread/queue/list", json!({ "threadId": session.key.id() }))?;
            let is_ours = |entry: &&Value| {
                entry["clientUserMessageId"]
                    .as_str()
                    .is_some_and(|it| it.starts_with(&queue_mark(job)))
            };
            let mut deleted = false;
            for entry in queue["data"].as_array().into_iter().flatten().filter(is_ours) {
                let entry =
                    json!({ "threadId": session.key.id(), "queuedSubmissionId": entry["id"] });
                deleted = server.call("thread/queue/delete", entry)?["deleted"] == true;
            }
            anyhow::Ok(deleted)
        };
        attempt().unwrap_or(false)
    }

    /// A resume keeps the sandbox and the approval policy by itself, but not the model or effort.
    fn headless(
        &self,
        session: &Session,
        _: &str,
        extra: &[String],
    ) -> Result<Vec<String>, Undelivered> {
        let mut profile = session.setup.profile.clone();
        profile.update(
            session.setup.transcript.as_deref().map(rollout::context).unwrap_or_default().profile,
        );
        let effort =
            profile.effort.map(|effort| format!("model_reasoning_effort={}", json!(effort)));
        let options = [("--model", profile.model.as_deref()), ("-c", effort.as_deref())];
        let mut arguments =
            arguments(&["exec", "resume", "--skip-git-repo-check"], &options, extra);
        arguments.extend([check_id(session)?, "-"].map(str::to_owned));
        Ok(arguments)
    }

    fn judge(&self, succeeded: bool, output: &str) -> Ending {
        // The output repeats the prompt, so only the line that Codex marks as its error counts.
        let error =
            output.lines().rfind(|line| line.starts_with("ERROR: ") || line.starts_with("Error: "));
        judge_by_text(succeeded, error.map_or(output, |line| &line["ERROR: ".len()..]))
    }

    fn warmup(&self) -> Option<WarmupArguments> {
        Some(warmup::arguments)
    }

    fn reopen(&self) -> &'static str {
        "resume"
    }
}

/// A limit pauses a `/goal`. Set active from outside the daemon, it starts no turn of its own, and
/// carries on when the continuation's has ended.
fn revive_goal(server: &mut AppServer, session: &Session) {
    let goal = server.call("thread/goal/get", json!({ "threadId": session.key.id() }));
    if goal.is_ok_and(|it| it["goal"]["status"] == "usageLimited") {
        let active = json!({ "threadId": session.key.id(), "status": "active" });
        let _ = AppServer::private(&session.setup.launch)
            .and_then(|mut it| it.call("thread/goal/set", active));
    }
}
