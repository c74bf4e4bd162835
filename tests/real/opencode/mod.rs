//! OpenCode.

pub mod fallback;
pub mod host;
pub mod queue;
pub mod resume;
