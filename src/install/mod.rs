//! What setting a harness up takes, whichever it is. Each adapter has its own `install.rs`.

mod plugin;

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::app::App;
use crate::core::Harness;
use crate::{harness, launch, os};

/// The name of the marketplace, and the plugin's id within it.
pub const NAME: &str = "auto-continue";
pub const PLUGIN_ID: &str = "auto-continue@auto-continue";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub trait Installer {
    /// The oldest version of the harness that has all we use.
    fn least_version(&self) -> Option<[u32; 3]>;

    /// The command in its hooks file as the repository has it, and as `install` writes it.
    fn hook_command(&self, site: &Site) -> Option<(&'static str, String)>;

    /// Registers the plugin, and returns what is left for the user. Twice is the same as once.
    fn install(&self, site: &Site) -> Result<String>;

    /// Takes out what `install` put in, and says whether there was anything.
    fn uninstall(&self, site: &Site) -> Result<bool>;

    /// Whether the plugin is registered, is this version, and may run.
    fn check(&self, site: &Site) -> Result<Vec<Finding>>;
}

/// Where the plugin files are, and the binary that they call.
pub struct Site {
    pub root: Utf8PathBuf,
    pub binary: Utf8PathBuf,
}

/// One line of `doctor`.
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

impl Site {
    pub fn of(app: &App) -> Self {
        // A package manager's link on PATH outlasts an upgrade, and the file behind it does not.
        let real = os::real_path(&app.binary);
        let on_path = which::which_all(NAME)
            .into_iter()
            .flatten()
            .filter_map(|it| Utf8PathBuf::try_from(it).ok());
        let binary =
            on_path.into_iter().find(|path| path.is_absolute() && os::real_path(path) == real);
        Self { root: app.store.plugin_dir(), binary: binary.unwrap_or(real) }
    }

    /// The shell command that a harness runs as our hook.
    pub fn shell_hook(&self, harness: Harness) -> String {
        format!("{} hook {harness}", os::invoke(&self.binary))
    }
}

pub fn find(harness: Harness) -> Option<Utf8PathBuf> {
    launch::find_program(harness::adapter(harness).environment(), os::variable("PATH").as_deref())
}

/// Runs one of a harness's own commands, outside any project.
pub fn run(harness: Harness, arguments: &[&str]) -> Result<String> {
    let program = harness::adapter(harness).environment().program;
    let path = find(harness).with_context(|| format!("{program} is not on PATH"))?;
    os::run(Command::new(path).args(arguments).current_dir(os::home()?), Duration::from_secs(60))
}

/// The entry whose `field` is `value`, in the list at `pointer` of what a command prints.
pub fn lookup(
    harness: Harness,
    arguments: &[&str],
    pointer: &str,
    field: &str,
    value: &str,
) -> Result<Option<Value>> {
    let printed: Value = serde_json::from_str(&run(harness, arguments)?).with_context(|| {
        format!("could not read the output of {harness} {}", arguments.join(" "))
    })?;
    let entries = printed.pointer(pointer).and_then(Value::as_array);
    Ok(entries.and_then(|entries| entries.iter().find(|entry| entry[field] == value).cloned()))
}

/// A user's JSON settings file. One that is missing or empty holds an empty object.
pub fn read_settings(path: &camino::Utf8Path) -> Result<Value> {
    let text = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
        text => text.with_context(|| format!("could not read {path}, so it was left as it is"))?,
    };
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Ok(serde_json::json!({})),
        text => serde_json::from_str(text)
            .with_context(|| format!("{path} is not valid JSON, so it was left as it is")),
    }
}
