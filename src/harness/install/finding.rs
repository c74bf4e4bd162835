//! One line of `install`, `uninstall` or `doctor`.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::site::{NAME, VERSION};
use crate::core::Harness;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Finding {
    pub status: Status,
    pub message: String,
    /// The command that mends it.
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Note,
    Problem,
}

impl Finding {
    pub fn ok(message: impl Into<String>) -> Self {
        Self { status: Status::Ok, message: message.into(), fix: None }
    }

    pub fn note(message: impl Into<String>, fix: Option<&str>) -> Self {
        Self { status: Status::Note, message: message.into(), fix: fix.map(str::to_owned) }
    }

    pub fn problem(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: Status::Problem, message: message.into(), fix: Some(fix.into()) }
    }

    pub fn reinstall(message: impl Into<String>, harness: Harness) -> Self {
        Self::problem(message, format!("{NAME} install {harness}"))
    }

    /// Judges a harness's own entry for our plugin.
    pub fn of_plugin(harness: Harness, entry: Option<&Value>, version: Option<&str>) -> Self {
        match (entry, version.unwrap_or("of no known version")) {
            (None, _) => Self::reinstall("the plugin is not installed", harness),
            (Some(entry), _) if entry["enabled"] == false => {
                Self::reinstall("the plugin is disabled", harness)
            }
            (_, VERSION) => Self::ok(format!("plugin {VERSION}")),
            (_, other) => {
                Self::reinstall(format!("the plugin is {other}, and the binary {VERSION}"), harness)
            }
        }
    }
}
