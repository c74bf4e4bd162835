//! Reading the settings from the file and from variables.

use std::collections::BTreeMap;

use toml_edit::{Item, TableLike, Value};

use super::keys::{Key, Plain, Table};
use super::model::Settings;
use super::syntax::{self, Problem};
use super::values;

/// What the file says.
#[derive(Default)]
pub struct Reading {
    pub settings: Settings,
    /// The keys that it gave a value.
    pub keys: Vec<Key>,
    pub problems: Vec<Problem>,
}

impl Settings {
    /// Reads the text of `config.toml`. Each problem names its line and its cause, and leaves only
    /// its own key at the default.
    pub fn parse(text: &str) -> (Self, Vec<String>) {
        let Reading { settings, problems, .. } = Reading::of(text);
        (settings, problems.iter().map(Problem::to_string).collect())
    }

    /// Whether `name` is a variable that [`Settings::apply`] reads.
    pub fn is_variable(name: &str) -> bool {
        Key::of_variable(name).is_some()
    }

    /// Lays the `AC_*` variables over these settings. The error is that of the first variable
    /// that is wrong; the others still apply.
    pub fn apply(&mut self, variables: &BTreeMap<String, String>) -> Result<(), String> {
        let mut outcome = Ok(());
        for (name, key, value) in overrides(variables) {
            let assigned = key.assign(self, &value).map_err(|cause| format!("{name}: {cause}"));
            outcome = outcome.and(assigned);
        }
        outcome
    }
}

/// Each variable that sets a key. An empty one counts as not set.
pub fn overrides(variables: &BTreeMap<String, String>) -> impl Iterator<Item = (&str, Key, Value)> {
    let given = variables.iter().filter(|(_, value)| !value.trim().is_empty());
    given.filter_map(|(name, value)| Some((name.as_str(), Key::of_variable(name)?, value.into())))
}

impl Reading {
    pub fn of(text: &str) -> Self {
        let (root, problems) = syntax::sound_part(text);
        let mut reading = Self { problems, ..Self::default() };
        reading.take_table(text, &root, None);
        reading.problems.sort();
        reading
    }

    fn take_table(&mut self, text: &str, table: &dyn TableLike, within: Option<Table>) {
        for (name, item) in table.iter() {
            let taken = match (within, name.parse::<Table>(), item.as_table_like()) {
                (None, Ok(within), Some(inner)) => {
                    self.take_table(text, inner, Some(within));
                    Ok(())
                }
                (None, Ok(_), None) if item.as_value().is_some_and(values::is_off) => Ok(()),
                (None, ..) => self.take(name, item),
                (Some(within), ..) if name.parse::<Plain>().is_ok() => {
                    Err(format!("{name} is under [{within}]; move it above the first [table]"))
                }
                (Some(within), ..) => self.take(&format!("{within}.{name}"), item),
            };
            if let Err(cause) = taken {
                let span = table.key(name).and_then(|key| key.span()).unwrap_or_default();
                self.problems.push(Problem { line: syntax::line_at(text, span.start), cause });
            }
        }
    }

    fn take(&mut self, name: &str, item: &Item) -> Result<(), String> {
        let key: Key = name.parse()?;
        let value = item.clone().into_value().map_err(|_| format!("{key} has no value"))?;
        key.assign(&mut self.settings, &value).map_err(|cause| format!("{key}: {cause}"))?;
        self.keys.push(key);
        Ok(())
    }
}
