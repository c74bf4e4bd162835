//! OpenCode.
//!
//! Our plugin passes on its events, since it keeps no transcript that a hook could read. An open
//! session is reached through that plugin and its bridge.

mod events;
mod install;

use std::time::Duration;

use anyhow::Result;
use camino::Utf8Path;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Adapter, Answer, Environment, Heard, Outcome, Undelivered, arguments, judge_by_text};
use crate::core::{Ending, Harness, JobId, Reach, Session, digest};
use crate::store::{self, Post, Store};
use crate::{bridge, launch, os, setup};

pub struct OpenCode;

/// A line of `run --format json`.
#[derive(Deserialize)]
struct Printed {
    r#type: String,
    error: Option<events::Error>,
    #[serde(default)]
    part: Value,
}

fn is_held(session: &Session) -> bool {
    session.is_open() && setup::holder_lives(&session.setup) == Some(true)
}

/// What the names of all windows on one directory end with.
fn window_suffix(directory: &Utf8Path) -> String {
    format!("-{}", digest(os::real_path(directory).as_str()))
}

impl Adapter for OpenCode {
    fn environment(&self) -> &'static Environment {
        &Environment {
            program: "opencode",
            folders: &[".opencode/bin"],
            upgrade: "upgrade",
            config: ("OPENCODE_CONFIG_DIR", ".config/opencode"),
            choosers: &[
                "OPENCODE_CONFIG",
                "OPENCODE_PERMISSION",
                "OPENCODE_DISABLE_",
                "XDG_CONFIG_HOME",
                "XDG_DATA_HOME",
                "AWS_PROFILE",
                "AWS_REGION",
            ],
            is_credential: |name| {
                super::is_provider_key(name)
                    || matches!(name, "OPENCODE_CONFIG_CONTENT" | "OPENCODE_AUTH_CONTENT")
            },
            hidden_credential: None,
            session_variable: None,
            child_variables: &["OPENCODE", "OPENCODE_PID"],
            is_shared: false,
        }
    }

    fn parse(&self, input: &[u8]) -> Result<Option<Heard>> {
        events::parse(input)
    }

    fn answer(&self, _: &Heard, outcome: Outcome) -> Answer {
        match (outcome.reply.or(outcome.block), outcome.notice) {
            (Some(reason), _) => Answer::Json(json!({ "reason": reason })),
            (None, Some(notice)) => Answer::Json(json!({ "systemMessage": notice })),
            (None, None) => Answer::Nothing,
        }
    }

    fn discover(&self, session: &mut Session) {
        let setup = &mut session.setup;
        let Ok(mut export) = launch::command(&setup.launch, Harness::OpenCode, &setup.directory)
        else {
            return;
        };
        let exported =
            os::run(export.args(["export", "--pure", session.key.id()]), Duration::from_secs(30));
        // The session comes first, and a long export may be cut short in a pipe.
        let info = exported.ok().and_then(|text| {
            let info = text.split_once("\"info\":")?.1;
            serde_json::Deserializer::from_str(info).into_iter::<events::SessionInfo>().next()?.ok()
        });
        if let Some(info) = info {
            info.directory.as_ref().inspect(|directory| setup::move_to(setup, directory));
            setup.profile.update(info.profile());
        }
    }

    /// Keys are named after their provider.
    fn needs_credential(&self, session: &Session, name: &str) -> bool {
        let provider = session.setup.profile.provider.as_deref().unwrap_or_default().to_uppercase();
        let maker = provider.split('-').next().unwrap_or_default().replace("AMAZON", "AWS");
        !super::is_provider_key(name) || name.contains(&maker)
    }

    fn reach(&self, store: &Store, session: &Session) -> Reach {
        if self.bridge(store, session).is_some() {
            Reach::Inside { idle: false }
        } else if is_held(session) {
            Reach::Blocked(
                "the OpenCode process that holds it has no bridge; it goes when that ends"
                    .to_owned(),
            )
        } else {
            Reach::Closed
        }
    }

    /// One process loads the plugin once for each directory.
    fn window(&self, process: u32, directory: &Utf8Path) -> String {
        format!("{process}{}", window_suffix(directory))
    }

    /// Reopening a session fires no event, so any window on its directory may be showing it.
    fn bridge(&self, store: &Store, session: &Session) -> Option<Post> {
        let directory = &session.setup.directory;
        let own = session.setup.process.map(|process| self.window(process, directory));
        let suffix = window_suffix(directory);
        let others = std::iter::once(())
            .flat_map(|()| store::entries(&store.run_dir()))
            .filter_map(|path| {
                let window = path.file_name()?.strip_prefix("bridge-")?.strip_suffix(".lease")?;
                window.ends_with(&suffix).then(|| window.to_owned())
            });
        // While the process that holds it lives, another's turn would not show there.
        own.into_iter()
            .chain(others.filter(|_| !is_held(session)))
            .map(|window| store.bridge(&window))
            .find(Post::is_held)
    }

    fn deliver(
        &self,
        store: &Store,
        session: &Session,
        job: &JobId,
        text: &str,
    ) -> Result<(), Undelivered> {
        check_agent(session)?;
        let post = self
            .bridge(store, session)
            .ok_or_else(|| Undelivered::NotSent("its window has just closed".to_owned()))?;
        Ok(post.send(&bridge::prompt(session, job, text))?)
    }

    fn withdraw(&self, _: &Store, session: &Session, _: &JobId) -> bool {
        !session.is_open()
    }

    fn headless(
        &self,
        session: &Session,
        _: &str,
        extra: &[String],
    ) -> Result<Vec<String>, Undelivered> {
        check_agent(session)?;
        let (profile, directory) = (&session.setup.profile, session.setup.directory.as_str());
        let model = profile
            .provider
            .as_ref()
            .zip(profile.model.as_ref())
            .map(|(provider, model)| format!("{provider}/{model}"));
        let options = [
            ("--agent", profile.agent.as_deref()),
            ("--model", model.as_deref()),
            ("--variant", profile.effort.as_deref()),
        ];
        Ok(arguments(
            &["run", "--session", session.key.id(), "--dir", directory, "--format", "json"],
            &options,
            extra,
        ))
    }

    fn judge(&self, succeeded: bool, output: &str) -> Ending {
        let printed: Vec<Printed> =
            output.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let worked = printed.iter().any(|line| line.r#type == "step_finish");
        let rejected = |line: &&Printed| {
            line.part["state"]["error"]
                .as_str()
                .is_some_and(|it| it.contains("rejected permission"))
        };
        match (
            printed.iter().rev().find_map(|line| line.error.as_ref()),
            printed.iter().find(rejected),
        ) {
            (Some(error), _) if !succeeded => Ending::Failed { failure: error.failure(), worked },
            (_, Some(line)) => super::denied(line.part["tool"].as_str().unwrap_or("a tool")),
            _ => judge_by_text(succeeded, output),
        }
    }

    fn reopen(&self) -> &'static str {
        "--session"
    }
}

/// With no agent named, OpenCode would turn a plan session into a build session.
fn check_agent(session: &Session) -> Result<(), Undelivered> {
    let unknown =
        || Undelivered::Rejected("unknown session: OpenCode has no record of its agent".to_owned());
    session.setup.profile.agent.as_ref().map(drop).ok_or_else(unknown)
}
