//! Driving Claude Code.

use serde_json::Value;

use super::home::{PROJECT, read, transcripts, write};
use super::machine::Machine;
use super::window::Window;
use crate::clock::{soon, undisturbed};
use crate::mock::Refusal;

/// Claude Code's own wait has been seen to fire as late as 109 s after the reset.
pub const OWN_WAIT: f64 = 125.0;

pub const MANUAL: &str = "--permission-mode manual";
pub const ACCEPT_EDITS: &str = "--permission-mode acceptEdits";

pub fn open(machine: &Machine) -> Window<'_> {
    open_in(machine, PROJECT, MANUAL)
}

/// Waits for our mod too. Until that has started its bridge, our commands are unknown.
pub fn open_in<'a>(machine: &'a Machine, directory: &str, arguments: &str) -> Window<'a> {
    undisturbed(|| {
        let others = machine.processes("bridge");
        let window = open_without_mod(machine, directory, arguments);
        soon("the mod to start", || {
            machine.processes("bridge").iter().any(|it| !others.contains(it))
        });
        window
    })
}

pub fn open_without_mod<'a>(machine: &'a Machine, directory: &str, arguments: &str) -> Window<'a> {
    let ready = if arguments.contains(ACCEPT_EDITS) { "accept edits on" } else { "manual mode" };
    let is_busy = |window: &Window| window.screen().contains("esc to interrupt");
    Window::open(machine, &format!("cd {directory} && exec claude {arguments}"), ready, is_busy)
}

#[track_caller]
pub fn arm(window: &Window) {
    window.submit("/auto-continue on");
    window.shows("Auto-continue armed");
}

/// Runs into a limit, sees Claude Code begin its own wait, and returns the reset.
#[track_caller]
pub fn hit_limit_and_wait(window: &Window, seconds: i64) -> f64 {
    let reset = window.hit(Refusal::FiveHour, seconds);
    window.shows("Continuing automatically");
    reset
}

/// How often `text` is in the transcripts.
pub fn recorded(text: &str) -> usize {
    transcripts(".claude/projects").iter().map(|path| read(path).matches(text).count()).sum()
}

/// Leaves the plugin as a Claude Code with mods turned off would load it, and opens a window.
pub fn open_with_mods_off(machine: &Machine) -> Window<'_> {
    let path = ".auto-continue/plugin/hooks/hooks.json";
    let mut hooks: Value = serde_json::from_str(&read(path)).unwrap();
    hooks.as_object_mut().unwrap().remove("modules").unwrap();
    write(path, &hooks.to_string());
    open_without_mod(machine, PROJECT, MANUAL)
}
