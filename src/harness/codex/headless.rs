//! Running `codex exec`, and reading what it prints.

use serde_json::{Value, json};

use super::app_server::thread_id;
use super::{rights, rollout};
use crate::core::{Ending, Session};
use crate::harness::output::{Judgement, judge_by_text};
use crate::harness::send::{Headless, Send, Undelivered, arguments};

/// What a resume does not keep by itself. It does keep the sandbox and the approval policy.
pub struct Choices {
    pub model: Option<String>,
    effort: Option<String>,
    provider: Option<String>,
}

impl Choices {
    pub fn overrides(&self) -> Vec<String> {
        let settings =
            [("model_reasoning_effort", &self.effort), ("model_provider", &self.provider)];
        let known = settings.into_iter().filter_map(|(key, value)| Some((key, value.as_ref()?)));
        known
            .flat_map(|(key, value)| ["-c".to_owned(), format!("{key}={}", json!(value))])
            .collect()
    }
}

pub fn choices(session: &Session) -> Choices {
    let (mut profile, path) = (session.settings().profile.clone(), rollout::of(session));
    // After a fallback, the last turn's model is not the session's own.
    if let Some(path) = path.as_deref().filter(|_| session.detour().is_none()) {
        profile.update(rollout::last_recorded_turn(path).profile);
    }
    let provider = path.and_then(|path| rollout::origin(&path).model_provider);
    match session.borrowed_model() {
        Some(model) => Choices { model: Some(model.to_owned()), effort: None, provider },
        None => Choices { model: profile.model, effort: profile.effort, provider },
    }
}

/// The session's flags go before `resume`, which does not take them all.
pub fn command(send: &Send) -> Result<Headless, Undelivered> {
    let (settings, choices) = (send.session.settings(), choices(send.session));
    let mut words = vec!["exec".to_owned()];
    words.extend(rights::exec_flags(&settings.launch));
    words.extend(choices.overrides());
    words.extend_from_slice(send.extra);
    let model = ("--model", choices.model.as_deref());
    if send.starts_session() {
        let mode = match settings.profile.is_planning() {
            true => Some("read-only"),
            false => settings.profile.permission_mode.as_deref(),
        };
        let sandbox = mode.filter(|it| rights::SANDBOXES.contains(it));
        let profile = mode.and_then(|it| it.strip_prefix(rights::OWN_PROFILE));
        let profile = profile.map(|name| format!("default_permissions={}", json!(name)));
        let approval = (settings.profile.asks == Some(false)).then_some("approval_policy=never");
        words.extend(arguments(
            &["--json", "--skip-git-repo-check"],
            &[model, ("--sandbox", sandbox), ("-c", profile.as_deref()), ("-c", approval)],
        ));
    } else {
        words.extend(arguments(&["resume", "--skip-git-repo-check"], &[model]));
        words.push(thread_id(send.session)?.to_owned());
    }
    words.push("-".to_owned());
    Ok(Headless::run(words))
}

pub fn session_in(line: &str) -> Option<String> {
    let event: Value = serde_json::from_str(line).ok()?;
    event["thread_id"].as_str().filter(|_| event["type"] == "thread.started").map(str::to_owned)
}

/// The output repeats the prompt and what the tools printed, so only what Codex marks as its error
/// counts. The agent's last message is read from the rollout.
pub fn judge(succeeded: bool, output: &str) -> Judgement {
    if succeeded {
        return Ending::Healthy.into();
    }
    let error = |line: &str| match line.strip_prefix("ERROR: ").or(line.strip_prefix("Error: ")) {
        Some(error) => Some(error.to_owned()),
        None => {
            let event = serde_json::from_str::<Value>(line)
                .ok()
                .filter(|it| it["type"] == "turn.failed")?;
            event["error"]["message"].as_str().map(str::to_owned)
        }
    };
    judge_by_text(false, output.lines().rev().find_map(error).as_deref().unwrap_or(output))
}
