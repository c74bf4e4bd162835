//! Inhibitors and power supplies on Linux.

use std::fs;
use std::process::Command;

pub(super) fn sleep_inhibitor() -> Command {
    let mut command = Command::new("systemd-inhibit");
    command.args(["--what=idle", "--who=auto-continue", "--why=A session is waiting to resume"]);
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
