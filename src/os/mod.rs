//! What differs between operating systems. This is the only place for `unsafe`.
//!
//! Each file or folder does one job. A folder has a file for each system that does it its own way.
#![allow(unsafe_code)]

mod awake;
mod clock;
mod detach;
mod doorbell;
mod environment;
mod files;
#[cfg(windows)]
mod handle;
mod login;
mod logout;
mod memory;
mod notes;
mod notifier;
mod process;
mod run;
mod shell;

pub use awake::*;
pub use clock::*;
pub use detach::*;
pub use doorbell::*;
pub use environment::*;
pub use files::*;
pub use login::*;
pub use logout::*;
pub use memory::*;
pub use notes::*;
pub use notifier::*;
pub use process::*;
pub use run::*;
pub use shell::*;
