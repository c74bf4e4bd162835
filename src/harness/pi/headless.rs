//! Running `pi --print`, and reading what it prints.

use serde::Deserialize;

use super::wire::Settled;
use super::{rights, session_file};
use crate::core::Ending;
use crate::harness::output::{Judgement, judge_by_text};
use crate::harness::send::{Headless, Send, Undelivered, new_session_id};

/// The line that our extension adds to the output of a run that has failed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    auto_continue: Settled,
}

pub fn command(send: &Send) -> Result<Headless, Undelivered> {
    let (session, profile) = (send.session, send.profile());
    if send.slash_command().is_some() {
        let why = "pi can compact only an open session; reopen it";
        return Err(Undelivered::NotSent(why.to_owned()));
    }
    let new_session = send.starts_session().then(new_session_id);
    // Given a path that is not there, pi would start a new session and say nothing.
    let file = if send.starts_session() { None } else { session_file::of(session) };
    let was_opened = session.settings().transcript.is_some();
    let fixed = match (&new_session, &file) {
        (Some(id), _) => ["--print", "--session-id", id],
        (None, Some(file)) => ["--print", "--session", file.as_str()],
        // It was closed before its first prompt.
        (None, None) if was_opened && session.turn().is_none() => {
            ["--print", "--session-id", session.key().id()]
        }
        (None, None) => {
            return Err(Undelivered::Rejected("unknown session: pi has no file for it".to_owned()));
        }
    };
    // A session's file keeps its tools, and a flag that lists them is repeated anyway.
    let flags = &session.settings().launch.flags;
    let has_tools = file.is_some() || flags.iter().any(|it| rights::TOOL_LISTS.contains(&&**it));
    let named = profile.provider.as_ref().zip(profile.model.as_ref());
    let model = named.map(|(provider, model)| format!("{provider}/{model}"));
    let options = [
        ("--model", model.as_deref().or(profile.model.as_deref())),
        ("--thinking", profile.effort.as_deref()),
        ("--tools", rights::limited_tools(&profile).filter(|_| !has_tools)),
    ];
    let arguments = send.arguments(&fixed, &options);
    Ok(Headless::Run { arguments, input: None, new_session })
}

pub fn judge(succeeded: bool, output: &str) -> Judgement {
    let report = output.lines().rev().find_map(|line| serde_json::from_str::<Report>(line).ok());
    // pi warns of every new session that is given its id.
    let is_warning = |line: &&str| line.starts_with("Warning: No project session found");
    let rest: Vec<_> = output.lines().filter(|line| !is_warning(line)).collect();
    let mut judgement = judge_by_text(succeeded, &rest.join("\n"));
    match (report.map(|it| it.auto_continue.ending()), &mut judgement.ending) {
        (Some(reported @ Ending::Failed { .. }), _) => return reported.into(),
        // Without our extension, nothing shows whether the model had begun the work.
        (_, Ending::Failed { worked, .. }) => *worked = None,
        _ => {}
    }
    judgement
}
