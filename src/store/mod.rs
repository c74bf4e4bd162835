//! The state directory.
//!
//! ```text
//! config.toml          the user's settings
//! lock, gate           held around every change of the state
//! active/, idle/       one file a session, with its jobs; a plain `list` reads the active ones
//! index/               empty files whose names say which sessions an input concerns
//! accounts.json        usage windows, and the limits in force
//! usage/               past readings of those windows, for the forecast
//! places/              the latest sessions of each worktree
//! prompts/, logs/      one file a job
//! run/                 leases, doorbells and mail of running processes
//! installs.json        the configuration directories that `install` has set up
//! damaged/             state files that could not be read
//! failures.log         what went wrong where nobody could be told
//! plugin/              the files that harnesses load
//! ```

mod directory;
mod files;
mod format;
mod inbox;
mod index;
mod installs;
mod logs;
mod migration;
mod prompts;
mod sessions;
mod sweep;
mod usage;

pub use directory::{HOME_VARIABLE, Store};
pub use files::{
    Durability, entries, is_locked, modified, open, remove, remove_folder, replace, touch,
};
pub use format::{Newer, Versioned};
pub use inbox::{Holder, Inbox, Lease};
pub use index::{JobMark, Mark, Stage};
pub use installs::Installation;
pub use logs::CappedLog;
pub use sessions::{JobChange, Locked, Partition, Patience, Saved};
