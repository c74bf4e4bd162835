//! The shells of Windows.

use std::os::windows::process::CommandExt;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use windows_sys::Win32::Storage::FileSystem::GetShortPathNameW;

use crate::os::files::real_path;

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

/// `text` as one word for PowerShell, in which users type.
pub fn quote(text: &str) -> String {
    bare(text).unwrap_or_else(|| format!("'{}'", text.replace('\\', "/").replace('\'', "''")))
}

/// `path` as the first word of a hook's command.
pub fn invoke(path: &Utf8Path) -> String {
    // PowerShell, the commonest of the shells, takes a quoted word for a string unless `&` comes first.
    word_for_any_shell(path).unwrap_or_else(|| format!("& {}", quote(path.as_str())))
}

/// A name for the program that needs no quotes. A harness may run its hooks in `cmd`, PowerShell or
/// Git Bash, depending on the user's terminal, and no way of quoting suits all three.
pub(in crate::os) fn word_for_any_shell(program: &Utf8Path) -> Option<String> {
    let name = program.file_name()?;
    let by_short_path = || bare(short_path(program.parent()?)?.join(name).as_str());
    let by_name = || {
        let found = Utf8PathBuf::try_from(which::which(name).ok()?).ok()?;
        bare(name).filter(|_| real_path(&found) == real_path(program))
    };
    bare(program.as_str()).or_else(by_short_path).or_else(by_name)
}

/// `text` with forward slashes, if every shell then reads it as one word.
fn bare(text: &str) -> Option<String> {
    let text = text.replace('\\', "/");
    text.chars().all(|c| c.is_alphanumeric() || "/:._-~".contains(c)).then_some(text)
}

/// The path in its 8.3 form, such as `C:\PROGRA~1`. A volume without those gives the long one back.
fn short_path(path: &Utf8Path) -> Option<Utf8PathBuf> {
    let long: Vec<u16> = path.as_str().encode_utf16().chain([0]).collect();
    let mut short = [0; 1024];
    // SAFETY: `long` ends in a zero, and `short` has the length given.
    let length =
        unsafe { GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), short.len() as u32) };
    let short = short.get(..length as usize).filter(|it| !it.is_empty())?;
    Some(String::from_utf16(short).ok()?.into())
}
