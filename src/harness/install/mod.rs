//! What setting a harness up takes, whichever it is. Each adapter has its own `install.rs`.

mod finding;
mod installer;
mod link;
mod site;

pub use finding::{Finding, Status};
pub use installer::{Installer, Versions};
pub use link::PluginLink;
pub(super) use site::embed;
pub use site::{NAME, PLUGIN_ID, Plugin, Site, VERSION, read_settings, write_settings};
