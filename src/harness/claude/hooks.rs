//! Claude Code's hook events and their answers. Events named `Mod…` come from our own mod.

use anyhow::Result;
use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{coded_failure, wake_file};
use crate::core::{Author, Ending, Event, JobId, Leaving, Profile, Session, UsageWindow, read};
use crate::harness::{Answer, Heard, Outcome, Seen, What, percent};
use crate::os;
use crate::store::{self, Durability, Store};

pub const WAIT_CANCELLED: &str = "Automatic continue cancelled";
const DID_NOT_RUN: &str = "Automatic continue did not run";
const DROPPED: &str = "Prompt dropped by a hook";
const WAKE_START: &str = "<task-notification>\n<summary>auto-continue";
const WAKE_MARK: &str = "(auto-continue job ";
const LAST_WORD: &str = "(a notice for the user, which needs no action) ";

/// The limit menu follows a failed turn within moments. Later, the user has asked for it.
const MENU_FOLLOWS_MS: f64 = 5000.0;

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
    since_failure_ms: f64,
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

/// What the wake file holds. Claude Code wraps it, so the job is named where the wrapping keeps it.
pub fn wake_text(job: &JobId, text: &str) -> String {
    format!("{WAKE_MARK}{job})\n{text}")
}

/// Who wrote a prompt. The payload does not say, so the text must.
pub fn author(text: &str, attended: bool) -> Author {
    let woken = || text.split_once(WAKE_MARK)?.1.split_once(')')?.0.parse().ok();
    let wrappers = [
        "<task-notification>",
        "<system-reminder>",
        "<teammate-message",
        "<channel ",
        "<cross-session",
    ];
    if wrappers.iter().any(|tag| text.starts_with(tag)) {
        woken().filter(|_| text.starts_with(WAKE_START)).map_or(Author::Machine, Author::Job)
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
        "UserPromptSubmit" if let Some(truth) = last_word(&it.prompt) => {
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
        "FileChanged" if it.file_path.is_some_and(|path| path.extension() == Some("wake")) => {
            What::Question
        }
        "CwdChanged" | "ModUsage" | "ModFooter" => What::Question,
        "ModCommand" => {
            let arguments = read::arguments(&it.prompt).unwrap_or_default();
            What::Command { arguments, turn: None, ends_own_wait: false }
        }
        "ModLimitMenu" if it.since_failure_ms < MENU_FOLLOWS_MS => What::Question,
        "ModOwnContinuation" => What::Event(Event::OwnContinuation),
        "ModNotice" if it.message.starts_with(WAIT_CANCELLED) => What::Event(Event::WaitCancelled),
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
    let wake =
        outcome.session.as_ref().and_then(|it| Some(wake_file(&Store::locate().ok()?, &it.key)));
    let json = match (name, outcome.reply.or(outcome.block)) {
        (_, Some(reason)) => {
            let is_own = matches!(&heard.what, What::Event(Event::Prompt(it)) if it.author == Author::Harness);
            if let Some(wake) = wake.filter(|wake| is_own && !wake.exists()) {
                let _ = store::replace(
                    &wake,
                    format!("{LAST_WORD}{reason}").as_bytes(),
                    Durability::Atomic,
                );
            }
            blocked(name, &reason)
        }
        ("SessionStart" | "CwdChanged", _) => {
            // With its folder missing, the watch would report other files.
            let watched = wake
                .filter(|it| it.parent().is_some_and(|run| os::create_private_dir(run).is_ok()));
            let mut json = json!({ "hookSpecificOutput": { "hookEventName": name, "watchPaths": watched.as_slice() } });
            outcome.notice.into_iter().for_each(|notice| json["systemMessage"] = notice.into());
            json
        }
        ("ModFooter", _) => json!({ "footer": outcome.footer }),
        ("FileChanged", _) => return wake.and_then(take).map_or(Answer::Nothing, Answer::Rewake),
        ("ModLimitMenu", _) if outcome.session.as_ref().is_some_and(has_use_for_the_window) => {
            json!({ "instead": "" })
        }
        // This event can show nothing on screen, but it can raise a notification in the terminal.
        ("StopFailure", _) => match outcome.footer.or(outcome.notice) {
            Some(text) => json!({ "terminalSequence": format!("\x1b]9;{text}\x07") }),
            None => return Answer::Nothing,
        },
        _ => match outcome.notice {
            Some(notice) => json!({ "systemMessage": notice }),
            None => return Answer::Nothing,
        },
    };
    Answer::Json(json)
}

fn blocked(event: &str, reason: &str) -> Value {
    let specific = json!({ "hookEventName": event, "suppressOriginalPrompt": true });
    json!({ "decision": "block", "reason": reason, "hookSpecificOutput": specific })
}

/// With no mod to correct it, the only text that can follow Claude Code's "did not resume" is the
/// reason for another blocked prompt. So we wake the session with the truth, and block that.
fn last_word(prompt: &str) -> Option<&str> {
    prompt
        .strip_prefix(WAKE_START)?
        .split_once(LAST_WORD)
        .filter(|(before, _)| !before.contains(WAKE_MARK))?
        .1
        .lines()
        .next()
}

/// While the limit menu is open, no prompt gets through.
fn has_use_for_the_window(session: &Session) -> bool {
    session.armed().is_some() || session.pending().next().is_some()
}

/// Only the hook that removes the file may wake the session with it.
fn take(wake: Utf8PathBuf) -> Option<String> {
    let text = std::fs::read_to_string(&wake).ok()?;
    store::remove(&wake).ok()?.then_some(text)
}
