//! Questions that Claude Code answers without a model request.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use serde_json::{Value, json};

use super::failure;
use super::rights::PROGRAM;
use crate::core::{Launch, RunSettings, UsageReport};
use crate::harness::launch;
use crate::os;

fn ask(launch: &Launch, directory: &Utf8Path, flags: &[String], question: &str) -> Result<Value> {
    let mut claude = launch::question(launch, &PROGRAM, directory)?;
    claude.args([
        "--print",
        "--input-format",
        "stream-json",
        "--output-format",
        "stream-json",
        "--verbose",
        "--no-session-persistence",
    ]);
    let request =
        json!({ "type": "control_request", "request_id": "1", "request": { "subtype": question } });
    let output =
        os::run_with_input(claude.args(flags), &format!("{request}\n"), Duration::from_secs(30))?;
    let mut lines = output.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let answer = lines.find(|line| line["type"] == "control_response");
    Ok(answer.context("Claude Code did not answer")?["response"]["response"].take())
}

pub fn usage(launch: &Launch) -> Result<UsageReport> {
    let answer = ask(launch, &os::home()?, &["--safe-mode".to_owned()], "get_usage")?;
    let limits = &answer["rate_limits"];
    ensure!(limits.is_object(), "Claude Code has no usage figures for this sign-in");
    // When its own request fails, it answers with old figures and without this list.
    ensure!(limits["limits"].is_array(), "Claude Code could not fetch the present figures");
    let mut report = UsageReport::default();
    for (kind, limit) in limits.as_object().into_iter().flatten() {
        let Some(used) = limit["utilization"].as_f64() else { continue };
        let resets_at = limit["resets_at"].as_str().and_then(|it| it.parse().ok());
        report.windows.extend(resets_at.and_then(|at| failure::window(kind, used, at)));
        report
            .models_allowed
            .extend(kind.strip_prefix("seven_day_").map(|model| (model.to_owned(), used < 100.0)));
    }
    report.allowed = Some(report.windows.iter().all(|window| window.used_percent < 100));
    Ok(report)
}

/// Whether the session has a slash command of this name, if that can be told.
pub fn has_command(settings: &RunSettings, name: &str) -> Option<bool> {
    let answer =
        ask(&settings.launch, &settings.directory, &settings.launch.flags, "initialize").ok()?;
    let is_it = |command: &Value| {
        let aliases = command["aliases"].as_array().into_iter().flatten();
        aliases
            .chain([&command["name"]])
            .filter_map(Value::as_str)
            .any(|it| it == name || it.rsplit(':').next() == Some(name))
    };
    Some(answer["commands"].as_array()?.iter().any(is_it))
}
