//! The settings in force.

use camino::Utf8Path;

use super::terminal::{BOLD, DIM, paint};
use crate::core::{SettingRow, SettingSource, text};

pub fn render(rows: &[SettingRow], path: &Utf8Path) -> String {
    let line = |row: &SettingRow| {
        // One line stands for all the harnesses that a table does not name.
        let key = match row.key.split_once('.') {
            Some((table, _)) if row.source == SettingSource::Default => format!("{table}.HARNESS"),
            _ => row.key.clone(),
        };
        let setting = format!("{:23} {:24}", key, text::plain(&row.value));
        match &row.source {
            SettingSource::Default => format!("{setting} {}", paint(DIM, "default")),
            SettingSource::File => format!("{} config.toml", paint(BOLD, setting)),
            SettingSource::Variable(name) => format!("{} {name}", paint(BOLD, setting)),
        }
    };
    let mut lines = Vec::new();
    for line in rows.iter().map(line) {
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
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
