//! What is remembered. These types are the state format. Each keeps its fields private, and offers
//! the changes that make sense for it; the rules decide when to make them.

mod account;
mod conversation;
mod job;
mod job_plan;
mod job_state;
mod native_wait;
mod parked;
mod queue;
mod refusal;
mod run_settings;
mod session;
mod state;
mod stop;
mod timeline;
mod turn;

pub use account::*;
pub use conversation::*;
pub use job::*;
pub use job_plan::*;
pub use job_state::*;
pub use native_wait::*;
pub use queue::*;
pub use refusal::*;
pub use run_settings::*;
pub use session::*;
pub use state::*;
pub use stop::*;
pub use timeline::*;
pub use turn::*;
