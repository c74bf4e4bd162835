//! What harnesses call: one JSON event on standard input, one answer on standard output.

mod commands;
mod events;
mod guard;
mod rounds;

pub use guard::run;
