//! A request that the provider refused, or that could not be made.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::{Moment, text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub kind: FailureKind,
    /// When the provider said that a request would be taken again.
    pub reset: Option<Moment>,
    pub message: String,
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub scope: Scope,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    UsageLimit,
    /// Overload, a per-minute rate limit or the network.
    Transient,
    Billing,
    Auth,
    Other,
}

/// Which of an account's models a limit applies to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Account,
    /// One model or family, by its lower-case name.
    Model(String),
    /// The provider did not say. It applies at least to the model that was refused, if that is known.
    Unstated(Option<String>),
}

/// Which part of a session's work met the limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Site {
    Request,
    /// The harness told the model to wind down, and the turn ended with no error.
    WrapUp,
    Compaction,
    /// Only subagents were refused.
    Subagents,
}

impl Failure {
    /// Keeps as much of the message as a reason can show.
    pub fn new(kind: FailureKind, reset: Option<Moment>, message: &str, at: Timestamp) -> Self {
        let message = text::excerpt(message, 300);
        Self { kind, reset, message, at, scope: Scope::Unstated(None), site: Site::Request }
    }

    pub fn is_limit(&self) -> bool {
        self.kind == FailureKind::UsageLimit
    }

    pub fn passes_with_time(&self) -> bool {
        matches!(self.kind, FailureKind::UsageLimit | FailureKind::Transient)
    }
}

impl Scope {
    /// Whether the limit is known to apply to `model`, where `None` is the harness's default.
    pub fn covers(&self, model: Option<&str>) -> bool {
        match (self, model) {
            (Self::Account, _) | (Self::Unstated(_), None) => true,
            (Self::Model(name) | Self::Unstated(Some(name)), Some(model)) => {
                is_same_model(name, model)
            }
            (Self::Model(_), None) | (Self::Unstated(None), Some(_)) => false,
        }
    }
}

/// A family's name, such as `opus`, stands for each model in it. Two full ids must be equal.
fn is_same_model(a: &str, b: &str) -> bool {
    let (a, b) = (a.to_lowercase(), b.to_lowercase());
    let is_family_of =
        |family: &str, id: &str| id.split(|c: char| !c.is_alphanumeric()).any(|it| it == family);
    a == b || is_family_of(&a, &b) || is_family_of(&b, &a)
}
