//! What the cases are played on: a user's machine, its windows, and a driver for each harness.

pub mod claude;
pub mod codex;
pub mod copilot;
pub mod home;
pub mod kilo;
pub mod opencode;
pub mod pi;

mod expect;
mod host;
mod machine;
mod window;

pub use expect::{id, story, text};
pub use host::Host;
pub use machine::{AWKWARD, Machine};
pub use window::Window;
