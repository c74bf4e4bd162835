//! One Claude Code session at a time.

pub mod give_up;
pub mod headless;
pub mod host;
pub mod queue;
pub mod resume;
pub mod stops;
