//! What this process was started with: its variables, its directory and its input.

use std::io::{self, Read};

use anyhow::{Context, Result};
use camino::Utf8PathBuf;

/// The variables that any process of this user needs, and that hold no secret.
#[cfg(unix)]
pub const BASE_VARIABLES: &[&str] = &[
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "TMPDIR",
    "LANG",
    "LANGUAGE",
    "LC_ADDRESS",
    "LC_ALL",
    "LC_COLLATE",
    "LC_CTYPE",
    "LC_IDENTIFICATION",
    "LC_MEASUREMENT",
    "LC_MESSAGES",
    "LC_MONETARY",
    "LC_NAME",
    "LC_NUMERIC",
    "LC_PAPER",
    "LC_TELEPHONE",
    "LC_TIME",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XDG_CURRENT_DESKTOP",
    "XDG_RUNTIME_DIR",
    "XDG_SESSION_TYPE",
    "__CF_USER_TEXT_ENCODING",
];

/// The variables that any process of this user needs, and that hold no secret. Windows ignores the
/// case of a name, so look each one up instead of comparing it with those of [`variables_where`].
#[cfg(windows)]
pub const BASE_VARIABLES: &[&str] = &[
    "ALLUSERSPROFILE",
    "APPDATA",
    "CommonProgramFiles",
    "CommonProgramFiles(x86)",
    "CommonProgramW6432",
    "COMPUTERNAME",
    "ComSpec",
    "HOME",
    "HOMEDRIVE",
    "HOMEPATH",
    "LANG",
    "LOCALAPPDATA",
    "NUMBER_OF_PROCESSORS",
    "OS",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "ProgramData",
    "ProgramFiles",
    "ProgramFiles(x86)",
    "ProgramW6432",
    "PUBLIC",
    "SystemDrive",
    "SystemRoot",
    "TEMP",
    "TMP",
    "USERDOMAIN",
    "USERNAME",
    "USERPROFILE",
    "windir",
];

pub fn home() -> Result<Utf8PathBuf> {
    let home = std::env::home_dir().context("could not find the home directory")?;
    home.try_into().context("the home directory's path is not UTF-8")
}

/// The value of a variable that is set to something.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// The variables whose names fit, of those that are text and are set to something.
pub fn variables_where(fits: impl Fn(&str) -> bool) -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(move |(name, value)| {
        let name = name.into_string().ok().filter(|name| fits(name))?;
        Some((name, value.into_string().ok().filter(|value| !value.trim().is_empty())?))
    })
}

pub fn current_dir() -> Result<Utf8PathBuf> {
    let directory = std::env::current_dir().context("could not find the current directory")?;
    directory.try_into().context("the current directory's path is not UTF-8")
}

/// Reads standard input, or returns `None` as soon as it proves longer than `limit`.
pub fn read_stdin(limit: usize) -> io::Result<Option<Vec<u8>>> {
    let mut input = Vec::new();
    let mut stdin = io::stdin().lock();
    stdin.by_ref().take(limit as u64).read_to_end(&mut input)?;
    let too_long = input.len() == limit && stdin.read(&mut [0])? > 0;
    if input.starts_with("\u{feff}".as_bytes()) {
        input.drain(..3);
    }
    Ok((!too_long).then_some(input))
}
