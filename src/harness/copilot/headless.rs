//! Running Copilot on a prompt from standard input, and reading what it prints.

use jiff::Timestamp;

use super::wire::SessionEvent;
use super::{failure, rights};
use crate::core::Ending;
use crate::harness::output::{Judgement, denied, judge_by_text};
use crate::harness::send::{Headless, Send, Undelivered, new_session_id};

/// Together these are the mode `allow-all`.
const ALLOW_ALL: [&str; 3] = ["--allow-all-tools", "--allow-all-paths", "--allow-all-urls"];

pub fn command(send: &Send) -> Result<Headless, Undelivered> {
    if send.slash_command().is_some() {
        let why = "Copilot CLI can compact only an open session; reopen it";
        return Err(Undelivered::NotSent(why.to_owned()));
    }
    let profile = send.profile();
    let new_session = send.starts_session().then(new_session_id);
    let session = match &new_session {
        Some(id) => format!("--session-id={id}"),
        None => format!("--resume={}", send.session.key().id()),
    };
    // A resume keeps neither the permissions nor the custom agent, whose tools may be restricted.
    let mode = match profile.permission_mode.as_deref() {
        Some("plan") => Some("--mode=plan"),
        Some("assisted") => Some("--assisted-approval"),
        Some("allow-all-tools") => Some("--allow-all-tools"),
        Some("allow-all") => Some("--allow-all"),
        _ => None,
    };
    let fixed: Vec<_> = [&session, "--output-format=json"].into_iter().chain(mode).collect();
    let options = [
        ("--model", profile.model.as_deref()),
        ("--reasoning-effort", profile.effort.as_deref()),
        ("--agent", profile.agent.as_deref().filter(|it| *it != rights::NO_AGENT)),
    ];
    let mut arguments = send.arguments(&fixed, &options);
    // The user may have left the mode that the session was started in.
    let flags = &send.session.settings().launch.flags;
    if ALLOW_ALL.iter().all(|flag| flags.iter().any(|it| it == flag)) {
        arguments.retain(|it| !ALLOW_ALL.contains(&it.as_str()) || send.extra.contains(it));
    }
    Ok(Headless::Run { arguments, input: None, new_session })
}

pub fn judge(succeeded: bool, output: &str) -> Judgement {
    let printed: Vec<SessionEvent> =
        output.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let latest = |name: &'static str| {
        let events = printed.iter().rev().filter(move |it| it.r#type == name && it.is_top_level());
        events.map(|it| &it.data)
    };
    let worked = Some(latest("assistant.message").next().is_some());
    let unapproved = printed.iter().find(|it| it.data.lacked_approval());
    let ending = match (latest("session.error").next(), unapproved) {
        (Some(error), _) if !succeeded => {
            let refusal = latest("model.call_failure").next();
            Ending::Failed { failure: failure::read(error, refusal, Timestamp::now()), worked }
        }
        (_, Some(denial)) => {
            let is_its_call = |it: &&SessionEvent| it.data.tool_call_id == denial.data.tool_call_id;
            let tool =
                printed.iter().filter(is_its_call).find_map(|it| it.data.tool_name.as_deref());
            denied(tool.unwrap_or("a tool"))
        }
        // The events quote the user and the model, whose words must not be taken for an error.
        _ => {
            let plain: Vec<_> = output.lines().filter(|line| !line.starts_with('{')).collect();
            match judge_by_text(succeeded, &plain.join("\n")).ending {
                Ending::Failed { failure, .. } => Ending::Failed { failure, worked },
                ending => ending,
            }
        }
    };
    Judgement { ending, last_message: latest("assistant.message").find_map(|it| it.said()) }
}
