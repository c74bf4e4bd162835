//! What we make of an error message.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::terminal::{to_the_second, wrap};
use crate::core::{Context, Failure, FailureKind, text};

/// The output of `explain --json`.
#[derive(Serialize, JsonSchema)]
pub struct Explanation {
    kind: FailureKind,
    /// When a usage limit resets, without the margin.
    #[schemars(with = "Option<String>")]
    resets_at: Option<Timestamp>,
}

impl Explanation {
    pub fn of(failure: &Failure) -> Self {
        Self {
            kind: failure.kind,
            resets_at: failure
                .reset
                .filter(|_| failure.is_limit())
                .map(|reset| to_the_second(reset.at)),
        }
    }
}

pub fn render(failure: &Failure, cx: &Context) -> String {
    let text = match (failure.kind, failure.reset) {
        (FailureKind::UsageLimit, Some(reset)) => format!(
            "A usage limit that resets at {} (in {}). An armed session would resume around {}.",
            text::time(reset.at, cx),
            text::span(reset.at.duration_since(cx.now)),
            text::time(cx.settings.padded(reset), cx),
        ),
        (FailureKind::UsageLimit, None) => format!(
            "A usage limit that names no reset time. An armed session would try again after {}, then twice as long each time.",
            text::span(jiff::SignedDuration::from_secs(cx.settings.blind_sec.into())),
        ),
        (FailureKind::Transient, Some(reset)) => format!(
            "A passing fault that names a time, {}. An armed session would try again after that.",
            text::time(reset.at, cx),
        ),
        (FailureKind::Transient, None) => {
            "A passing fault, such as overload. An armed session would try again after a back-off."
                .to_owned()
        }
        (FailureKind::Billing, _) => {
            "A matter of credit or billing, which waiting will not mend.".to_owned()
        }
        (FailureKind::Auth, _) => {
            "A matter of credentials, which waiting will not mend.".to_owned()
        }
        (FailureKind::Other, _) => {
            "Not a limit, nor any other failure that waiting would mend.".to_owned()
        }
    };
    wrap(&text, "")
}
