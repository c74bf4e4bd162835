//! Every rule of the product, as pure functions. Nothing here does I/O or reads the clock.
//!
//! The rest of the program loads a [`World`], gives [`World::apply`] one [`Input`] with a
//! [`Context`], and saves the result. What to tell the user follows from the change alone: see
//! [`messages::news`].

mod context;
pub mod continuation;
mod failure;
pub mod forecast;
mod harness;
mod ids;
mod input;
pub mod messages;
mod model;
pub mod parse;
mod rules;
mod settings;
pub mod text;
mod time;
mod world;

pub use context::Context;
pub use failure::*;
pub use harness::{Harness, SlashCommands};
pub use ids::*;
pub use input::*;
pub use model::*;
pub use parse::{JobAction, Request, When};
pub use rules::attention::{Trouble, troubles, verdict};
pub use rules::awake::keeps_awake;
pub use rules::needs::{Need, Ticket, needs};
pub use rules::schedule::{Wait, waiting};
pub use rules::undone::{LATELY, is_new_session, left_undone};
pub use rules::{KEPT_FOR, MAX_PROMPT_BYTES, PROMPT_TOO_LARGE};
pub use settings::*;
pub use time::*;
pub use world::{Response, World};
