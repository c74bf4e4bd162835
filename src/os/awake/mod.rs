//! Keeping the machine from falling asleep.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use linux::on_mains_power;
#[cfg(target_os = "macos")]
pub use macos::on_mains_power;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
