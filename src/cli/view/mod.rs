//! What the shell commands print: text that fits 80 columns, and the JSON behind `--json`.

mod details;
pub mod explain;
pub mod findings;
mod job;
pub mod line;
mod list;
mod report;
mod session;
pub mod settings;
pub mod terminal;
mod timeline;
mod usage;

pub use details::JobDetails;
pub use explain::Explanation;
pub use findings::Checkup;
pub use list::Listing;
pub use report::Night;
pub use usage::Usage;
