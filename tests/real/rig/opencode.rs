//! Driving OpenCode.

use super::machine::Machine;
use super::window::Window;
use crate::mock::Request;

pub fn open<'a>(machine: &'a Machine, arguments: &str) -> Window<'a> {
    let is_busy = |window: &Window| window.screen().contains("esc interrupt");
    Window::open(machine, &format!("exec opencode {arguments}"), "commands", is_busy)
}

#[track_caller]
pub fn arm(window: &Window) {
    window.submit("/auto-continue on");
    window.shows("Auto-continue armed");
    // A first command moves the window to the new session's view, and keys typed meanwhile are lost.
    window.shows("% used");
}

/// OpenCode adds a reminder to each prompt of a plan session.
pub fn is_plan(request: &Request) -> bool {
    let last = request.body["messages"].as_array().unwrap().last().unwrap();
    last.to_string().contains("Plan Mode")
}
