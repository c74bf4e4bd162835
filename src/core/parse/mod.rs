//! Reading what people type and what harnesses print.

mod calendar;
mod chinese;
mod command;
mod failure;
mod grammar;
mod invocation;
mod kind;
mod reset;
mod spoken;
mod text;
mod timed;
mod times;
mod verbs;

pub use calendar::next_occurrence;
pub use command::{Request, Typed, command};
pub use failure::{failure, limited_model};
pub use invocation::{arguments, leaves_session, slash_command};
pub use text::SEND_ANYWAY;
pub use timed::{When, timed, when};
pub use times::{clock, duration, moment, moment_before, zone};
pub use verbs::JobAction;
