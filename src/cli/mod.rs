//! The command line. A command finds what the user means, gives the core one input, and prints
//! the answer. It decides nothing about sessions or jobs itself.

mod accounts;
mod arguments;
mod awaited;
mod commands;
mod dispatch;
mod editor;
mod harness_name;
mod lookup;
mod prompt;
mod shell;
mod view;
mod which;

pub use dispatch::run;
pub use view::{Checkup, Explanation, JobDetails, Listing, Night, Usage};
