//! What differs between operating systems. This is the only place for `unsafe`.
#![allow(unsafe_code)]

#[cfg(all(unix, not(target_os = "macos")))]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(all(unix, not(target_os = "macos")))]
pub use linux::*;
#[cfg(target_os = "macos")]
pub use macos::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

use std::io::{self, Read};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use jiff::tz::TimeZone;

/// What starts a command at login, as a file to write and the commands that turn it on and off.
pub struct LoginItem {
    pub path: Utf8PathBuf,
    pub contents: String,
    pub enable: Vec<String>,
    pub disable: Vec<String>,
}

pub fn home() -> Result<Utf8PathBuf> {
    let home = std::env::home_dir().context("could not find the home directory")?;
    home.try_into().context("the home directory's path is not UTF-8")
}

/// The value of a variable that is set to something.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// All variables that are text and are set to something.
pub fn variables() -> impl Iterator<Item = (String, String)> {
    let text = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    text.filter(|(_, value)| !value.trim().is_empty())
}

/// The path with symlinks resolved, or as it is if it does not exist.
pub fn real_path(path: &Utf8Path) -> Utf8PathBuf {
    let real = dunce::canonicalize(path).ok().and_then(|real| real.try_into().ok());
    real.unwrap_or_else(|| path.to_owned())
}

pub fn current_dir() -> Result<Utf8PathBuf> {
    let directory = std::env::current_dir().context("could not find the current directory")?;
    directory.try_into().context("the current directory's path is not UTF-8")
}

/// Starts a process that outlives this one and holds none of its output streams.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    detach(command.stdout(Stdio::null()).stderr(Stdio::null())).spawn()
}

/// Ends a process and its children unless it is dropped in time.
pub struct Deadline(#[expect(dead_code, reason = "dropping it is the signal")] mpsc::Sender<()>);

impl Deadline {
    /// `child` must have been started with [`detach`].
    pub fn new(child: &Child, limit: Duration) -> Self {
        let (process, (sender, receiver)) = (child.id(), mpsc::channel());
        thread::spawn(move || {
            if receiver.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                kill_tree(process, true);
            }
        });
        Self(sender)
    }
}

/// Runs a command to its end, or ends it at `limit`, and returns its standard output.
pub fn run(command: &mut Command, limit: Duration) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let started = std::time::Instant::now();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = detach(command).spawn().with_context(|| format!("could not run {name}"))?;
    let _deadline = Deadline::new(&child, limit);
    let Output { status, stdout, stderr } = child.wait_with_output()?;
    if !status.success() && started.elapsed() >= limit {
        bail!("{name} did not answer within {} s", limit.as_secs());
    } else if !status.success() {
        let said = if stderr.is_empty() { stdout } else { stderr };
        bail!("{name} failed ({status}): {}", String::from_utf8_lossy(&said).trim());
    }
    Ok(String::from_utf8_lossy(&stdout).into_owned())
}

/// The local time zone. The system's file comes first, since its rules may be newer than those that
/// are built in.
pub fn zone() -> TimeZone {
    let file = if variable("TZ").is_some() { None } else { std::fs::read("/etc/localtime").ok() };
    file.and_then(|file| TimeZone::tzif("Local", &file).ok()).unwrap_or_else(TimeZone::system)
}

/// Gives freed memory back before a long wait. Other allocators than glibc's do so unasked.
pub fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call only returns free pages to the system.
    unsafe {
        libc::malloc_trim(0);
    }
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
