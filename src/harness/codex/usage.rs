//! Asking Codex how much of an account is used, which costs no model request.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::app_server::AppServer;
use super::line::Window;
use crate::core::{Launch, UsageReport, UsageWindow};

pub fn ask(launch: &Launch) -> Result<UsageReport> {
    let mut server = AppServer::private(launch)?;
    let answer =
        server.call("account/rateLimits/read", json!({ "excludeResetCreditDetails": true }));
    let answer = answer.context("Codex has no usage figures for this sign-in")?;
    let model_allowed = |limit: &Value| {
        let has_room = windows(limit).iter().all(|window| window.used_percent < 100);
        Some((limit["limitName"].as_str()?.to_lowercase(), has_room))
    };
    let limits = answer["rateLimitsByLimitId"].as_object().into_iter().flat_map(|it| it.values());
    Ok(UsageReport {
        windows: windows(&answer["rateLimits"]),
        allowed: answer["ordinaryUsageAllowed"].as_bool(),
        models_allowed: limits.filter_map(model_allowed).collect(),
    })
}

fn windows(limit: &Value) -> Vec<UsageWindow> {
    let read = |name| Window::deserialize(&limit[name]).ok()?.read();
    ["primary", "secondary"].into_iter().filter_map(read).collect()
}
