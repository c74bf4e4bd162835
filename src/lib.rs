//! Resumes a coding agent's session after its usage limit resets.
//!
//! This library is the inside of the `auto-continue` binary, and promises no stable interface.
//! Start at [`hook`] to follow an event, or at [`core`] to find a rule.
//!
//! Each layer imports only from those before it: [`core`] and [`os`], then [`store`], [`harness`],
//! [`transaction`], [`app`], and the entry points [`hook`], [`background`] and [`cli`].

pub mod app;
pub mod background;
pub mod cli;
pub mod core;
pub mod harness;
mod harnesses;
pub mod hook;
pub mod os;
pub mod store;
pub mod transaction;
