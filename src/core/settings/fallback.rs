//! What a limited session carries on with.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml_edit::{InlineTable, Value};

use super::values::{self, shown};
use crate::core::Harness;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Fallback {
    /// The same session, on another model.
    #[strum(to_string = "{0}")]
    Model(String),
    /// A new session in another harness. `mode` is that harness's own name for its permissions.
    #[strum(to_string = "{harness}")]
    Harness { harness: Harness, mode: String, model: Option<String> },
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only shapes the schema")]
pub enum WrittenFallbacks {
    List(Vec<WrittenFallback>),
    One(WrittenFallback),
}

#[derive(JsonSchema)]
#[schemars(untagged, deny_unknown_fields, rename = "Fallback")]
#[expect(dead_code, reason = "it only shapes the schema")]
pub enum WrittenFallback {
    /// The same session, on another model.
    Model { model: String },
    /// A new session in another harness, in one of that harness's permission modes.
    Harness { harness: Harness, mode: String, model: Option<String> },
}

/// The entries for sessions of the harness `own`.
pub fn list(value: &Value, own: Harness) -> Result<Vec<Fallback>, String> {
    match value {
        Value::Array(entries) => entries.iter().map(|it| entry(it, own)).collect(),
        _ => Ok(vec![entry(value, own)?]),
    }
}

fn entry(value: &Value, own: Harness) -> Result<Fallback, String> {
    const FIELDS: [&str; 3] = ["harness", "mode", "model"];
    let expected = || {
        format!(
            "{} is not an entry such as {{ model = \"sonnet\" }} or \
             {{ harness = \"codex\", mode = \"workspace-write\" }}",
            shown(value)
        )
    };
    let table = value.as_inline_table().ok_or_else(expected)?;
    if let Some((unknown, _)) = table.iter().find(|(key, _)| !FIELDS.contains(key)) {
        return Err(values::unknown(unknown, "a key of an entry", &FIELDS));
    }
    // These become arguments of a harness, where a leading dash would make an option.
    let name = |key| {
        let read = |value: &Value| match value.as_str().map(str::trim) {
            Some(name) if !name.is_empty() && !name.starts_with('-') => Ok(name.to_owned()),
            _ => Err(format!("{} is not the name of a {key}", shown(value))),
        };
        table.get(key).map(read).transpose()
    };
    let harness = name("harness")?.map(|name| values::harness(&name)).transpose()?;
    match (harness, name("mode")?, name("model")?) {
        (Some(harness), ..) if harness == own => {
            Err(format!("{own} cannot fall back to itself; for another model, give only model"))
        }
        (Some(harness), Some(mode), model) => Ok(Fallback::Harness { harness, mode, model }),
        (Some(harness), None, _) => Err(format!(
            "the entry for {harness} needs a mode, since permissions do not carry over to it"
        )),
        (None, Some(_), _) => Err("an entry with a mode needs a harness".to_owned()),
        (None, None, model) => model.map(Fallback::Model).ok_or_else(expected),
    }
}

impl Fallback {
    pub(super) fn to_toml(&self) -> InlineTable {
        match self {
            Self::Model(model) => [("model", model)].into_iter().collect(),
            Self::Harness { harness, mode, model } => {
                let model = model.iter().map(|model| ("model", model.clone()));
                let rest = [("harness", harness.to_string()), ("mode", mode.clone())];
                rest.into_iter().chain(model).collect()
            }
        }
    }
}
