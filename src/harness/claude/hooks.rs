//! Claude Code's hook events and their answers. Events named `Mod…` come from our own mod.

use anyhow::Result;
use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::coded_failure;
use super::wake::{self, Wake};
use crate::core::{Author, Ending, Event, Leaving, Profile, Session, UsageWindow, parse};
use crate::harness::{Answer, Heard, Outcome, Seen, What, percent};
use crate::os;
use crate::store::Store;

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
    effort: Option<Effort>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    source: Option<String>,
    reason: Option<String>,
    prompt: String,
    error: Option<String>,
    last_assistant_message: Option<String>,
    file_path: Option<Utf8PathBuf>,
    /// Cursor runs Claude Code's hooks too, with its own payload.
    cursor_version: Option<IgnoredAny>,
    message: String,
    dropped: Option<String>,
    since_cause_ms: f64,
    rate_limits: Vec<RateLimit>,
}

#[derive(Deserialize)]
struct Effort {
    level: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RateLimit {
    kind: String,
    percent_used: f64,
    resets_at: Option<Timestamp>,
}

pub fn window(kind: &str, used: f64, resets_at: Timestamp) -> Option<UsageWindow> {
    let minutes = match kind {
        "five_hour" => 5 * 60,
        "seven_day" => 7 * 24 * 60,
        _ => return None,
    };
    Some(UsageWindow { minutes, used_percent: percent(used), resets_at })
}

pub fn profile(permission_mode: Option<String>) -> Profile {
    let asks = permission_mode
        .as_deref()
        .map(|mode| matches!(mode, "default" | "manual" | "acceptEdits" | "plan"));
    Profile { permission_mode, asks, ..Profile::default() }
}

/// Whether a notice says that the user ended Claude Code's own wait, by Esc or by moving the session
/// away. It says much the same when Claude Code exits or relaunches, which other events tell better.
pub fn is_wait_cancelled(notice: &str) -> bool {
    notice
        .strip_prefix("Automatic continue cancelled")
        .is_some_and(|why| !why.starts_with(" · Claude Code "))
}

/// Who wrote a prompt. The payload does not say, so the text must.
pub fn author(text: &str, attended: bool) -> Author {
    let wrappers = [
        "<task-notification>",
        "<system-reminder>",
        "<teammate-message",
        "<channel ",
        "<cross-session",
    ];
    if wrappers.iter().any(|tag| text.starts_with(tag)) {
        wake::job_in(text).map_or(Author::Machine, Author::Job)
    } else if text.starts_with("Your claude.ai usage") && text.contains("Continue the task") {
        Author::Harness
    } else if attended {
        Author::Person
    } else {
        Author::Machine
    }
}

pub fn parse(input: &[u8]) -> Result<Option<Heard>> {
    let it: Payload = serde_json::from_slice(input)?;
    let name = it.hook_event_name;
    if it.cursor_version.is_some() || it.agent_id.is_some() && name != "PermissionRequest" {
        return Ok(None);
    }
    let attended = os::variable("CLAUDE_CODE_SESSION_ATTENDED").is_none_or(|flag| flag != "0");
    let turn = it.prompt_id;
    let what = match name.as_str() {
        "SessionStart" if it.source.as_deref() == Some("compact") => What::Question,
        "SessionStart" => What::Event(Event::Opened { by_user: attended }),
        "SessionEnd" => What::Event(Event::Closed(match it.reason.as_deref() {
            Some("prompt_input_exit") => Leaving::Exit,
            Some("clear" | "resume" | "logout") => Leaving::Switch,
            _ => Leaving::Vanished,
        })),
        "UserPromptSubmit" if let Some(truth) = wake::last_word_in(&it.prompt) => {
            What::Answered(blocked(&name, truth))
        }
        "UserPromptSubmit" => {
            let author = author(&it.prompt, attended);
            What::submitted(it.prompt, author, turn)
        }
        "PermissionRequest" => What::Event(Event::Approval { pending: true }),
        "Stop" => What::Event(Event::Ended { turn, ending: Ending::Healthy }),
        "StopFailure" => {
            let (code, message) =
                (it.error.unwrap_or_default(), it.last_assistant_message.unwrap_or_default());
            let failure = coded_failure(&code, &message, Timestamp::now());
            What::Event(Event::Failing { turn, failure, ends_turn: true })
        }
        "FileChanged" if it.file_path.as_deref().is_some_and(Wake::is_ours) => What::Question,
        "CwdChanged" | "ModUsage" | "ModFooter" => What::Question,
        "ModCommand" => {
            let arguments = parse::arguments(&it.prompt).unwrap_or_default();
            What::Command { arguments, turn: None, ends_own_wait: false }
        }
        "ModLimitMenu" if it.since_cause_ms < MENU_FOLLOWS_MS => What::Question,
        "ModOwnContinuation" => What::Event(Event::OwnContinuation),
        "ModNotice" if is_wait_cancelled(&it.message) => What::Event(Event::WaitCancelled),
        "ModNotice" => return Ok(correct_notice(&it.message, it.dropped)),
        "ModInterrupt" => What::Event(Event::Ended { turn: None, ending: Ending::Interrupted }),
        "ModRewind" => What::Event(Event::Rewound),
        _ => return Ok(None),
    };
    let effort = it.effort.and_then(|effort| effort.level);
    let own_profile = Profile { effort, agent: it.agent_type, ..profile(it.permission_mode) };
    let seen = Seen {
        directory: os::variable("CLAUDE_PROJECT_DIR").map(Into::into),
        working_in: it.cwd.filter(|_| it.agent_id.is_none()),
        transcript: it.transcript_path,
        profile: if it.agent_id.is_none() { own_profile } else { Profile::default() },
        process: os::variable("CLAUDE_PID").and_then(|pid| pid.parse().ok()),
        attended: Some(attended),
        tokens: None,
    };
    let usage =
        it.rate_limits.iter().filter_map(|it| window(&it.kind, it.percent_used, it.resets_at?));
    Ok(Some(Heard { name, session: it.session_id, what, seen, usage: usage.collect() }))
}

/// After we drop its continuation, Claude Code says that a hook dropped a prompt and that the task
/// did not resume. The first line goes, and the truth takes the place of the second.
fn correct_notice(message: &str, dropped: Option<String>) -> Option<Heard> {
    let truth = dropped?;
    let instead = match message {
        _ if message.starts_with(DROPPED) => String::new(),
        _ if message.starts_with(DID_NOT_RUN) => truth,
        _ => return None,
    };
    let what = What::Answered(json!({ "instead": instead }));
    Some(Heard {
        name: String::new(),
        session: String::new(),
        what,
        seen: Seen::default(),
        usage: Vec::new(),
    })
}

pub fn answer(heard: &Heard, outcome: Outcome) -> Answer {
    let name = heard.name.as_str();
    let wake = || Some(Wake::of(&Store::locate().ok()?, &outcome.session.as_ref()?.key));
    if let Some(reason) = outcome.reply.as_ref().or(outcome.block.as_ref()) {
        if matches!(&heard.what, What::Event(Event::Prompt(it)) if it.author == Author::Harness) {
            wake().inspect(|wake| wake.have_last_word(reason));
        }
        return Answer::Json(blocked(name, reason));
    }
    let json = match name {
        "FileChanged" => {
            return wake().and_then(|it| it.take()).map_or(Answer::Nothing, Answer::Rewake);
        }
        "SessionStart" | "CwdChanged" if outcome.notice.is_none() => {
            let watched = wake().and_then(Wake::watch);
            Some(
                json!({ "hookSpecificOutput": { "hookEventName": name, "watchPaths": watched.as_slice() } }),
            )
        }
        "ModFooter" => Some(json!({ "footer": outcome.footer })),
        // While the limit menu is open, no prompt gets through.
        "ModLimitMenu" => {
            outcome.session.filter(Session::expects_a_send).map(|_| json!({ "instead": "" }))
        }
        // This event can show nothing on screen, but it can raise a notification in the terminal.
        "StopFailure" => outcome
            .footer
            .or(outcome.notice)
            .map(|text| json!({ "terminalSequence": format!("\x1b]9;{text}\x07") })),
        _ => outcome.notice.map(|notice| json!({ "systemMessage": notice })),
    };
    json.map_or(Answer::Nothing, Answer::Json)
}

fn blocked(event: &str, reason: &str) -> Value {
    let specific = json!({ "hookEventName": event, "suppressOriginalPrompt": true });
    json!({ "decision": "block", "reason": reason, "hookSpecificOutput": specific })
}
