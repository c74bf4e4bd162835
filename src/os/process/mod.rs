//! Other processes: what they are, and how to end them.

mod entry;
mod foreground;
mod inspect;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod reap;
#[cfg(unix)]
mod signals;
mod tree;
#[cfg(windows)]
mod windows;

pub use foreground::*;
pub use inspect::*;
#[cfg(target_os = "linux")]
pub use linux::{adopt_orphans, runs_in_a_terminal, wait_for_harness};
#[cfg(target_os = "macos")]
pub use macos::{adopt_orphans, runs_in_a_terminal, wait_for_harness};
pub use reap::*;
pub use tree::*;
#[cfg(windows)]
pub use windows::{adopt_orphans, runs_in_a_terminal, wait_for_harness};
