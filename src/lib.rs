//! Resumes a coding agent's session after its usage limit resets.
//!
//! This library is the inside of the `auto-continue` binary, and promises no stable interface.
//! Start at [`hook`] to follow an event, or at [`core`] to find a rule.

pub mod app;
pub mod background;
mod bridge;
pub mod cli;
mod commands;
pub mod core;
pub mod harness;
pub mod hook;
mod install;
mod launch;
mod notify;
pub mod os;
mod resumer;
mod setup;
pub mod store;
pub mod view;
mod worktree;
