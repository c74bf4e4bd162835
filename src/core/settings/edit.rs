//! Changing one setting in the text of the file.

use toml_edit::{DocumentMut, Item, TableLike, Value};

use super::keys::Key;
use super::model::Settings;
use super::syntax;

impl Settings {
    /// The text of `config.toml` with `key` set to `value`, as typed in a shell. Comments, layout
    /// and line endings stay. The file must be TOML, but its other values may be wrong.
    pub fn set(text: &str, key: &str, value: &str) -> Result<String, String> {
        let key: Key = key.trim().to_lowercase().replace('-', "_").parse()?;
        let mut checked = Self::default();
        key.assign(&mut checked, &typed(value)?).map_err(|cause| format!("{key}: {cause}"))?;
        let value = key.value(&checked).unwrap_or_else(|| "off".into());

        if let Some(problem) = syntax::sound_part(text).1.first() {
            return Err(problem.to_string());
        }
        let body = text.trim_start_matches('\u{feff}');
        let mut document: DocumentMut =
            body.replace("\r\n", "\n").parse().map_err(|error| format!("{error}"))?;
        // In a file of comments alone, the new key belongs below them.
        let mut edited = text[..text.len() - body.len()].to_owned();
        if document.is_empty() {
            edited.extend(body.lines().flat_map(|line| [line, "\n"]));
            document = DocumentMut::new();
        }
        write(&mut document, key, value);
        edited.push_str(&document.to_string());
        Ok(if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited })
    }
}

/// The shell has taken the quotes off, so what is not TOML is text.
fn typed(value: &str) -> Result<Value, String> {
    if value.trim_start().starts_with(['“', '”', '„', '‘', '’']) {
        return Err("curly quotes do not work here; use straight ones (\")".to_owned());
    }
    let line = value.trim();
    let looks_like_a_list = line.starts_with('[') && line.ends_with(']');
    match line.parse() {
        Ok(value) => Ok(value),
        // A list that has lost its inner quotes must not pass for one argument.
        Err(_) if looks_like_a_list => Err(format!(
            "{value} is not a TOML list; put it in single quotes, and its text in double ones"
        )),
        Err(_) => Ok(value.into()),
    }
}

fn write(document: &mut DocumentMut, key: Key, value: Value) {
    match key {
        Key::Plain(name) => replace(document.as_table_mut(), &name.to_string(), value),
        Key::Within(table, harness) => {
            let table = table.to_string();
            if !document.get(&table).is_some_and(Item::is_table_like) {
                document.remove(&table);
                document.insert(&table, toml_edit::table());
            }
            if let Some(table) = document[&table].as_table_like_mut() {
                replace(table, &harness.to_string(), value);
            }
        }
    }
}

/// Sets a key, keeping its spelling and the comments around it.
fn replace(table: &mut dyn TableLike, name: &str, mut value: Value) {
    let old = table.iter_mut().find(|(key, _)| key.get().eq_ignore_ascii_case(name));
    if let Some((_, Item::Value(old))) = old {
        *value.decor_mut() = old.decor().clone();
        *old = value;
    } else {
        table.remove(name);
        table.insert(name, value.into());
    }
}
