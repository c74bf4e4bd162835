//! The inhibitor of macOS.

use std::process::Command;

/// The command that prevents sleep while the program named after it runs.
pub(super) fn sleep_inhibitor() -> Command {
    let mut command = Command::new("/usr/bin/caffeinate");
    command.arg("-s");
    command
}

/// `caffeinate -s` applies only on mains power, so there is no need to ask.
pub fn on_mains_power() -> bool {
    true
}
