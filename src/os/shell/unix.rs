//! The POSIX shell.

use std::process::Command;

use camino::Utf8Path;

/// A user's shell command, with `arguments` as `$1`, `$2` and so on.
pub fn shell(script: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script, "auto-continue"]).args(arguments);
    command
}

/// `text` as one word of a shell command.
pub fn quote(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| "''".to_owned(), Into::into)
}

/// `path` as the first word of a command.
pub fn invoke(path: &Utf8Path) -> String {
    quote(path.as_str())
}
