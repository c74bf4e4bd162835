//! Claude Code's hook events. Those named `Mod…` come from our own mod.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::transcript::{self, author, is_wait_cancelled};
use super::wake::{self, Wake};
use super::{answers, failure, registry, rights};
use crate::core::{
    Author, Ending, Event, Failure, Host, JobId, Leaving, Profile, Prompt, Site, StalledAgent,
};
use crate::harness::hook_input::{HookAction, HookInput, SessionDetails};
use crate::harness::output::{fresh_failure, own_zone};
use crate::os;

const DID_NOT_RUN: &str = "Automatic continue did not run";
const DROPPED: &str = "Prompt dropped by a hook";

/// The limit menu opens by itself soon after a failed turn, or a start while limited. Later, the
/// user has asked for it.
const MENU_FOLLOWS_MS: f64 = 30_000.0;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    hook_event_name: String,
    session_id: String,
    cwd: Option<Utf8PathBuf>,
    transcript_path: Option<Utf8PathBuf>,
    prompt_id: Option<String>,
    permission_mode: Option<String>,
    model: Option<String>,
    effort: Option<Effort>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    source: Option<String>,
    reason: Option<String>,
    prompt: String,
    error: Option<String>,
    last_assistant_message: Option<String>,
    background_tasks: Vec<Task>,
    session_crons: Vec<Cron>,
    file_path: Option<Utf8PathBuf>,
    /// Cursor runs Claude Code's hooks too, with its own payload.
    cursor_version: Option<IgnoredAny>,
    message: String,
    dropped: Option<String>,
    since_cause_ms: f64,
    rate_limits: Vec<RateLimit>,
    job: Option<JobId>,
}

#[derive(Deserialize)]
struct Effort {
    level: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Task {
    id: String,
    r#type: String,
    status: String,
}

#[derive(Deserialize)]
struct Cron {
    prompt: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RateLimit {
    kind: String,
    percent_used: f64,
    resets_at: Option<Timestamp>,
}

pub fn parse(input: &[u8]) -> Result<Option<HookInput>> {
    let mut it: Payload = serde_json::from_slice(input)?;
    let name = std::mem::take(&mut it.hook_event_name);
    // Copilot CLI runs the hooks in a project's Claude Code settings too.
    let is_foreign = it.cursor_version.is_some()
        || os::variable("COPILOT_CLI").is_some() && os::variable("CLAUDE_PID").is_none();
    let is_agents = it.agent_id.is_some();
    if is_foreign || is_agents && !matches!(name.as_str(), "PermissionRequest" | "StopFailure") {
        return Ok(None);
    }
    let process = os::variable("CLAUDE_PID").and_then(|pid| pid.parse().ok());
    let host = host(process);
    let facts = facts(&name, &mut it);
    let Some(action) = action(&name, &mut it, host) else { return Ok(None) };
    let own_profile = Profile {
        model: it.model.filter(|_| !name.starts_with("Mod")),
        effort: it.effort.and_then(|effort| effort.level),
        agent: it.agent_type,
        ..rights::profile(it.permission_mode)
    };
    let details = SessionDetails {
        directory: it.cwd.as_deref().filter(|_| !is_agents).and_then(directory),
        working_in: it.cwd.filter(|_| !is_agents),
        transcript: it.transcript_path,
        profile: if is_agents { Profile::default() } else { own_profile },
        process,
        host: Some(host),
        arguments: None,
    };
    Ok(Some(HookInput { name, session: it.session_id, action, details, facts }))
}

/// Where the session would be resumed. That is the project, unless it has entered a worktree that
/// Claude Code made.
fn directory(working_in: &Utf8Path) -> Option<Utf8PathBuf> {
    let is_worktree =
        |it: &&Utf8Path| it.parent().is_some_and(|it| it.ends_with(".claude/worktrees"));
    let entered = working_in.ancestors().find(is_worktree).map(Utf8Path::to_owned);
    entered.or_else(|| os::variable("CLAUDE_PROJECT_DIR").map(Into::into))
}

/// A script's run that an editor's terminal starts is marked as attended too. Only its arguments show
/// that it will end.
fn host(process: Option<u32>) -> Host {
    let is_attended = os::variable("CLAUDE_CODE_SESSION_ATTENDED").is_none_or(|flag| flag != "0");
    let is_one_run = || {
        let arguments = process.and_then(os::arguments_of).unwrap_or_default();
        arguments.iter().any(|it| it == "-p" || it == "--print")
            && !arguments.iter().any(|it| it.starts_with("--input-format"))
    };
    match os::variable("CLAUDE_CODE_ENTRYPOINT").as_deref() {
        None | Some("cli") if is_attended => Host::Terminal,
        _ if is_attended && !is_one_run() => Host::App,
        _ if process
            .is_some_and(|it| registry::is_background(&rights::PROGRAM.config_dir(), it)) =>
        {
            Host::App
        }
        _ => Host::Script,
    }
}

fn facts(name: &str, it: &mut Payload) -> Vec<Event> {
    let windows = it
        .rate_limits
        .iter()
        .filter_map(|it| failure::window(&it.kind, it.percent_used, it.resets_at?));
    let windows: Vec<_> = windows.collect();
    let ticks: Vec<_> = it.session_crons.drain(..).filter_map(|cron| cron.prompt).collect();
    let facts = [
        (name == "UserPromptSubmit").then(|| failed_agent(it)).flatten().map(Event::AgentStalled),
        (!windows.is_empty()).then_some(Event::Usage(windows)),
        (!ticks.is_empty()).then_some(Event::AutomaticPrompts(ticks)),
        it.last_assistant_message.take_if(|_| name == "Stop").map(Event::Said),
        (it.source.as_deref() == Some("fork")).then_some(Event::Forked(None)),
    ];
    facts.into_iter().flatten().collect()
}

fn action(name: &str, it: &mut Payload, host: Host) -> Option<HookAction> {
    let (turn, prompt) = (it.prompt_id.take(), std::mem::take(&mut it.prompt));
    let event = match name {
        "SessionStart" if it.source.as_deref() == Some("compact") => {
            return Some(HookAction::Question);
        }
        "SessionStart" => Event::Opened { by_user: host.has_person() },
        "SessionEnd" => Event::Closed(match it.reason.as_deref() {
            Some("prompt_input_exit") => Leaving::Exit,
            Some("clear" | "resume" | "logout") => Leaving::Switch,
            _ => Leaving::Vanished,
        }),
        "UserPromptSubmit" if let Some(truth) = wake::last_word_in(&prompt) => {
            return Some(HookAction::Answered(answers::blocked(name, truth)));
        }
        "UserPromptSubmit" => {
            let author = author(&prompt, host.has_person());
            return Some(HookAction::submitted(prompt, author, turn));
        }
        "PermissionRequest" => Event::Approval { pending: true },
        "Stop" => stop(it, turn),
        "StopFailure" => stop_failure(it, turn)?,
        "FileChanged" => {
            return it
                .file_path
                .as_deref()
                .is_some_and(Wake::is_ours)
                .then_some(HookAction::Question);
        }
        "CwdChanged" | "ModUsage" | "ModFooter" | "ModModel" => return Some(HookAction::Question),
        "ModLimitMenu" => {
            return (it.since_cause_ms < MENU_FOLLOWS_MS).then_some(HookAction::Question);
        }
        "ModCommand" => return Some(HookAction::registered_command(&prompt)),
        "ModOwnContinuation" => Event::NativeContinuation,
        "ModAutomaticPrompt" => Event::AutomaticPrompts(vec![prompt]),
        "ModNotice" if is_wait_cancelled(&it.message) => Event::NativeWaitCancelled,
        "ModNotice" => return correct_notice(&it.message, it.dropped.take()?),
        "ModInterrupt" => Event::Ended { turn: None, ending: Ending::Interrupted },
        "ModRewind" => Event::Rewound,
        "ModModelChosen" => Event::ModelChosen(it.model.take()?),
        "ModJobStart" => {
            Event::Prompt(Prompt { turn: None, author: Author::Job(it.job.take()?), text: prompt })
        }
        "ModJobEnd" => match it
            .error
            .take()
            .or(Some(it.message.clone()).filter(|text| text.starts_with("Error")))
        {
            Some(error) => Event::Ended {
                turn: None,
                ending: Ending::Failed { failure: fresh_failure(&error), worked: Some(false) },
            },
            None => Event::Finishing { turn: None, agents: Vec::new() },
        },
        _ => return None,
    };
    Some(HookAction::Event(event))
}

fn stop(it: &mut Payload, turn: Option<String>) -> Event {
    if it
        .transcript_path
        .as_deref()
        .zip(turn.as_deref())
        .is_some_and(|(path, id)| transcript::was_told_to_wrap_up(path, id))
    {
        return Event::Ended { turn, ending: failure::wrap_up(Timestamp::now()) };
    }
    let working = it
        .background_tasks
        .drain(..)
        .filter(|task| task.r#type == "subagent" && task.status == "running");
    Event::Finishing { turn, agents: working.map(|task| task.id).collect() }
}

fn stop_failure(it: &mut Payload, turn: Option<String>) -> Option<Event> {
    let (code, message) =
        (it.error.take().unwrap_or_default(), it.last_assistant_message.take().unwrap_or_default());
    let failure = failure::coded(&code, &message, Timestamp::now(), &own_zone());
    match (it.agent_id.clone(), &it.agent_type) {
        (None, _) => Some(Event::Failing { turn, failure, ends_turn: true }),
        _ if !failure.is_limit() => None,
        // Compaction runs as an agent with no type. If there is room left, the turn goes on without it.
        (Some(_), None) => Some(Event::Failing {
            turn,
            failure: Failure { site: Site::Compaction, ..failure },
            ends_turn: false,
        }),
        (Some(id), Some(kind)) => {
            let path = it.transcript_path.as_deref();
            let recorded = path.and_then(|path| transcript::stalled_agent(path, &id));
            let described = path.and_then(|path| transcript::agent_description(path, &id));
            let description = described.unwrap_or(kind.clone());
            Some(Event::AgentStalled(recorded.unwrap_or(StalledAgent { id, description, failure })))
        }
    }
}

/// The subagent of whose failure this prompt tells its parent. By now its transcript has the exact reset.
fn failed_agent(it: &Payload) -> Option<StalledAgent> {
    let notice = it.prompt.strip_prefix("<task-notification>")?;
    let (id, rest) = notice.split_once("<task-id>")?.1.split_once("</task-id>")?;
    let path =
        it.transcript_path.as_deref().filter(|_| rest.contains("<status>failed</status>"))?;
    transcript::stalled_agent(path, id)
}

/// After we drop its continuation, Claude Code says that a hook dropped a prompt and that the task
/// did not resume. The first line goes, and the truth takes the place of the second.
fn correct_notice(message: &str, truth: String) -> Option<HookAction> {
    let instead = match message {
        _ if message.starts_with(DROPPED) => String::new(),
        _ if message.starts_with(DID_NOT_RUN) => truth,
        _ => return None,
    };
    Some(HookAction::Answered(json!({ "instead": instead })))
}
