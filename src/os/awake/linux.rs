//! Inhibitors and power supplies on Linux.

use std::fs;
use std::process::Command;

use crate::os::environment::variable;

const REASON: &str = "A session is waiting to resume";

/// The command that prevents automatic suspend while the program named after it runs.
pub(super) fn sleep_inhibitor() -> Command {
    let desktops = variable("XDG_CURRENT_DESKTOP").unwrap_or_default();
    // GNOME suspends by its own timer, and asks only its own inhibitors first. Its `idle` inhibitor
    // would also keep the screen from locking.
    let (program, arguments) = if desktops.split(':').any(|desktop| desktop == "GNOME") {
        (
            "gnome-session-inhibit",
            ["--inhibit", "suspend", "--app-id", "auto-continue", "--reason", REASON],
        )
    } else {
        ("systemd-inhibit", ["--what", "idle", "--who", "auto-continue", "--why", REASON])
    };
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

pub fn on_mains_power() -> bool {
    let supplies = fs::read_dir("/sys/class/power_supply").into_iter().flatten().flatten();
    !supplies.into_iter().any(|supply| {
        let is = |name, value| {
            fs::read_to_string(supply.path().join(name)).is_ok_and(|it| it.trim() == value)
        };
        // A mouse's battery has the scope "Device".
        is("status", "Discharging") && !is("scope", "Device")
    })
}
