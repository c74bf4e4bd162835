//! Driving pi.

use serde_json::json;

use super::home::write;
use super::machine::Machine;
use super::window::Window;

/// Two providers on the mock, and retries that are soon over.
pub fn sign_in(url: &str) {
    let models = json!([{ "id": "usual" }, { "id": "other", "reasoning": true }]);
    let providers = json!({
        "mock": {
            "api": "anthropic-messages", "baseUrl": url, "apiKey": "made-up", "models": models,
            "compat": { "sendSessionAffinityHeaders": true },
        },
        "second": {
            "api": "anthropic-messages", "baseUrl": url, "apiKey": "made-up",
            "models": [{ "id": "spare" }], "compat": { "sendSessionAffinityHeaders": true },
        },
    });
    write(".pi/agent/models.json", &json!({ "providers": providers }).to_string());
    let retry = json!({ "baseDelayMs": 100 });
    let settings = json!({ "defaultProvider": "mock", "defaultModel": "usual", "retry": retry });
    write(".pi/agent/settings.json", &settings.to_string());
}

pub fn open<'a>(machine: &'a Machine, arguments: &str) -> Window<'a> {
    // The list of extensions is drawn once they have all been started.
    Window::open(machine, &format!("exec pi {arguments}"), "auto-continue.ts", is_busy)
}

/// Opens a window that has no extension.
pub fn open_bare(machine: &Machine) -> Window<'_> {
    Window::open(machine, "exec pi", "usual", is_busy)
}

fn is_busy(window: &Window) -> bool {
    let screen = window.screen();
    screen.contains("Working") || screen.contains("Retrying")
}

#[track_caller]
pub fn arm(window: &Window) {
    window.submit("/auto-continue on");
    window.shows("Auto-continue armed");
}
