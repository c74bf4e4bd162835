//! Everything that can happen to the state, in words that belong to no harness.

mod command;
mod event;
mod intent;
mod resumer;
mod root;

pub use command::*;
pub use event::*;
pub use intent::*;
pub use resumer::*;
pub use root::*;
