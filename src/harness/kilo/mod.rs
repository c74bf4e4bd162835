//! Kilo, a fork of OpenCode. It has OpenCode's adapter and plugin, with names and places of its own.

use super::adapter::Adapter;
use super::opencode::Product;
use super::program::{Program, is_provider_key};
use super::provider::{CLOUD_VARIABLES, ENDPOINT_VARIABLES};
use crate::core::Harness;

pub const ADAPTER: &dyn Adapter = &Product {
    harness: Harness::Kilo,
    program: &Program {
        name: "kilo",
        folders: &[".kilo/bin"],
        upgrade: "upgrade",
        config: ("KILO_CONFIG_DIR", ".config/kilo"),
        account_variables: &[
            &[
                "KILO_CONFIG",
                "KILO_DB",
                "KILO_PERMISSION",
                "KILO_DISABLE_",
                "KILO_API_URL",
                "KILO_ORG_ID",
                "KILO_SESSION_RETRY_LIMIT",
                "KILO_TELEMETRY_LEVEL",
                "XDG_CONFIG_HOME",
                "XDG_DATA_HOME",
            ],
            CLOUD_VARIABLES,
            ENDPOINT_VARIABLES,
        ],
        is_credential: |name| {
            is_provider_key(name) || matches!(name, "KILO_CONFIG_CONTENT" | "KILO_AUTH_CONTENT")
        },
        hidden_credential: None,
        session_variable: None,
        child_variables: &["KILO", "KILO_PID", "KILO_SERVER_PASSWORD", "OPENCODE"],
        is_shared: false,
    },
    folder: "kilo",
    agents: &["code", "plan", "ask", "debug"],
    permission_variable: "KILO_PERMISSION",
    // Its daemon would do the run with the account and the rights of whoever started that.
    run_variables: &[("KILO_NO_DAEMON", "1")],
    least_version: [7, 7, 0],
    tested_version: [7, 7, 9],
};
