//! Processes on Windows.

mod command_line;
mod job;
mod parameters;

use std::os::windows::io::{AsRawHandle, OwnedHandle};

use camino::Utf8Path;
pub use job::adopt_orphans;
pub use parameters::{arguments, environment};
use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::ProcessStatus::K32EnumProcesses;
use windows_sys::Win32::System::Threading::{
    GetProcessTimes, INFINITE, PROCESS_NAME_WIN32, PROCESS_QUERY_LIMITED_INFORMATION,
    PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, QueryFullProcessImageNameW, TerminateProcess,
};

use super::entry::Entry;
use crate::os::handle::{open_process, times_out};

pub fn entry(process: u32) -> Option<Entry> {
    let handle = open_process(process, PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE)?;
    Some(Entry {
        id: process,
        parent: parameters::basics(&handle)?.InheritedFromUniqueProcessId.try_into().ok()?,
        group: None,
        name: name(&handle).unwrap_or_default(),
        start: creation_time(&handle)?,
        is_zombie: !times_out(&handle, 0),
    })
}

pub fn entries() -> Vec<Entry> {
    let (mut ids, mut filled) = (vec![0_u32; 1 << 16], 0);
    // SAFETY: the buffer has the size given.
    unsafe {
        K32EnumProcesses(ids.as_mut_ptr(), size_of_val(ids.as_slice()) as u32, &raw mut filled)
    };
    ids.truncate(filled as usize / size_of::<u32>());
    let mut entries: Vec<_> = ids.into_iter().filter_map(entry).collect();
    // A console's host counts as a child of the process that uses it, ourselves included. It ends
    // by itself when nobody does.
    entries.retain(|entry| entry.name != "conhost");
    job::claim_orphans(&mut entries);
    entries
}

fn name(process: &OwnedHandle) -> Option<String> {
    let mut path = [0; 1024];
    let mut length = path.len() as u32;
    // SAFETY: the handle is open, and the buffer has the length given.
    let known = unsafe {
        QueryFullProcessImageNameW(
            process.as_raw_handle(),
            PROCESS_NAME_WIN32,
            path.as_mut_ptr(),
            &raw mut length,
        )
    } != 0;
    let path = String::from_utf16_lossy(path.get(..length as usize).filter(|_| known)?);
    Some(Utf8Path::new(&path).file_stem()?.to_lowercase())
}

fn creation_time(process: &OwnedHandle) -> Option<u64> {
    let mut times = [FILETIME::default(); 4];
    let [created, exited, kernel, user] = &mut times;
    // SAFETY: the handle is open, and each pointer is to a structure of the type that the call fills.
    let known =
        unsafe { GetProcessTimes(process.as_raw_handle(), created, exited, kernel, user) } != 0;
    known.then(|| u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime))
}

/// Windows has no way to ask a process that has no window and does not share our console.
pub fn ask_to_end(process: u32) {
    kill(process);
}

pub fn kill(process: u32) {
    if let Some(handle) = open_process(process, PROCESS_TERMINATE) {
        // SAFETY: the handle is open, with the right to terminate.
        unsafe { TerminateProcess(handle.as_raw_handle(), 1) };
    }
}

/// Not known here, so a window is taken to be there.
pub fn runs_in_a_terminal(_program: &str, _place: &Utf8Path) -> bool {
    true
}

/// Returns when the process has gone.
pub fn wait_for_harness(process: u32) {
    open_process(process, PROCESS_SYNCHRONIZE).map(|handle| times_out(&handle, INFINITE));
}
