//! The settings in force, and where each comes from.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::keys::Key;
use super::model::Settings;
use super::read::{self, Reading};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct SettingRow {
    /// Such as `retries` or `send.claude`.
    pub key: String,
    /// The value as TOML, or `off`.
    pub value: String,
    pub source: SettingSource,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SettingSource {
    Default,
    File,
    /// The environment variable of this name.
    Variable(String),
}

impl Settings {
    /// A row for every key, given the text of `config.toml`. A value that is wrong is not in
    /// force, so its row shows the one that is.
    pub fn describe(text: &str, variables: &BTreeMap<String, String>) -> Vec<SettingRow> {
        let Reading { mut settings, keys, .. } = Reading::of(text);
        let mut sources: BTreeMap<_, _> =
            keys.into_iter().map(|key| (key, SettingSource::File)).collect();
        for (name, key, value) in read::overrides(variables) {
            if key.assign(&mut settings, &value).is_ok() {
                sources.insert(key, SettingSource::Variable(name.to_owned()));
            }
        }
        let row = |key: Key| SettingRow {
            key: key.to_string(),
            value: key.value(&settings).map_or_else(|| "off".to_owned(), |it| it.to_string()),
            source: sources.remove(&key).unwrap_or(SettingSource::Default),
        };
        Key::all().map(row).collect()
    }
}
