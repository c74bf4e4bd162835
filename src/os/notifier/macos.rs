//! Notifications through AppleScript.

use std::process::Command;

pub const NOTIFIER: &str = "osascript";

pub fn notifier(title: &str, message: &str) -> Command {
    let show = "display notification (item 2 of argv) with title (item 1 of argv)";
    let mut command = Command::new(NOTIFIER);
    command.args(["-e", "on run argv", "-e", show, "-e", "end run", "--", title, message]);
    command
}
