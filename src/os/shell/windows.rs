//! The shells of Windows.

use std::os::windows::process::CommandExt;
use std::process::Command;

use camino::Utf8Path;

/// A user's `cmd` command. `$1` and `$2` become variables, which a script must quote.
pub fn shell(script: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new("cmd");
    let mut script = script.to_owned();
    for (argument, n) in arguments.iter().zip(1..) {
        script = script.replace(&format!("${n}"), &format!("%AC_ARGUMENT_{n}%"));
        command.env(format!("AC_ARGUMENT_{n}"), argument.replace('/', "\\"));
    }
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{script}\""));
    command
}

/// `text` as one word. A bare path with forward slashes suits `cmd`, PowerShell and Git Bash alike.
/// Any other is quoted for PowerShell, in which harnesses run their hooks.
pub fn quote(text: &str) -> String {
    let text = text.replace('\\', "/");
    let plain = text.chars().all(|c| c.is_alphanumeric() || "/:._-~".contains(c));
    if plain { text } else { format!("'{}'", text.replace('\'', "''")) }
}

/// `path` as the first word of a command. PowerShell takes a quoted one for a string.
pub fn invoke(path: &Utf8Path) -> String {
    let word = quote(path.as_str());
    if word.starts_with('\'') { format!("& {word}") } else { word }
}
