//! The rules, one file a topic. `dispatch` routes each input to them, and `settle` follows each.

mod actions;
mod arming;
pub mod attention;
pub mod awake;
mod daily;
pub mod dispatch;
mod editing;
pub mod effect;
mod endings;
mod fallback;
mod hand_off;
mod history;
mod holds;
mod lateness;
mod native;
pub mod needs;
mod presence;
mod prompts;
mod queueing;
mod reconcile;
mod runs;
pub mod schedule;
mod sending;
pub mod settle;
mod shared_limits;
mod steps;
mod stops;
mod timing;
mod transfer;
pub mod undone;
mod warmup;

pub use history::KEPT_FOR;
pub use queueing::{MAX_PROMPT_BYTES, PROMPT_TOO_LARGE};
