//! OpenCode's errors, which pass the provider's status, headers and body on.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::core::{Ending, Failure, FailureKind, Moment};
use crate::harness::output::without_secrets;
use crate::harness::provider::Refusal;

/// OpenCode's own back-off is never this long, so the provider has named a reset.
const DISTANT: SignedDuration = SignedDuration::from_secs(45);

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

/// A `/compact` that was refused stays pending. OpenCode carries it out on the next prompt, and
/// leaves that prompt unanswered. It can be sent again at once.
pub fn unanswered() -> Ending {
    let now = Timestamp::now();
    let again = Some(Moment::exact(now + SignedDuration::from_secs(1)));
    let message = "an earlier compaction was finished in place of an answer";
    let failure = Failure::new(FailureKind::Transient, again, message, now);
    Ending::Failed { failure, worked: Some(false) }
}

impl Retry {
    /// The limit that it is waiting out, unless it is only backing off.
    pub fn limit(&self) -> Option<Failure> {
        let (reset, now) = (Moment::from_epoch(self.next as i64)?, Timestamp::now());
        let is_limit = self.action.is_some() || reset.at > now + DISTANT;
        let message = without_secrets(&self.message);
        is_limit.then(|| Failure::new(FailureKind::UsageLimit, Some(reset), &message, now))
    }
}

impl Error {
    pub fn failure(&self) -> Failure {
        let data = &self.data;
        let refusal = Refusal {
            status: data.status_code,
            headers: &data.response_headers,
            message: if data.message.is_empty() { &self.name } else { &data.message },
            body: &data.response_body,
        };
        match refusal.failure() {
            failure if self.name == "ProviderAuthError" => {
                Failure { kind: FailureKind::Auth, reset: None, ..failure }
            }
            failure if failure.kind == FailureKind::Other && data.is_retryable => {
                let reset = refusal.retry_after(failure.at);
                Failure { kind: FailureKind::Transient, reset, ..failure }
            }
            failure => failure,
        }
    }
}
