//! The envelope of every state file, which says what format it is in.

use std::io::ErrorKind;
use std::{fmt, fs};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::files::{self, Durability};

/// Raise it, with a migration, when an older binary would misread the files.
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Versioned<T> {
    version: u32,

    state: Option<T>,
}

/// A file from a later version of this program, which is left alone.
#[derive(Debug)]
pub struct Newer(Utf8PathBuf);

/// A file that is cut short, or is not what its name says.
#[derive(Debug)]
pub struct Damaged(pub String);

pub struct Read<T> {
    pub state: T,
    /// It was in format 1, and is still so on disk.
    pub migrated: bool,
}

/// Reads a state file. `migrate` turns the contents of a file of format 1 into those of format 2.
pub fn read<T: DeserializeOwned>(
    path: &Utf8Path,
    migrate: fn(Value) -> Value,
) -> Result<Option<Read<T>>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes.with_context(|| format!("could not read {path}"))?,
    };
    if let Ok(Versioned { version: VERSION, state: Some(state) }) = serde_json::from_slice(&bytes) {
        return Ok(Some(Read { state, migrated: false }));
    }
    let damaged = |error: serde_json::Error| Damaged(error.to_string());
    let Versioned::<Value> { version, state } = serde_json::from_slice(&bytes).map_err(damaged)?;
    let state = match (version, state.unwrap_or_default()) {
        (1, old) => migrate(old),
        (..=VERSION, state) => state,
        _ => return Err(Newer(path.to_owned()).into()),
    };
    // Going through text lets one parser serve both formats, which keeps the binary small.
    let text = serde_json::json!({ "version": VERSION, "state": state }).to_string();
    let file: Versioned<T> = serde_json::from_slice(text.as_bytes()).map_err(damaged)?;
    Ok(Some(Read { state: file.state.ok_or(Damaged("it is empty".to_owned()))?, migrated: true }))
}

pub fn write<T: Serialize>(path: &Utf8Path, state: &T, durability: Durability) -> Result<()> {
    files::replace(
        path,
        &serde_json::to_vec(&Versioned { version: VERSION, state: Some(state) })?,
        durability,
    )
}

impl fmt::Display for Newer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is from a newer version of auto-continue; upgrade this one", self.0)
    }
}

impl fmt::Display for Damaged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Newer {}
impl std::error::Error for Damaged {}
