//! Driving Kilo, which looks and is typed into like OpenCode.

use serde_json::json;

use super::home::{read, set, write};
use super::machine::Machine;
use super::window::Window;

/// What keeps it off the network.
pub const VARIABLES: [(&str, &str); 6] = [
    ("KILO_DISABLE_MODELS_FETCH", "1"),
    ("KILO_DISABLE_AUTOUPDATE", "1"),
    ("KILO_DISABLE_LSP_DOWNLOAD", "1"),
    ("KILO_DISABLE_SESSION_INGEST", "1"),
    ("KILO_DISABLE_PRESENCE", "1"),
    ("KILO_TELEMETRY_LEVEL", "off"),
];

/// Gives it the providers that OpenCode has.
pub fn sign_in() {
    write(".config/kilo/kilo.json", &read(".config/opencode/opencode.json"));
    // On a busy machine, a slow first snapshot opens a dialog.
    set(".config/kilo/kilo.json", "snapshot", false.into());
    // With a plugin present, Kilo would otherwise try to fetch its typings.
    let dependencies = json!({ "dependencies": { "@kilocode/plugin": "*" } });
    let lock = json!({ "packages": { "": dependencies } });
    write(".config/kilo/package.json", &dependencies.to_string());
    write(".config/kilo/package-lock.json", &lock.to_string());
    write(".config/kilo/node_modules/.keep", "");
}

pub fn open<'a>(machine: &'a Machine, arguments: &str) -> Window<'a> {
    let is_busy = |window: &Window| window.screen().contains("esc interrupt");
    Window::open(machine, &format!("exec kilo {arguments}"), "commands", is_busy)
}
