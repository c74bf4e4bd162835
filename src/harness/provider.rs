//! What is alike in the harnesses that can use any provider: its refusals, its keys and its models.

use std::collections::BTreeMap;

use camino::Utf8Path;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::json;
use super::output::{fresh_failure, without_secrets};
use super::program::is_provider_key;
use crate::core::{Failure, FailureKind, Moment, RunSettings, digest};

/// A provider that asks for a longer wait than this is not throttling.
pub const LONGEST_THROTTLE: SignedDuration = SignedDuration::from_mins(5);

/// Words for overload, and for rates that recover within a minute.
const PASSING_CAUSES: &str = "overload|at capacity|no capacity|high demand|high load|high traffic|\
    is busy|not your usage limit|concurren| tpm | rpm | qpm | qps |per min|permin|per sec|persec|\
    requests min|tokens min";

/// The variables that choose an account, or its place, in a cloud that serves models.
pub const CLOUD_VARIABLES: &[&str] = &[
    "AWS_PROFILE",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_ROLE_ARN",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AZURE_CONFIG_DIR",
    "CLOUDSDK_CONFIG",
    "GCLOUD_PROJECT",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GOOGLE_CLOUD_",
];

/// The variables that choose an endpoint in OpenCode and in its forks.
pub const ENDPOINT_VARIABLES: &[&str] =
    &["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "AZURE_RESOURCE_NAME", "GOOGLE_VERTEX_"];

/// A provider's answer to a request on which the harness has given up.
pub struct Refusal<'a> {
    pub status: Option<u16>,
    /// By lower-case name.
    pub headers: &'a BTreeMap<String, String>,
    /// The harness's words for it, which the user is shown.
    pub message: &'a str,
    /// Whatever of the body is not in the message.
    pub body: &'a str,
}

impl Refusal<'_> {
    pub fn failure(&self) -> Failure {
        let status = self.status.map(|code| code.to_string()).unwrap_or_default();
        let text = format!("{status} {} {}", self.message, self.body);
        let read = fresh_failure(&text);
        let (window, now) = (self.full_window(), read.at);
        let exact = read.reset.filter(|it| it.exact);
        let reset = exact.or(window).or_else(|| self.retry_after(now)).or(read.reset);
        let kind = match (read.kind, self.status) {
            (_, Some(402 | 403 | 429)) if window.is_some() => FailureKind::UsageLimit,
            (FailureKind::Transient, Some(429)) => lasting_rate_limit(&text, reset, now),
            (kind, _) => kind,
        };
        let message = without_secrets(self.message);
        let failure = Failure { scope: read.scope, ..Failure::new(kind, None, &message, now) };
        Failure { reset: reset.filter(|_| failure.passes_with_time()), ..failure }
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.trim())
    }

    /// The reset of the subscription's window that is full.
    fn full_window(&self) -> Option<Moment> {
        let number = |name: &str| self.header(name)?.parse::<f64>().ok();
        let codex = ["primary", "secondary"].into_iter().filter_map(|window| {
            let is_full =
                number(&format!("x-codex-{window}-used-percent")).is_none_or(|used| used >= 100.0);
            number(&format!("x-codex-{window}-reset-at")).filter(|_| is_full)
        });
        let is_rejected =
            self.header("anthropic-ratelimit-unified-status").is_none_or(|it| it == "rejected");
        let anthropic = number("anthropic-ratelimit-unified-reset").filter(|_| is_rejected);
        Moment::from_epoch(codex.chain(anthropic).map(|epoch| epoch as i64).max()?)
    }

    pub fn retry_after(&self, now: Timestamp) -> Option<Moment> {
        let wait = |name, unit: f64| {
            let seconds = self.header(name)?.parse::<f64>().ok()? * unit;
            Some(now.as_second().saturating_add(seconds.ceil() as i64))
        };
        let date = || {
            let date = jiff::fmt::rfc2822::parse(self.header("retry-after")?).ok()?;
            Some(date.timestamp().as_second())
        };
        Moment::from_epoch(
            wait("retry-after-ms", 0.001).or_else(|| wait("retry-after", 1.0)).or_else(date)?,
        )
    }
}

/// The kind of a "too many requests" that has outlasted the harness's retries. It is a usage limit,
/// unless its reset or its `text` says that it will pass soon.
pub fn lasting_rate_limit(text: &str, reset: Option<Moment>, now: Timestamp) -> FailureKind {
    let will_pass = match reset {
        Some(reset) => reset.at <= now + LONGEST_THROTTLE,
        None => {
            let words =
                text.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), " ") + " ";
            PASSING_CAUSES.split('|').any(|cause| words.contains(cause))
        }
    };
    if will_pass { FailureKind::Transient } else { FailureKind::UsageLimit }
}

/// The sign-in of the session's provider, in a file that has one for each. Tokens are refreshed, so
/// they are no part of it. Eight digits tell accounts apart, and tell nothing about a key.
pub fn sign_in(file: &Utf8Path, settings: &RunSettings) -> Option<String> {
    let provider = settings.profile.provider.as_ref()?;
    let stored: Value = json::read(file)?;
    let entry = stored.get(provider)?;
    let lasting = ["type", "accountId", "enterpriseUrl", "key"]
        .map(|field| entry[field].as_str().unwrap_or_default());
    Some(digest(lasting.join("\n"))[..8].to_owned())
}

/// Keys are named after their provider, and a session needs no other provider's.
pub fn needs_credential(settings: &RunSettings, name: &str) -> bool {
    let provider = settings.profile.provider.as_deref().unwrap_or_default().to_uppercase();
    let maker = provider.split('-').next().unwrap_or_default();
    let other_name = match maker {
        "AMAZON" => "AWS",
        "GOOGLE" => "GEMINI",
        "MOONSHOTAI" => "MOONSHOT",
        "ZAI" | "ZHIPUAI" => "ZHIPU",
        _ => maker,
    };
    !is_provider_key(name) || name.contains(maker) || name.contains(other_name)
}

/// Splits `PROVIDER/MODEL`. `listing` is the command that lists the models.
pub fn split_model(model: &str, listing: &str) -> Result<(String, String), String> {
    match model.trim().split_once('/') {
        Some((provider, id)) if provider.starts_with(char::is_alphanumeric) && !id.is_empty() => {
            Ok((provider.to_owned(), id.to_owned()))
        }
        _ => Err(format!(
            "\"{model}\" is not of the form PROVIDER/MODEL. To list the models, run: {listing}"
        )),
    }
}
