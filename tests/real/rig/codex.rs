//! Driving Codex, in a terminal or through its app server.

use serde_json::{Map, Value, json};

use super::expect::text;
use super::home::{PROJECT, exists, read, transcripts};
use super::host::Host;
use super::machine::Machine;
use super::window::Window;
use crate::clock::{soon, undisturbed};

/// Starts Codex with our hooks trusted.
pub fn open<'a>(machine: &'a Machine, arguments: &str) -> Window<'a> {
    undisturbed(|| {
        trust_hooks(machine);
        open_bare(machine, arguments)
    })
}

/// Starts Codex, whether or not it has our hooks.
pub fn open_bare<'a>(machine: &'a Machine, arguments: &str) -> Window<'a> {
    let window = Window::open(machine, &format!("exec codex {arguments}"), "Ask Codex", is_busy);
    window.shows("? for shortcuts");
    window
}

/// Starts Codex for the first time, and gives the trust that it asks for.
pub fn open_and_trust(machine: &Machine) -> Window<'_> {
    let window = Window::open(machine, "exec codex", "Hooks need review", is_busy);
    window.answer("Trust all", "Down");
    window.shows("› 2. Trust all");
    window.press("Enter");
    window.shows("? for shortcuts");
    window
}

/// The screen does not show a turn whose last hooks are still running, but the rollout does.
fn is_busy(_: &Window) -> bool {
    let events = |name| recorded(&format!(r#""type":"{name}""#));
    events("task_complete") + events("turn_aborted") < events("task_started")
}

/// How often `text` is in the rollouts.
pub fn recorded(text: &str) -> usize {
    transcripts(".codex/sessions").iter().map(|path| read(path).matches(text).count()).sum()
}

#[track_caller]
pub fn arm(window: &Window) {
    window.submit("$auto-continue on");
    window.shows("Auto-continue armed");
}

/// Leaves the window, and waits until nothing holds the session. The daemon would for a minute.
#[track_caller]
pub fn quit(window: &Window, session: &str) {
    window.leave("/quit");
    window.machine.run("codex app-server daemon stop");
    soon("the session to close", || !exists(&format!(".codex/thread-writer-locks/{session}.lock")));
}

pub fn trust_hooks(machine: &Machine) {
    if read(".codex/config.toml").contains("trusted_hash") {
        return;
    }
    let server = app_server(machine);
    let listed = call(&server, "hooks/list", json!({ "cwds": [PROJECT] }));
    let trust = |hook: &Value| {
        (text(&hook["key"]).to_owned(), json!({ "trusted_hash": hook["currentHash"] }))
    };
    let state: Map<_, _> =
        listed["data"][0]["hooks"].as_array().unwrap().iter().map(trust).collect();
    let edit = json!({ "keyPath": "hooks.state", "mergeStrategy": "upsert", "value": state });
    call(&server, "config/batchWrite", json!({ "edits": [edit] }));
}

pub fn app_server(machine: &Machine) -> Host {
    undisturbed(|| {
        let server = Host::start(machine.command("codex").arg("app-server"));
        call(&server, "initialize", json!({ "clientInfo": { "name": "editor", "version": "1" } }));
        server.send(&json!({ "method": "initialized" }));
        server
    })
}

#[track_caller]
pub fn call(server: &Host, method: &str, params: Value) -> Value {
    let request = json!({ "id": method, "method": method, "params": params });
    let mut answer = server.exchange(&request, |message| message["id"] == method);
    assert!(answer["error"].is_null(), "{answer}");
    answer["result"].take()
}
