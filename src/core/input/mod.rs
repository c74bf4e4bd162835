//! Everything that can happen to the state, in words that belong to no harness.

mod command;
mod event;
mod resumer;
mod root;

pub use command::*;
pub use event::*;
pub use resumer::*;
pub use root::*;
