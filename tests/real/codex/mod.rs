//! Codex, with its daemon and without.

pub mod fallback;
pub mod headless;
pub mod host;
pub mod queue;
pub mod resume;
