//! Reading the errors that harnesses print.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::launch;
use crate::core::{Ending, Failure, FailureKind, Launch, Scope, Site, parse};
use crate::os;

/// How a headless run ended.
pub struct Judgement {
    pub ending: Ending,
    pub last_message: Option<String>,
}

impl From<Ending> for Judgement {
    fn from(ending: Ending) -> Self {
        Self { ending, last_message: None }
    }
}

/// The zone of this process. A hook or a runner shares it with the harness.
pub fn own_zone() -> TimeZone {
    os::zone(os::variable("TZ").as_deref())
}

/// Reads an error message that was written at `at`, by a harness in `zone`.
pub fn read_failure(message: &str, at: Timestamp, zone: &TimeZone) -> Failure {
    let message = &without_secrets(message);
    let mut failure = parse::failure(message, at, zone);
    if !failure.is_limit() {
        return failure;
    }
    // The harnesses' own wording for a limit of the whole plan. Other providers do not say.
    let is_the_plans = ["You've hit your", "You’ve hit your"].iter().any(|it| message.contains(it));
    failure.scope = match parse::limited_model(message) {
        Some(model) => Scope::Model(model),
        None if is_the_plans => Scope::Account,
        None => failure.scope,
    };
    if ["compaction", "compact task"].iter().any(|it| message.contains(it)) {
        failure.site = Site::Compaction;
    }
    failure
}

/// Reads an error message that this process's harness has just written.
pub fn fresh_failure(message: &str) -> Failure {
    read_failure(message, Timestamp::now(), &own_zone())
}

/// A run that exits 0 is healthy, whatever the model wrote. Otherwise the error is at the end of
/// the output.
pub fn judge_by_text(succeeded: bool, output: &str) -> Judgement {
    let mut last: Vec<_> =
        output.lines().rev().filter(|line| !line.trim().is_empty()).take(8).collect();
    last.reverse();
    match succeeded {
        true => Judgement {
            ending: Ending::Healthy,
            last_message: (!last.is_empty()).then(|| last.join("\n")),
        },
        false => {
            Ending::Failed { failure: fresh_failure(&last.join("\n")), worked: Some(false) }.into()
        }
    }
}

/// Harnesses exit 0 from a headless run in which they refused the model its tools.
pub fn denied(tools: &str) -> Ending {
    failed(&format!("tools that need approval were denied in the headless run: {tools}"))
}

/// An error message that is fit to be saved. Some providers repeat the key that they refuse.
pub fn without_secrets(message: &str) -> String {
    launch::redact(&Launch::default(), message)
}

/// An ending that waiting will not mend.
pub fn failed(message: &str) -> Ending {
    Ending::Failed {
        failure: Failure::new(
            FailureKind::Other,
            None,
            &without_secrets(message),
            Timestamp::now(),
        ),
        worked: Some(true),
    }
}

/// A percentage as harnesses report it, which may have a fraction and may pass 100.
pub fn percent(used: f64) -> u8 {
    used.clamp(0.0, 100.0) as u8
}
