//! A wall-clock timer on macOS.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::time::Duration;
use std::{io, ptr};

use jiff::Timestamp;

/// The kernel turns the time into a span when the timer is set, and misses a later change of the clock.
const RECHECK: Duration = Duration::from_secs(30);

/// Becomes readable at a time of the wall clock.
pub struct Alarm(OwnedFd);

impl Alarm {
    pub fn new() -> io::Result<Self> {
        Ok(Self(rustix::event::kqueue::kqueue()?))
    }

    /// Returns how soon the caller must look at the clock itself, if it must.
    pub fn set(&self, until: Timestamp) -> Option<Duration> {
        let now = Timestamp::now();
        let timer = libc::kevent {
            ident: 0,
            filter: libc::EVFILT_TIMER,
            flags: libc::EV_ADD | libc::EV_ONESHOT,
            // Without the last flag, even an absolute timer stands still while the machine sleeps.
            fflags: libc::NOTE_ABSOLUTE | libc::NOTE_USECONDS | libc::NOTE_MACH_CONTINUOUS_TIME,
            data: until.max(now).as_microsecond() as isize,
            udata: ptr::null_mut(),
        };
        // SAFETY: the pointer is to one live `kevent`, and no event is asked for.
        unsafe {
            libc::kevent(self.0.as_raw_fd(), &raw const timer, 1, ptr::null_mut(), 0, ptr::null())
        };
        Some(Duration::try_from(until.duration_since(now)).unwrap_or_default().min(RECHECK))
    }

    pub fn clear(&self) {
        let mut event = std::mem::MaybeUninit::uninit();
        let at_once = libc::timespec::default();
        // SAFETY: there is room for the one event that is asked for, and the timeout is live.
        unsafe {
            libc::kevent(
                self.0.as_raw_fd(),
                ptr::null(),
                0,
                event.as_mut_ptr(),
                1,
                &raw const at_once,
            )
        };
    }
}

impl AsFd for Alarm {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
