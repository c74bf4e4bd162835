//! OpenCode's errors, which pass the provider's status, headers and body on.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::core::{Failure, FailureKind, Moment};
use crate::harness::output::fresh_failure;

/// OpenCode's own back-off is never this long, so the provider has named a reset.
const DISTANT: SignedDuration = SignedDuration::from_secs(45);

/// A provider that asks for a longer wait than this is not throttling.
const LONGEST_THROTTLE: SignedDuration = SignedDuration::from_mins(5);

#[derive(Deserialize)]
pub struct Error {
    pub name: String,
    #[serde(default)]
    data: ErrorData,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ErrorData {
    message: String,
    status_code: Option<u16>,
    is_retryable: bool,
    response_headers: BTreeMap<String, String>,
    response_body: String,
}

/// OpenCode's notice that it will repeat a request.
#[derive(Deserialize)]
pub struct Retry {
    message: String,
    next: f64,
    /// An offer to upgrade, which comes only with the limits of OpenCode's own plans.
    action: Option<IgnoredAny>,
}

impl Retry {
    /// The limit that it is waiting out, unless it is only backing off.
    pub fn limit(&self) -> Option<Failure> {
        let (reset, now) = (Moment::from_epoch(self.next as i64)?, Timestamp::now());
        let is_limit = self.action.is_some() || reset.at > now + DISTANT;
        is_limit.then(|| Failure::new(FailureKind::UsageLimit, Some(reset), &self.message, now))
    }
}

impl Error {
    pub fn failure(&self) -> Failure {
        let data = &self.data;
        let status = data.status_code.map(|code| code.to_string()).unwrap_or_default();
        let read = fresh_failure(&format!("{status} {} {}", data.message, data.response_body));
        let (window, now) = (self.full_window(), read.at);
        let exact = read.reset.filter(|it| it.exact);
        let reset = exact.or(window).or_else(|| self.retry_after(now)).or(read.reset);
        let is_soon = reset.is_some_and(|reset| reset.at <= now + LONGEST_THROTTLE);
        let kind = match (read.kind, data.status_code) {
            _ if self.name == "ProviderAuthError" => FailureKind::Auth,
            (_, Some(402 | 403 | 429)) if window.is_some() => FailureKind::UsageLimit,
            // It has outlasted all OpenCode's retries, and does not say that it will pass soon.
            (FailureKind::Transient, Some(429)) if !is_soon => FailureKind::UsageLimit,
            (FailureKind::Other, _) if data.is_retryable => FailureKind::Transient,
            (kind, _) => kind,
        };
        let message = if data.message.is_empty() { &self.name } else { &data.message };
        let failure = Failure { scope: read.scope, ..Failure::new(kind, None, message, now) };
        Failure { reset: reset.filter(|_| failure.passes_with_time()), ..failure }
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.data.response_headers.get(name).map(|value| value.trim())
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

    fn retry_after(&self, now: Timestamp) -> Option<Moment> {
        let wait = |name, unit: f64| {
            let seconds = self.header(name)?.parse::<f64>().ok()? * unit;
            Some(now.as_second().saturating_add(seconds.ceil() as i64))
        };
        let date = || {
            Some(
                jiff::fmt::rfc2822::parse(self.header("retry-after")?)
                    .ok()?
                    .timestamp()
                    .as_second(),
            )
        };
        Moment::from_epoch(
            wait("retry-after-ms", 0.001).or_else(|| wait("retry-after", 1.0)).or_else(date)?,
        )
    }
}
