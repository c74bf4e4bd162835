//! The doorbell of Windows.

use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::time::Duration;
use std::{io, ptr};

use camino::Utf8Path;
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use windows_sys::Win32::System::Threading::{
    CreateEventW, CreateWaitableTimerW, INFINITE, SetEvent, SetWaitableTimer,
    WaitForMultipleObjects,
};

use crate::os::handle::own;

/// A wait for a time ends this often, in case the timer has missed a suspend or a change of the clock.
const RECHECK: Duration = Duration::from_secs(30);

/// Windows counts time in ticks of 100 ns from 1601. This is the start of 1970.
const UNIX_EPOCH_TICKS: i64 = 116_444_736_000_000_000;

/// A named event on which one process sleeps and any other can wake it.
pub struct Doorbell {
    event: OwnedHandle,
    timer: OwnedHandle,
}

impl Doorbell {
    pub fn install(path: &Utf8Path) -> io::Result<Self> {
        let event = open_event(path)?;
        // SAFETY: null pointers ask for the defaults, and the call returns null or a new handle.
        let timer = unsafe { own(CreateWaitableTimerW(ptr::null(), 0, ptr::null())) };
        Ok(Self { event, timer: timer.ok_or_else(io::Error::last_os_error)? })
    }

    /// Wakes whoever waits at `path`. With nobody there it does nothing.
    pub fn ring(path: &Utf8Path) {
        if let Ok(event) = open_event(path) {
            // SAFETY: the handle is an open event.
            unsafe { SetEvent(event.as_raw_handle()) };
        }
    }

    /// Returns when the bell is rung, when the wall clock reaches `until` or is set, or after
    /// `at_most`. It may also return sooner, so the caller looks at what it is waiting for.
    pub fn wait(&self, until: Option<Timestamp>, at_most: Option<Duration>) {
        let mut handles = vec![self.event.as_raw_handle()];
        if let Some(until) = until {
            // A negative time would be taken for a span.
            let due = UNIX_EPOCH_TICKS + (until.as_microsecond().max(0) + 1) * 10;
            let timer = self.timer.as_raw_handle();
            // SAFETY: the handle is an open timer, `due` is live, and there is no callback.
            unsafe { SetWaitableTimer(timer, &raw const due, 0, None, ptr::null(), 0) };
            handles.push(timer);
        }
        let limit = at_most.into_iter().chain(until.map(|_| RECHECK)).min();
        let milliseconds = limit.and_then(|it| it.as_micros().div_ceil(1000).try_into().ok());
        let count = handles.len() as u32;
        // SAFETY: the pointer is to `count` open handles.
        unsafe {
            WaitForMultipleObjects(count, handles.as_ptr(), 0, milliseconds.unwrap_or(INFINITE))
        };
    }
}

fn open_event(path: &Utf8Path) -> io::Result<OwnedHandle> {
    let digest = Sha256::digest(path.as_str().replace('\\', "/").to_lowercase());
    let digest: String = digest[..12].iter().map(|byte| format!("{byte:02x}")).collect();
    let name: Vec<u16> = format!("Global\\auto-continue-{digest}\0").encode_utf16().collect();
    // SAFETY: `name` ends in a zero and outlives the call, which returns null or a new handle.
    let event = unsafe { own(CreateEventW(ptr::null(), 0, 0, name.as_ptr())) };
    event.ok_or_else(io::Error::last_os_error)
}
