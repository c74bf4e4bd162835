//! The ways in which providers say no.

use serde_json::json;

use super::reply::Reply;
use super::request::Request;
use crate::clock::now;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    FiveHour,
    Weekly,
    /// The weekly limit of the models with this word in their name. Other models are answered.
    Model(&'static str),
    /// No refusal yet: Anthropic answers, and says that the window is full and its grace in use.
    Grace,
    /// A full window in Codex, described as a workspace that has no credits to go beyond it.
    FullWindowAndNoCredits,
    /// A limit that OpenCode waits out by itself.
    RetryAfter,
    /// A limit on which OpenCode gives up at once.
    Forbidden,
    /// A limit on which Copilot CLI gives up at once, with the reset in its body.
    ForbiddenUntil,
    /// Another vendor's limit: a 403 that names no time, and advises buying more.
    ForbiddenWithNoTime,
    /// Another vendor's limit, in Chinese, with a reset in Beijing time and no zone.
    BeijingTime,
    BadCredentials,
    NoCredit,
}

impl Refusal {
    pub fn covers(self, request: &Request) -> bool {
        match self {
            Self::Model(word) => request.model().contains(word),
            _ => true,
        }
    }

    pub fn reply(self, request: &Request, reset: i64) -> Reply {
        match self {
            Self::BadCredentials => error(401, "authentication_error", "Invalid bearer token"),
            Self::NoCredit if request.is_anthropic() => {
                let message = "Your credit balance is too low to access the Anthropic API.";
                error(400, "invalid_request_error", message)
            }
            Self::NoCredit => error(429, "insufficient_quota", "No quota left."),
            Self::RetryAfter => too_many().with("retry-after", reset - now() as i64),
            Self::Forbidden => {
                error(403, "permission_error", "You have reached your usage limit for this period.")
                    .with_unified("status", "rejected")
                    .with_unified("reset", reset)
            }
            Self::ForbiddenUntil => {
                Reply(openai_limit("x-codex", 300, reset).0.with_status_code(403))
            }
            Self::ForbiddenWithNoTime => {
                let message = "You have reached the usage limit of this cycle. Buy more, or wait for the next.";
                error(403, "access_terminated_error", message)
            }
            Self::BeijingTime => {
                let clock = chrono::DateTime::from_timestamp(reset + 8 * 3600, 0).unwrap();
                let message =
                    format!("已达到 5 小时的使用上限。您的限额将在 {} 重置。", clock.naive_utc());
                Reply::json(429, &json!({ "error": { "code": "1308", "message": message } }))
            }
            Self::Model(word) if request.is_anthropic() => {
                anthropic_limit(&format!("seven_day_{word}"), reset)
            }
            Self::Model(_) => openai_limit("x-codex-model", 10_080, reset)
                .with("x-codex-active-limit", "codex_model")
                .with("x-codex-model-limit-name", request.model()),
            Self::Weekly if request.is_anthropic() => {
                full(anthropic_limit("seven_day", reset), "7d", reset)
            }
            Self::Weekly => openai_limit("x-codex", 10_080, reset),
            Self::FiveHour if request.is_anthropic() => {
                full(anthropic_limit("five_hour", reset), "5h", reset)
            }
            Self::FiveHour => openai_limit("x-codex", 300, reset),
            Self::FullWindowAndNoCredits => openai_limit("x-codex", 300, reset)
                .with("x-codex-rate-limit-reached-type", "workspace_owner_credits_depleted"),
            Self::Grace => unreachable!("a request in the grace period is answered"),
        }
    }
}

/// Marks an answer as given in the grace period of a window that resets at `reset`.
pub fn in_grace(answer: Reply, reset: i64) -> Reply {
    answer
        .with_unified("status", "allowed_warning")
        .with_unified("representative-claim", "five_hour")
        .with_unified("reset", reset)
        .with_unified("5h-reset", reset)
        .with_unified("5h-utilization", "1.0")
        .with_unified("grace-status", "active")
        .with_unified("grace-5h-utilization", "0.1")
}

fn error(status: u16, kind: &str, message: &str) -> Reply {
    Reply::json(status, &json!({ "type": "error", "error": { "type": kind, "message": message } }))
}

fn too_many() -> Reply {
    error(429, "rate_limit_error", "This would exceed your rate limit.")
}

fn anthropic_limit(claim: &str, reset: i64) -> Reply {
    too_many()
        .with_unified("status", "rejected")
        .with_unified("reset", reset)
        .with_unified("representative-claim", claim)
}

fn full(reply: Reply, window: &str, reset: i64) -> Reply {
    reply
        .with_unified(&format!("{window}-status"), "rejected")
        .with_unified(&format!("{window}-reset"), reset)
        .with_unified(&format!("{window}-utilization"), "1.0")
}

fn openai_limit(prefix: &str, minutes: u32, reset: i64) -> Reply {
    let error = json!({
        "type": "usage_limit_reached", "message": "The usage limit has been reached",
        "plan_type": "plus", "resets_at": reset,
    });
    Reply::json(429, &json!({ "error": error }))
        .with(&format!("{prefix}-primary-used-percent"), 100)
        .with(&format!("{prefix}-primary-window-minutes"), minutes)
        .with(&format!("{prefix}-primary-reset-at"), reset)
}
