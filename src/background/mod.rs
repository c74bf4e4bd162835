//! The commands that we start ourselves, which have no terminal to complain on.

mod bridge;
mod checks;
mod chores;
mod command;
mod dispatch;
mod lookout;
mod output;
mod resumer;
mod runner;
mod steps;

pub use dispatch::run;
