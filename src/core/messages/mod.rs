//! All that we tell the user about sessions and jobs, so that every surface says it alike.
//!
//! Where a message names one of our commands, `prefix` is how the user calls us there.

mod lines;
mod names;
mod news;
mod notices;
mod reasons;
mod replies;

pub use lines::{footer, job_line, outcome_line, trouble};
pub use names::{SHELL, label, project, session};
pub use news::{Alert, AlertKind, News, news};
pub use notices::{block, native_wait_lost, notice};
pub use reasons::{expected, reason, remedy};
pub use replies::{mode_needed, reply};
