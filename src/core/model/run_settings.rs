//! Where and how a session runs: all that a send must keep.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunSettings {
    pub title: Option<String>,
    #[schemars(with = "String")]
    pub directory: Utf8PathBuf,
    pub worktree: Worktree,
    #[schemars(with = "Option<String>")]
    pub transcript: Option<Utf8PathBuf>,
    pub profile: Profile,
    pub launch: Launch,
    /// The `AC_*` variables in force.
    pub variables: BTreeMap<String, String>,
    /// The harness process that holds the session, where the harness shows that.
    pub process: Option<Process>,
    pub host: Host,
}

/// The outermost git worktree that a session works in, or else its directory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Worktree {
    /// With symlinks resolved.
    #[schemars(with = "String")]
    pub path: Utf8PathBuf,
    /// The file system's name for the directory, which a rename does not change.
    pub id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Process {
    pub id: u32,
    /// When it started, in the system's own units. This tells it from a later process with its id.
    pub started: Option<u64>,
}

/// What a session runs in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Host {
    /// The harness's own terminal interface.
    Terminal,
    /// An editor, a desktop app, a web page, or a background session that a person started.
    App,
    #[default]
    Script,
}

/// The choices that the user made for a session, in its harness's own words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub agent: Option<String>,
    pub permission_mode: Option<String>,
    /// Whether that mode stops to ask for approval.
    pub asks: Option<bool>,
}

/// What it takes to start the harness again with the same account and the same rights.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Launch {
    #[schemars(with = "Option<String>")]
    pub program: Option<Utf8PathBuf>,
    #[schemars(with = "String")]
    pub config_dir: Utf8PathBuf,
    /// `PATH`, `TZ`, and the variables that choose a configuration, an endpoint or a restriction.
    pub environment: BTreeMap<String, String>,
    /// Salted hashes of the credential variables that the session used. Never their values.
    pub credentials: BTreeMap<String, String>,
    pub salt: String,
    /// The command-line flags that a headless run must repeat.
    pub flags: Vec<String>,
    /// Whether those flags take tools or rights away.
    pub restricted: bool,
    /// Why no headless run can have the session's rights, if none can.
    pub obstacle: Option<String>,
    /// A fingerprint of the stored sign-in that the session last used.
    pub sign_in: Option<String>,
    /// A short fingerprint of its endpoint and keys. Sessions that share a configuration directory
    /// but not this draw on different quotas.
    pub endpoint: String,
}

impl Worktree {
    pub fn is_same(&self, other: &Self) -> bool {
        self.path == other.path || self.id.is_some() && self.id == other.id
    }
}

impl Host {
    pub fn has_person(self) -> bool {
        self != Self::Script
    }
}

impl Profile {
    /// Takes from `newer` whatever it knows. An effort belongs to the model it came with.
    pub fn update(&mut self, newer: Profile) {
        let old = std::mem::take(self);
        let old_effort = old.effort.filter(|_| newer.model.is_none());
        *self = Self {
            provider: newer.provider.or(old.provider),
            model: newer.model.or(old.model),
            effort: newer.effort.or(old_effort),
            agent: newer.agent.or(old.agent),
            permission_mode: newer.permission_mode.or(old.permission_mode),
            asks: newer.asks.or(old.asks),
        };
    }

    /// Whether the session may only read and plan.
    pub fn is_planning(&self) -> bool {
        [&self.permission_mode, &self.agent]
            .into_iter()
            .any(|name| matches!(name.as_deref(), Some("plan" | "ask" | "read-only")))
    }
}

impl Launch {
    pub fn tz(&self) -> Option<&str> {
        self.environment.get("TZ").map(String::as_str)
    }

    /// Tells apart the quotas that one configuration directory can draw on.
    pub fn quota(&self) -> String {
        format!("{}{}", self.endpoint, self.sign_in.as_deref().unwrap_or_default())
    }
}
