//! The one way to change the state: lock, load what the input concerns, apply, save. A transaction
//! returns what must happen next, and starts nothing itself.

mod commit;
mod loading;
pub mod settings;
pub mod snapshot;

pub use commit::Effects;
pub use loading::{Transaction, context};
