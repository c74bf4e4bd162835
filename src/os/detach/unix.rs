//! Detaching on Linux and macOS.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::setsid;

const OPEN_DESCRIPTORS: &str = if cfg!(target_os = "linux") { "/proc/self/fd" } else { "/dev/fd" };

/// Puts the command in a session of its own, away from our terminal and our signals, and gives it no
/// descriptor but its three standard streams.
pub fn detach(command: &mut Command) -> &mut Command {
    stop_passing_on_descriptors();
    // SAFETY: `setsid` is async-signal-safe, and the closure allocates nothing.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) }
}

/// Starts a process that outlives this one and holds none of its output streams.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    detach(command.stdout(Stdio::null()).stderr(Stdio::null())).spawn()
}

/// Rust marks the descriptors that it opens to be closed in a child, but not those that we inherited.
/// Whoever gave us one may be waiting for it to close.
fn stop_passing_on_descriptors() {
    let entries = std::fs::read_dir(OPEN_DESCRIPTORS).into_iter().flatten().flatten();
    let descriptors = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    for descriptor in descriptors.filter(|descriptor| *descriptor > libc::STDERR_FILENO) {
        // SAFETY: the call only sets a flag, and fails harmlessly if the descriptor has been closed.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}
