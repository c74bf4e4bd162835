//! The doorbell of Linux and macOS.

use std::ffi::CString;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use camino::Utf8Path;
use jiff::Timestamp;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

#[cfg(target_os = "linux")]
use super::linux::Alarm;
#[cfg(target_os = "macos")]
use super::macos::Alarm;

/// A FIFO on which one process sleeps and any other can wake it.
pub struct Doorbell {
    fifo: File,
    alarm: Alarm,
}

impl Doorbell {
    pub fn install(path: &Utf8Path) -> io::Result<Self> {
        let name = CString::new(path.as_str())?;
        // SAFETY: `name` is a C string that outlives the call. A failure shows in the open below.
        unsafe { libc::mkfifo(name.as_ptr(), 0o600) };
        // Holding the writing end too keeps the FIFO from reading as closed between rings.
        let fifo =
            OpenOptions::new().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path)?;
        Ok(Self { fifo, alarm: Alarm::new()? })
    }

    /// Wakes whoever waits at `path`. With nobody there it does nothing.
    pub fn ring(path: &Utf8Path) {
        let bell = OpenOptions::new().write(true).custom_flags(libc::O_NONBLOCK).open(path);
        let _ = bell.and_then(|mut bell| bell.write(b"!"));
    }

    /// Returns when the bell is rung, when the wall clock reaches `until` or is set, or after
    /// `at_most`. It may also return sooner, so the caller looks at what it is waiting for.
    pub fn wait(&self, until: Option<Timestamp>, at_most: Option<Duration>) {
        let recheck = until.and_then(|until| self.alarm.set(until));
        let limit = at_most.into_iter().chain(recheck).min();
        let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
        let mut sources =
            [PollFd::new(&self.fifo, PollFlags::IN), PollFd::new(&self.alarm, PollFlags::IN)];
        let watched = if until.is_some() { &mut sources[..] } else { &mut sources[..1] };
        let _ = poll(watched, limit.as_ref());
        while (&self.fifo).read(&mut [0; 512]).is_ok_and(|rings| rings == 512) {}
        self.alarm.clear();
    }
}
