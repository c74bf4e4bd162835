//! Detaching on Windows.

use std::io;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Once;

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
};

/// An inherited handle keeps its parent's number, and numbers are reused from the bottom. This
/// covers a parent with 16,384 handles open.
const HIGHEST_HANDLE: usize = 1 << 16;

const OWN_CONSOLE: u32 = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;

/// Keeps the command away from our console, and gives it no handle but its three standard streams.
pub fn detach(command: &mut Command) -> &mut Command {
    // Once only, or it could take away the streams of a child that another thread is starting.
    static DONE: Once = Once::new();
    DONE.call_once(stop_passing_on_handles);
    command.creation_flags(OWN_CONSOLE)
}

/// Starts a process that outlives this one and holds none of its output streams.
///
/// OpenSSH ends all that is in its job object when the connection closes, so the process leaves our
/// job. A job that forbids this makes the start fail, and then the process stays in it.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    detach(command.stdout(Stdio::null()).stderr(Stdio::null()));
    let outside = command.creation_flags(OWN_CONSOLE | CREATE_BREAKAWAY_FROM_JOB).spawn();
    outside.or_else(|_| command.creation_flags(OWN_CONSOLE).spawn())
}

/// A child inherits all that we inherited, even our own output when its is redirected. Windows has
/// no plain call that lists a process's handles, but they are small multiples of four.
fn stop_passing_on_handles() {
    for handle in (4..=HIGHEST_HANDLE).step_by(4).map(std::ptr::without_provenance_mut) {
        // SAFETY: the call only clears a flag, and fails harmlessly on a number that is no handle.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
