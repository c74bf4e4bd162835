//! Driving Copilot CLI, which runs offline with the mock as a provider of the user's own.

use serde_json::json;

use super::home::{OTHER_PROJECT, PROJECT, write};
use super::machine::Machine;
use super::window::Window;
use crate::clock::{soon, undisturbed};

pub fn signed_in(machine: Machine) -> Machine {
    let config = json!({ "trustedFolders": [PROJECT, OTHER_PROJECT] });
    write(".copilot/config.json", &config.to_string());
    let url = format!("{}/v1", machine.mock.url);
    machine
        .with_variable("COPILOT_OFFLINE", "true")
        .with_variable("COPILOT_MODEL", "usual")
        .with_variable("COPILOT_PROVIDER_BASE_URL", &url)
        .with_variable("COPILOT_PROVIDER_API_KEY", "made-up")
        .with_variable("COPILOT_PROVIDER_WIRE_API", "responses")
}

/// Opens a window, without waiting for our extension.
pub fn open_bare<'a>(machine: &'a Machine, arguments: &str) -> Window<'a> {
    let is_busy = |window: &Window| window.screen().contains("esc interrupt");
    Window::open(machine, &format!("exec copilot {arguments}"), "/ commands", is_busy)
}

/// Extensions load after the prompt appears.
pub fn open<'a>(machine: &'a Machine, arguments: &str) -> Window<'a> {
    let before = machine.processes("bridge");
    let window = open_bare(machine, arguments);
    let has_loaded = || machine.processes("bridge").iter().any(|it| !before.contains(it));
    undisturbed(|| soon("the extension to load", has_loaded));
    window
}

#[track_caller]
pub fn arm(window: &Window) {
    window.submit("/auto-continue on");
    window.shows("Auto-continue armed");
}
