//! Driving Kilo, which looks and is typed into like OpenCode.

use serde_json::json;

use super::home::{HOME, read, set, write};
use super::machine::Machine;
use super::window::Window;
use crate::clock::{soon, undisturbed};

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

/// Does what `kilo daemon start` does. That command kills a daemon that takes over ten seconds to
/// start, as it does on a busy machine.
pub fn start_daemon(machine: &Machine) {
    let (url, log) = ("http://127.0.0.1:4097", format!("{HOME}/daemon.log"));
    let process = undisturbed(|| {
        let process = machine.run(&format!(
            "cd && KILOCODE_FEATURE=daemon KILO_SERVER_USERNAME=kilo KILO_SERVER_PASSWORD=made-up \
             exec kilo serve --hostname 127.0.0.1 --port 4097 >{log} 2>&1 & echo $!"
        ));
        soon("the daemon to listen", || read("daemon.log").contains("listening"));
        process
    });
    let daemon = json!({
        "pid": process.trim().parse::<u32>().unwrap(), "hostname": "127.0.0.1", "port": 4097,
        "url": url, "username": "kilo", "password": "made-up",
        "token": data_encoding::BASE64.encode(b"kilo:made-up"),
        "version": machine.run("kilo --version").trim(), "startedAt": jiff::Timestamp::now(), "log": log,
    });
    write(".local/state/kilo/daemon.json", &daemon.to_string());
    soon("Kilo to find its daemon", || {
        machine.run("kilo daemon status").contains("daemon running")
    });
}

pub fn open<'a>(machine: &'a Machine, arguments: &str) -> Window<'a> {
    let is_busy = |window: &Window| window.screen().contains("esc interrupt");
    Window::open(machine, &format!("exec kilo {arguments}"), "commands", is_busy)
}
