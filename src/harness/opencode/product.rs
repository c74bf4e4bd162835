//! The names and places that tell OpenCode from a fork of it.

use camino::Utf8PathBuf;

use crate::core::{Harness, Launch};
use crate::harness::program::{Program, is_provider_key};
use crate::harness::provider::{CLOUD_VARIABLES, ENDPOINT_VARIABLES};
use crate::os;

pub struct Product {
    pub harness: Harness,
    pub program: &'static Program,
    /// Its folder within each of the XDG base directories.
    pub folder: &'static str,
    /// The agents that it always has.
    pub agents: &'static [&'static str],
    /// The variable that overrides the permissions in its configuration.
    pub permission_variable: &'static str,
    /// What is set for every process of it that we start.
    pub run_variables: &'static [(&'static str, &'static str)],
    pub least_version: [u32; 3],
    pub tested_version: [u32; 3],
}

pub const OPENCODE: Product = Product {
    harness: Harness::OpenCode,
    program: &Program {
        name: "opencode",
        folders: &[".opencode/bin"],
        upgrade: "upgrade",
        config: ("OPENCODE_CONFIG_DIR", ".config/opencode"),
        account_variables: &[
            &[
                "OPENCODE_CONFIG",
                "OPENCODE_DB",
                "OPENCODE_PERMISSION",
                "OPENCODE_DISABLE_",
                "XDG_CONFIG_HOME",
                "XDG_DATA_HOME",
            ],
            CLOUD_VARIABLES,
            ENDPOINT_VARIABLES,
        ],
        is_credential: |name| {
            is_provider_key(name)
                || matches!(name, "OPENCODE_CONFIG_CONTENT" | "OPENCODE_AUTH_CONTENT")
        },
        hidden_credential: None,
        session_variable: None,
        child_variables: &["OPENCODE", "OPENCODE_PID"],
        is_shared: false,
    },
    folder: "opencode",
    agents: &["build", "plan"],
    permission_variable: "OPENCODE_PERMISSION",
    run_variables: &[],
    least_version: [1, 19, 0],
    tested_version: [1, 19, 5],
};

impl Product {
    /// Where it keeps its sessions and sign-ins.
    pub fn data_dir(&self, launch: &Launch) -> Utf8PathBuf {
        let named = launch.environment.get("XDG_DATA_HOME").map(Utf8PathBuf::from);
        named
            .unwrap_or_else(|| os::home().unwrap_or_default().join(".local/share"))
            .join(self.folder)
    }
}
