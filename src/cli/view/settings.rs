//! The settings in force.

use camino::Utf8Path;

use super::terminal::{BOLD, DIM, paint};
use crate::core::{SettingRow, SettingSource, text};

pub fn render(rows: &[SettingRow], path: &Utf8Path) -> String {
    let line = |row: &SettingRow| {
        let setting = format!("{:23} {:24}", row.key, text::plain(&row.value));
        match &row.source {
            SettingSource::Default => format!("{setting} {}", paint(DIM, "default")),
            SettingSource::File => format!("{} config.toml", paint(BOLD, setting)),
            SettingSource::Variable(name) => format!("{} {name}", paint(BOLD, setting)),
        }
    };
    let lines: Vec<_> = rows.iter().map(line).collect();
    format!("{}\n\nThe file is {}", lines.join("\n"), text::plain(path.as_str()))
}

/// The answer to `config set`.
pub fn saved(SettingRow { key, value, source }: &SettingRow) -> String {
    match source {
        SettingSource::Variable(name) => {
            format!("Saved, but in this shell {name} sets {key} to {value}.")
        }
        _ => format!("{key} = {value}"),
    }
}
