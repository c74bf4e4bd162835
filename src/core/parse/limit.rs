//! Telling what kind of failure an error message reports.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{normalise, pattern, reset};
use crate::core::{Failure, FailureKind, Moment, minutes};

/// How much of a message is read, from its end. Real ones are a few hundred characters.
const LONGEST: usize = 8192;

/// Warnings and status lines, which speak of limits and report no failure.
const NOTICES: &[&str] = &[
    "approaching",
    "close to your",
    "nearing",
    "% left",
    "% remaining",
    "\"status\":\"allowed",
    "\"status\": \"allowed",
    "limit has reset",
    "limit has been reset",
    "limit reset ·",
];

/// Limits that no wait will lift, or that the harness has got round.
const NOT_QUOTA: &[&str] = &[
    "context limit",
    "context window",
    "context length",
    "context_length",
    "too long",
    "too large",
    "output token",
    "max_tokens",
    "max turns",
    "maximum number of turns",
    "size limit",
    "recursion limit",
    "length limit",
    "now using",
];

const AUTH: &[&str] = &[
    "/login",
    "not logged in",
    "log in again",
    "sign in again",
    "authenticat",
    "unauthorized",
    "invalid api key",
    "incorrect api key",
    "invalid_api_key",
    "invalid x-api-key",
    "api key is missing",
    "invalid bearer",
    "oauth token",
    "refresh token",
    "token has expired",
    "token expired",
    "token revoked",
    "organization has been disabled",
];

/// Rates that recover within a minute.
const THROTTLING: &[&str] = &[
    "not your usage limit",
    "per min",
    "per-min",
    "per second",
    "(tpm)",
    "(rpm)",
    "perminute",
    "concurrent",
];

const BILLING: &[&str] = &[
    "credit balance",
    "out of credits",
    "out of usage credits",
    "out of extra usage",
    "out of usage",
    "insufficient",
    "spend limit reached",
    "monthly spend",
    "individual spend",
    "spend cap",
    "spending cap",
    "hard limit",
    "spending limit",
    "billing details",
    "billing_error",
    "payment",
    "to use codex with",
    "seat type",
    "requires usage credits",
    "credit limit",
    "disabled by your admin",
    "disabled for your org",
    "set to $0",
    "usage_not_included",
    "no credits",
    "credits_depleted",
    "enough credits",
    "more credits, or",
];

const LIMIT: &[&str] = &[
    "usage limit",
    "usage_limit",
    "usagelimit",
    "usage exceeded",
    "usage is paused",
    "quota_exhausted",
    "exhausted your",
    "\"status\":\"rejected\"",
    "\"status\": \"rejected\"",
    "per day",
    "daily quota",
    "allowance",
];

/// Words that mean a usage limit if the wait is long, and a passing fault if not.
const RATE: &[&str] = &[
    "rate limit",
    "rate-limit",
    "rate_limit",
    "ratelimit",
    "too many requests",
    "quota",
    "resource_exhausted",
    "resource exhausted",
];

const TRANSIENT: &[&str] = &[
    "overloaded",
    "at capacity",
    "high demand",
    "high load",
    "temporar",
    "timed out",
    "timeout",
    "connection",
    "unable to connect",
    "cannot connect",
    "disconnected",
    "network",
    "econn",
    "enotfound",
    "socket",
    "fetch failed",
    "error sending request",
    "server error",
    "server_error",
    "bad gateway",
    "service unavailable",
];

/// Reads an error message that was written at `at`.
pub fn failure(message: &str, at: Timestamp, zone: &TimeZone) -> Failure {
    let start = (message.len().saturating_sub(LONGEST)..).find(|i| message.is_char_boundary(*i));
    let message = &message[start.unwrap_or_default()..];
    let text = normalise(message);
    let reset = reset::find(&text, at, zone);
    let kind = classify(&text, reset, at);
    let reset = reset.filter(|_| kind == FailureKind::UsageLimit);
    Failure::new(kind, reset, message, at)
}

fn classify(text: &str, reset: Option<Moment>, at: Timestamp) -> FailureKind {
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    let status = pattern!(r#"(?:^|error:? |status:? |http |code"?:? ?|\()([45]\d\d)\b"#)
        .captures(text)
        .and_then(|found| found[1].parse::<u16>().ok());
    let hit_a_limit = pattern!(
        r"(?:hit|reached|exceeded) (?:your|the|its) [^.·]{0,40}limit|(?:hour|session|daily|weekly|monthly|opus|sonnet|plan|message) limit (?:reached|exceeded|hit)"
    )
    .is_match(text);
    let long_wait = reset.is_some_and(|reset| reset.at > at + minutes(5));
    let share_used = pattern!(r"\b\d\d?% (?:of|used)").is_match(text);

    if has(NOT_QUOTA) || !hit_a_limit && (has(NOTICES) || share_used) {
        FailureKind::Other
    } else if has(THROTTLING) && !long_wait {
        FailureKind::Transient
    } else if has(BILLING) && reset.is_some() {
        FailureKind::UsageLimit
    } else if has(BILLING) || status == Some(402) {
        FailureKind::Billing
    } else if has(LIMIT) {
        FailureKind::UsageLimit
    } else if has(AUTH) || status == Some(401) {
        FailureKind::Auth
    } else if (has(RATE) || status == Some(429)) && !long_wait {
        // "You've hit the rate limit on this model" is a plan's allowance; the rest is throttling.
        let allowance = reset.is_none() && hit_a_limit && has(&["plan", "weekly", "daily"]);
        if allowance { FailureKind::UsageLimit } else { FailureKind::Transient }
    } else if hit_a_limit
        || reset.is_some() && (has(RATE) || has(&["limit"]) || status == Some(429))
    {
        FailureKind::UsageLimit
    } else if has(TRANSIENT) || status >= Some(500) {
        FailureKind::Transient
    } else {
        FailureKind::Other
    }
}
