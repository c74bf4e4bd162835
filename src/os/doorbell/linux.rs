//! A wall-clock timer on Linux.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use jiff::Timestamp;
use rustix::time::{
    ClockId, Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, clock_gettime,
    timerfd_create, timerfd_settime,
};

/// Becomes readable at a time of the wall clock, or when that clock is set.
pub struct Alarm(OwnedFd);

impl Alarm {
    pub fn new() -> io::Result<Self> {
        let flags = TimerfdFlags::CLOEXEC | TimerfdFlags::NONBLOCK;
        Ok(Self(timerfd_create(TimerfdClockId::Realtime, flags)?))
    }

    /// Returns how soon the caller must look at the clock itself, if it must.
    pub fn set(&self, until: Timestamp) -> Option<Duration> {
        // libfaketime shifts the time that this process sees but not the kernel's, which rustix
        // reads directly. So the deadline is the kernel's time plus what is left by ours.
        let kernel_now = clock_gettime(ClockId::Realtime);
        let left = Duration::try_from(until.duration_since(Timestamp::now())).unwrap_or_default();
        let deadline =
            Timespec::try_from(left).ok().and_then(|left| kernel_now.checked_add(left))?;
        let once = Itimerspec { it_interval: Timespec::default(), it_value: deadline };
        let flags = TimerfdTimerFlags::ABSTIME | TimerfdTimerFlags::CANCEL_ON_SET;
        // The call fails if the clock has been set since the last wait.
        timerfd_settime(&self.0, flags, &once).err().map(|_| Duration::ZERO)
    }

    pub fn clear(&self) {
        let _ = rustix::io::read(&self.0, &mut [0; 8]);
    }
}

impl AsFd for Alarm {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
