//! A provider on loopback that speaks Anthropic's and OpenAI's protocols, and refuses on demand.

mod answer;
mod cursor;
mod provider;
mod refusal;
mod reply;
mod request;
mod script;

pub use provider::Mock;
pub use refusal::Refusal;
pub use request::{MARK, Request};
pub use script::Call;
