//! Windows handles that close themselves.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};

use windows_sys::Win32::Foundation::{HANDLE, WAIT_TIMEOUT};
use windows_sys::Win32::System::Threading::{OpenProcess, WaitForSingleObject};

/// # Safety
/// `handle` must be null, or open and owned by nobody else.
pub unsafe fn own(handle: HANDLE) -> Option<OwnedHandle> {
    // SAFETY: the caller's promise.
    unsafe { HandleOrNull::from_raw_handle(handle) }.try_into().ok()
}

pub fn open_process(process: u32, access: u32) -> Option<OwnedHandle> {
    // SAFETY: the call takes only integers, and returns null or a new handle.
    unsafe { own(OpenProcess(access, 0, process)) }
}

/// Waits for the handle, and returns whether the time ran out first.
pub fn times_out(handle: &OwnedHandle, milliseconds: u32) -> bool {
    // SAFETY: the handle is open for as long as it is borrowed.
    unsafe { WaitForSingleObject(handle.as_raw_handle(), milliseconds) == WAIT_TIMEOUT }
}
