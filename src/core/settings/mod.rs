//! The settings: defaults, then `config.toml`, then the `AC_*` variables.

mod describe;
mod edit;
mod fallback;
mod keys;
mod model;
mod quiet_hours;
mod read;
mod syntax;
mod values;

pub use describe::{SettingRow, SettingSource};
pub use fallback::Fallback;
pub use model::{ArmMode, Settings};
