//! Copilot's errors. No event has the provider's headers, so a reset is known only if a text names it.

use jiff::Timestamp;
use serde_json::Value;

use super::wire::{Data, SessionEvent};
use crate::core::{Failure, FailureKind, Moment, Scope, seconds};
use crate::harness::output::{own_zone, read_failure, without_secrets};
use crate::harness::provider::{LONGEST_THROTTLE, lasting_rate_limit};

/// Reads a `session.error`, with the `model.call_failure` before it if that is known.
pub fn read(error: &Data, refusal: Option<&Data>, at: Timestamp) -> Failure {
    // The time that Copilot's own retries took is no reset.
    let message = error.message.rsplit("Last error: ").next().unwrap_or_default();
    let refusal = refusal.filter(|it| it.status_code == error.status_code);
    let body = refusal.and_then(|it| it.error_message.as_deref()).unwrap_or_default();
    let status = error.status_code.map(|code| code.to_string()).unwrap_or_default();
    // Copilot words every 403 as a failure to sign in, whatever the provider said.
    let said = if error.status_code == Some(403) && !body.is_empty() { body } else { message };
    let text = format!("{status} {said} {body}");
    let read = read_failure(&text, at, &own_zone());

    let kind = match (error.error_type.as_deref(), read.kind) {
        (Some("quota"), _) if read.reset.is_none() => FailureKind::Billing,
        (Some("rate_limit"), FailureKind::Transient | FailureKind::Other) => {
            lasting_rate_limit(&text, read.reset, at)
        }
        (Some("authentication" | "authorization"), FailureKind::Other) => FailureKind::Auth,
        (_, kind) => kind,
    };
    let scope = match (error.error_code.as_deref(), refusal.and_then(|it| it.model.as_ref())) {
        (Some("user_model_rate_limited"), Some(model)) => Scope::Model(model.to_lowercase()),
        (Some("user_model_rate_limited"), None) => Scope::Unstated(None),
        (Some("user_weekly_rate_limited" | "user_global_rate_limited"), _) => Scope::Account,
        _ => read.scope,
    };
    let body: Value = serde_json::from_str(body).unwrap_or_default();
    let shown = body["message"].as_str().filter(|_| said != message).unwrap_or(message);
    Failure { scope, ..Failure::new(kind, read.reset, &without_secrets(shown), at) }
}

/// Takes in what Copilot said just after the error, which may show the provider's `Retry-After`.
pub fn with_sequel(failure: Failure, sequel: &SessionEvent) -> Failure {
    let (data, at) = (&sequel.data, failure.at);
    let reset = match data.retry_after_seconds {
        Some(wait) => Some(Moment::exact(at + seconds(wait.into()))),
        // No prompt gets through during the pause. With no `Retry-After` it is a short one, which
        // says nothing of the limit.
        None => pause_end(&data.message, at)
            .filter(|end| failure.reset.is_some() || end.at > at + LONGEST_THROTTLE)
            .filter(|end| failure.reset.is_none_or(|reset| reset.at < end.at)),
    };
    Failure { reset: reset.filter(|_| failure.passes_with_time()).or(failure.reset), ..failure }
}

/// Reads "Pausing 1 pending message for 2 hours 47 minutes before continuing."
fn pause_end(message: &str, at: Timestamp) -> Option<Moment> {
    let length = message.split_once(" for ")?.1.split_once(" before")?.0;
    read_failure(&format!("Rate limited. Try again in {length}."), at, &own_zone()).reset
}
