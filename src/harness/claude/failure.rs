//! Claude Code's errors and usage windows.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::rights::TOKEN;
use crate::core::{Ending, Failure, FailureKind, Scope, Site, UsageWindow};
use crate::harness::output::{percent, read_failure};

/// A failure by its text, corrected by Claude Code's code for it. The code follows the HTTP status
/// alone, and other providers send their limits with any status, so a limit in the text prevails.
pub fn coded(code: &str, message: &str, at: Timestamp, zone: &TimeZone) -> Failure {
    let failure = read_failure(message, at, zone);
    let kind = match (code, failure.kind) {
        ("billing_error" | "account_on_hold" | "unknown", FailureKind::UsageLimit)
            if failure.reset.is_none() =>
        {
            FailureKind::Billing
        }
        (_, FailureKind::UsageLimit)
        | ("authentication_failed" | "rate_limit", FailureKind::Billing) => failure.kind,
        ("authentication_failed" | "oauth_org_not_allowed" | "cloud_credential_error", _) => {
            FailureKind::Auth
        }
        ("billing_error" | "account_on_hold", _) => FailureKind::Billing,
        ("server_error" | "overloaded", _) | ("rate_limit", FailureKind::Other) => {
            FailureKind::Transient
        }
        ("invalid_request" | "model_not_found" | "max_output_tokens", _) => FailureKind::Other,
        (_, kind) => kind,
    };
    let hint = format!(
        "Not logged in. If you sign in with {TOKEN}, which hooks cannot see, arm, queue or wait from a shell that has it."
    );
    let message = if failure.message.starts_with("Not logged in") { hint } else { failure.message };
    Failure { kind, message, ..failure }
}

/// The end of a turn that was told to wind down. Nothing in it names the reset.
pub fn wrap_up(at: Timestamp) -> Ending {
    let failure = Failure::new(
        FailureKind::UsageLimit,
        None,
        "The usage limit was reached, and the turn was told to wrap up.",
        at,
    );
    Ending::Failed {
        failure: Failure { scope: Scope::Account, site: Site::WrapUp, ..failure },
        worked: Some(true),
    }
}

pub fn window(kind: &str, used: f64, resets_at: Timestamp) -> Option<UsageWindow> {
    let minutes = match kind {
        "five_hour" => 5 * 60,
        "seven_day" => 7 * 24 * 60,
        _ => return None,
    };
    Some(UsageWindow { minutes, used_percent: percent(used), resets_at })
}
