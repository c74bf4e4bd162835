//! OpenCode.

pub mod host;
pub mod queue;
pub mod resume;
