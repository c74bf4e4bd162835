//! What is remembered. These types are the state format.

mod account;
mod ids;
mod job;
mod session;
mod setup;
mod stop;
mod timeline;

pub use account::*;
pub use ids::*;
pub use job::*;
pub use session::*;
pub use setup::*;
pub use stop::*;
pub use timeline::*;
