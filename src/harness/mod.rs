//! One adapter a harness, and what the adapters share. An adapter knows a wire format, a transcript
//! and some commands, and no rule. To add a harness, see `docs/architecture.md`.

mod adapter;
pub mod brief;
pub mod changes;
mod flags;
mod history;
mod hook_input;
pub mod install;
pub mod json;
pub mod launch;
pub mod mail;
mod output;
mod program;
mod provider;
mod send;
mod table;
mod tools;
mod transcript;
pub mod worktree;

mod claude;
mod codex;
mod copilot;
mod cursor;
mod kilo;
mod opencode;
mod pi;

pub use adapter::{Adapter, Source};
pub use hook_input::{Answer, HookAction, HookInput, HookOutcome, SessionDetails};
pub use output::Judgement;
pub use program::{OWN_RUN, Program};
pub use send::{Headless, Send, Undelivered};
pub use table::{adapter, marks_children, site};
