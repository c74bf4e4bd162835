//! What Linux and macOS do alike.

use std::ffi::CString;
use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use camino::Utf8Path;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group, setsid, test_kill_process};

pub fn create_private_dir(path: &Utf8Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Options that create a file which only the user can read.
pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

pub fn make_executable(path: &Utf8Path) -> io::Result<()> {
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o700))
}

/// Makes a rename within `directory` survive a power cut.
pub fn sync_dir(directory: &Utf8Path) -> io::Result<()> {
    File::open(directory)?.sync_all()
}

pub fn link(target: &Utf8Path, link: &Utf8Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Puts the command in a session of its own, away from our terminal and our signals.
pub fn detach(command: &mut Command) -> &mut Command {
    // SAFETY: `setsid` is async-signal-safe, and the closure allocates nothing.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) }
}

fn pid(process: u32) -> Option<Pid> {
    Pid::from_raw(process.try_into().ok().filter(|raw| *raw > 1)?)
}

/// Ends a process that was started with [`detach`], and its children.
pub fn kill_tree(process: u32, force: bool) {
    if let Some(group) = pid(process) {
        let _ = kill_process_group(group, if force { Signal::KILL } else { Signal::TERM });
    }
}

pub fn is_running(process: u32) -> bool {
    pid(process).is_some_and(|pid| test_kill_process(pid).is_ok())
}

/// The nearest ancestor that is not a shell: the harness that ran this hook.
pub fn calling_process() -> Option<u32> {
    let mut process = std::os::unix::process::parent_id();
    loop {
        match super::name_and_parent(process)? {
            (name, parent) if matches!(name.as_str(), "sh" | "bash" | "dash" | "zsh" | "fish") => {
                process = parent
            }
            _ => return Some(process),
        }
    }
}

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

/// A FIFO on which one process sleeps and any other can wake it.
pub struct Doorbell(File);

impl Doorbell {
    pub fn install(path: &Utf8Path) -> io::Result<Self> {
        let name = CString::new(path.as_str())?;
        // SAFETY: `name` is a C string that outlives the call. A failure shows in the open below.
        unsafe { libc::mkfifo(name.as_ptr(), 0o600) };
        // Holding the writing end too keeps the FIFO from reading as closed between rings.
        OpenOptions::new()
            .read(true)
            .write(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)
            .map(Self)
    }

    /// Wakes whoever waits at `path`. With nobody there it does nothing.
    pub fn ring(path: &Utf8Path) {
        let bell = OpenOptions::new().write(true).custom_flags(libc::O_NONBLOCK).open(path);
        let _ = bell.and_then(|mut bell| bell.write(b"!"));
    }

    pub fn wait(&self, limit: Option<Duration>) {
        let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
        let _ = poll(&mut [PollFd::new(&self.0, PollFlags::IN)], limit.as_ref());
        let _ = (&self.0).read(&mut [0; 512]);
    }
}

/// Keeps the machine from idle sleep until it is dropped, or this process dies.
pub struct Awake(Child);

impl Awake {
    pub fn begin() -> Option<Self> {
        // The inhibitor lasts as long as `cat`, which lasts as long as our end of its input.
        let mut command = super::sleep_inhibitor();
        super::spawn_detached(command.arg("cat").stdin(Stdio::piped())).ok().map(Self)
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        kill_tree(self.0.id(), true);
        let _ = self.0.wait();
    }
}
