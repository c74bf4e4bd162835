//! Running Claude Code with `--print`, and reading what it prints.

use serde::Deserialize;

use super::{control, rights};
use crate::core::Ending;
use crate::harness::output::{Judgement, denied, fresh_failure, judge_by_text};
use crate::harness::send::{Headless, Send, Undelivered, arguments, new_session_id};

/// What `--output-format json` prints.
#[derive(Deserialize)]
struct Printed {
    #[serde(default)]
    result: String,
    is_error: bool,
    #[serde(default)]
    num_turns: u32,
    #[serde(default)]
    permission_denials: Vec<Denial>,
}

#[derive(Deserialize)]
struct Denial {
    tool_name: String,
}

pub fn command(send: &Send) -> Result<Headless, Undelivered> {
    let (session, profile) = (send.session, send.profile());
    if rights::declined_key(session.settings()) {
        return Err(Undelivered::NotSent(
            "it would be billed to an API key that you declined; reopen the session".to_owned(),
        ));
    }
    let new_session = send.starts_session().then(new_session_id);
    let mut fixed = match &new_session {
        Some(id) => vec!["--session-id", id],
        None => vec!["--resume", session.key().id()],
    };
    fixed.extend(["--print", "--output-format", "json"]);
    match send.slash_command() {
        // A command that Claude Code does not know would go to the model as text.
        Some((name, _))
            if name != "compact"
                && control::has_command(session.settings(), name) == Some(false) =>
        {
            return Err(Undelivered::Rejected(format!(
                "Claude Code has no command /{name} that runs headless"
            )));
        }
        None if send.text.trim_start().starts_with('/') => fixed.push("--disable-slash-commands"),
        _ => {}
    }
    // A resume keeps the model of the last turn, which may have been a fallback's.
    let names_model = send.starts_session() || session.detour().is_some();
    let options = [
        // Left out, the mode would come from the user's settings, which may allow more.
        ("--permission-mode", Some(profile.permission_mode.as_deref().unwrap_or("default"))),
        ("--model", profile.model.as_deref().filter(|_| names_model)),
        ("--effort", profile.effort.as_deref()),
        ("--agent", profile.agent.as_deref()),
    ];
    Ok(Headless::Run {
        arguments: send.arguments(&fixed, &options),
        input: None,
        new_session: new_session.clone(),
    })
}

pub fn judge(succeeded: bool, output: &str) -> Judgement {
    let Some(printed) =
        output.lines().rev().find_map(|line| serde_json::from_str::<Printed>(line).ok())
    else {
        return judge_by_text(succeeded, output);
    };
    let mut tools: Vec<_> = printed.permission_denials.into_iter().map(|it| it.tool_name).collect();
    tools.dedup();
    let compaction_failed = printed.num_turns == 0 && printed.result.starts_with("Error");
    if printed.is_error || !succeeded || compaction_failed {
        let worked = Some(printed.num_turns > 1 || !tools.is_empty());
        return Ending::Failed { failure: fresh_failure(&printed.result), worked }.into();
    }
    let ending = if tools.is_empty() { Ending::Healthy } else { denied(&tools.join(", ")) };
    Judgement { ending, last_message: Some(printed.result).filter(|it| !it.is_empty()) }
}

pub fn warmup() -> Vec<String> {
    let bare = ["--print", "--safe-mode", "--no-session-persistence", "--tools", ""];
    let options =
        [("--output-format", "json"), ("--model", "haiku"), ("--system-prompt", "Be brief.")];
    arguments(&bare, &options.map(|(name, value)| (name, Some(value))))
}
