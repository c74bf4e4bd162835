//! Running `opencode run`, and reading what it prints.

use std::time::Duration;

use serde::Deserialize;

use super::export;
use super::failure::{self, Error};
use super::product::Product;
use super::wire::Part;
use crate::core::{Ending, Profile, RunSettings};
use crate::harness::launch;
use crate::harness::output::{Judgement, denied, judge_by_text};
use crate::harness::send::{Headless, Send, Undelivered};
use crate::os;

/// A line of `run --format json`.
#[derive(Deserialize)]
struct Printed {
    r#type: String,
    #[serde(rename = "sessionID")]
    session: Option<String>,
    error: Option<Error>,
    #[serde(default)]
    part: Part,
}

pub fn command(product: &Product, send: &Send) -> Result<Headless, Undelivered> {
    let settings = send.session.settings();
    let mut fixed = vec!["run", "--dir", settings.directory.as_str(), "--format", "json"];
    if !send.starts_session() {
        fixed.splice(1..1, ["--session", send.session.key().id()]);
    }
    let input = match send.slash_command() {
        Some(("compact" | "summarize", _)) => {
            let label = product.harness.label();
            return Err(Undelivered::NotSent(format!(
                "{label} can compact only an open session; reopen it"
            )));
        }
        Some((name, arguments)) => {
            fixed.extend(["--command", name]);
            Some(arguments.to_owned())
        }
        None => None,
    };
    let profile = profile(product, send)?;
    // A built-in agent can be turned off. A session that has used one shows that it is not.
    let is_proven = |agent: &&str| product.agents.contains(agent) && !send.starts_session();
    if let Some(agent) = profile.agent.as_deref().filter(|it| !is_proven(it)) {
        check_agent(product, settings, agent)?;
    }
    let model =
        profile.provider.zip(profile.model).map(|(provider, model)| format!("{provider}/{model}"));
    let options = [
        ("--agent", profile.agent.as_deref()),
        ("--model", model.as_deref()),
        ("--variant", profile.effort.as_deref()),
    ];
    Ok(Headless::Run { arguments: send.arguments(&fixed, &options), input, new_session: None })
}

/// With no agent named, OpenCode would turn a plan session into a build session.
fn profile(product: &Product, send: &Send) -> Result<Profile, Undelivered> {
    let known = send.profile();
    if known.agent.is_some() || send.starts_session() {
        return Ok(known);
    }
    let stored = export::info(product, send.session.settings(), send.session.key().id())
        .map(|it| it.profile());
    let mut profile = stored.filter(|it| it.agent.is_some()).ok_or_else(|| {
        Undelivered::Rejected(format!(
            "unknown session: {} has no record of its agent",
            product.harness.label()
        ))
    })?;
    profile.update(known);
    Ok(profile)
}

/// In place of an agent that it does not have, OpenCode would use its default, which may do anything.
fn check_agent(product: &Product, settings: &RunSettings, agent: &str) -> Result<(), Undelivered> {
    let mut list = launch::question(&settings.launch, product.program, &settings.directory)?;
    let listed = os::run(list.args(["agent", "list"]), Duration::from_secs(60))?;
    let name_in =
        |line| str::strip_suffix(line, " (primary)").or_else(|| line.strip_suffix(" (all)"));
    let names: Vec<_> = listed.lines().filter_map(name_in).collect();
    // A list that cannot be read says nothing against a built-in agent.
    if names.contains(&agent) || names.is_empty() && product.agents.contains(&agent) {
        return Ok(());
    }
    let label = product.harness.label();
    Err(Undelivered::NotSent(format!(
        "{label} has no primary agent \"{agent}\" in {}",
        settings.directory
    )))
}

pub fn session_in(line: &str) -> Option<String> {
    serde_json::from_str::<Printed>(line).ok()?.session
}

pub fn judge(succeeded: bool, output: &str) -> Judgement {
    let printed: Vec<Printed> =
        output.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let worked = printed
        .iter()
        .any(|line| matches!(line.r#type.as_str(), "step_finish" | "tool_use" | "text"));
    let error = printed.iter().rev().find_map(|line| line.error.as_ref());
    let rejected =
        printed.iter().find(|line| line.part.state.error.contains("rejected permission"));
    let ending = match (error, rejected) {
        (Some(error), _) if !succeeded => {
            Ending::Failed { failure: error.failure(), worked: Some(worked) }
        }
        // Our plugin prints this line.
        _ if printed.iter().any(|line| line.r#type == "unanswered") => failure::unanswered(),
        (_, Some(line)) => denied(&line.part.tool),
        _ => match judge_by_text(succeeded, output).ending {
            Ending::Failed { failure, .. } => Ending::Failed { failure, worked: Some(worked) },
            ending => ending,
        },
    };
    Judgement {
        ending,
        last_message: printed
            .into_iter()
            .rfind(|line| line.r#type == "text")
            .map(|line| line.part.text),
    }
}
