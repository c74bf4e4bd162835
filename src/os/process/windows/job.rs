//! A job object, which keeps track of descendants whose parents have ended.

use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr;
use std::sync::OnceLock;

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, IsProcessInJob, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, PROCESS_QUERY_INFORMATION};

use crate::os::handle::{open_process, own};
use crate::os::process::entry::Entry;

static JOB: OnceLock<Option<OwnedHandle>> = OnceLock::new();

/// Puts this process in a job, which all that it starts from now on will join.
pub fn adopt_orphans() {
    JOB.get_or_init(|| {
        // SAFETY: null pointers ask for the defaults, and the call returns null or a new handle.
        let job = unsafe { own(CreateJobObjectW(ptr::null(), ptr::null())) }?;
        // Otherwise a program that asks to leave its job could not be started at all.
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the job is open, and the structure is of the class and size given.
        let joined = unsafe {
            SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size);
            AssignProcessToJobObject(job.as_raw_handle(), GetCurrentProcess()) != 0
        };
        joined.then_some(job)
    });
}

/// Names this process as the parent of each member of its job whose own parent has gone.
pub fn claim_orphans(entries: &mut [Entry]) {
    let Some(Some(job)) = JOB.get() else { return };
    let us = std::process::id();
    let members: Vec<_> =
        entries.iter_mut().filter(|it| it.id != us && is_in(job, it.id)).collect();
    let starts: Vec<_> = members.iter().map(|it| (it.id, it.start)).collect();
    for member in members {
        if !starts.iter().any(|(id, start)| *id == member.parent && *start <= member.start) {
            member.parent = us;
        }
    }
}

fn is_in(job: &OwnedHandle, process: u32) -> bool {
    let mut answer = 0;
    if let Some(process) = open_process(process, PROCESS_QUERY_INFORMATION) {
        // SAFETY: both handles are open, and the pointer is to an integer.
        unsafe { IsProcessInJob(process.as_raw_handle(), job.as_raw_handle(), &raw mut answer) };
    }
    answer != 0
}
