//! Notifications through libnotify.

use std::process::Command;

pub const NOTIFIER: &str = "notify-send";

pub fn notifier(title: &str, message: &str) -> Command {
    // Notification servers read the body as markup, and notify-send reads backslash escapes.
    let body = message.replace('&', "&amp;").replace('<', "&lt;").replace('\\', "\\\\");
    let mut command = Command::new(NOTIFIER);
    command.args(["--app-name=auto-continue", "--", title, &body]);
    command
}
