//! Detaching on Windows.

use std::os::windows::process::CommandExt;
use std::process::Command;
use std::sync::Once;

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

/// An inherited handle keeps its parent's number, and numbers are reused from the bottom. This
/// covers a parent with 16,384 handles open.
const HIGHEST_HANDLE: usize = 1 << 16;

/// Keeps the command away from our console, and gives it no handle but its three standard streams.
pub fn detach(command: &mut Command) -> &mut Command {
    // Once only, or it could take away the streams of a child that another thread is starting.
    static DONE: Once = Once::new();
    DONE.call_once(stop_passing_on_handles);
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW)
}

/// A child inherits all that we inherited, even our own output when its is redirected. Windows has
/// no plain call that lists a process's handles, but they are small multiples of four.
fn stop_passing_on_handles() {
    for handle in (4..=HIGHEST_HANDLE).step_by(4).map(std::ptr::without_provenance_mut) {
        // SAFETY: the call only clears a flag, and fails harmlessly on a number that is no handle.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
