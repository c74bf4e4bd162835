//! Time zones, and the clock that does not count suspend.

use std::time::Duration;

use jiff::tz::TimeZone;

/// The zone that this value of `TZ` means, or the system's own for `None`. This process's `TZ` plays
/// no part. A value that means nothing gives the unknown zone, which keeps UTC as the C library does.
pub fn zone(tz: Option<&str>) -> TimeZone {
    // The system's file comes first, since its rules may be newer than those that are built in.
    let file = if tz.is_some() { None } else { std::fs::read("/etc/localtime").ok() };
    file.and_then(|file| TimeZone::tzif("Local", &file).ok())
        .or_else(|| TimeZone::try_system_with_tz_env(tz.map(str::as_bytes)).ok())
        .unwrap_or_else(TimeZone::unknown)
}

/// How long the machine has been awake since it started. All processes read the same clock.
#[cfg(unix)]
pub fn awake_time() -> Duration {
    #[cfg(target_os = "linux")]
    let clock = libc::CLOCK_MONOTONIC;
    // The monotonic clock of macOS runs on during sleep.
    #[cfg(target_os = "macos")]
    let clock = libc::CLOCK_UPTIME_RAW;

    let mut time = libc::timespec::default();
    // SAFETY: the pointer is to a structure of the type that the call fills.
    unsafe { libc::clock_gettime(clock, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// How long the machine has been awake since it started. All processes read the same clock.
#[cfg(windows)]
pub fn awake_time() -> Duration {
    use windows_sys::Win32::System::WindowsProgramming::QueryUnbiasedInterruptTime;

    let mut ticks = 0;
    // SAFETY: the pointer is to an integer of the type that the call fills.
    unsafe { QueryUnbiasedInterruptTime(&raw mut ticks) };
    Duration::from_nanos(ticks * 100)
}
