//! The form of every state file: its format's number, and its latest saves, one a line.
//!
//! ```text
//! {"version":2,"saves":[
//! {…}
//! ,{…}
//! ]}
//! ```
//!
//! The last whole save counts. Adding a line costs a sixth of replacing the file, and a crash can
//! spoil only the new line. The file stays valid JSON, so that any version can find its number.

use std::fs::File;
use std::io::{self, ErrorKind, Read as _, Seek, SeekFrom, Write};
use std::{fmt, fs};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::files::{self, Durability};
use crate::os;

/// Raise it, with a migration, when an older binary would misread the files.
const VERSION: u32 = 2;
const FIRST_LINE: &[u8] = b"{\"version\":2,\"saves\":[\n";
const LAST_LINE: &[u8] = b"]}\n";

/// A file that would grow past both of these starts again with one save.
const MOST_BYTES: u64 = 64 << 10;
const MOST_SAVES: u64 = 12;

#[derive(JsonSchema)]
pub struct Versioned<T> {
    pub version: u32,
    /// The latest saves, oldest first. The last one counts.
    pub saves: Vec<T>,
}

/// A file of another format, or one that an editor has laid out anew.
#[derive(Deserialize)]
struct OtherForm {
    version: u32,
    #[serde(default)]
    saves: Vec<Value>,
    /// Format 1 has this in place of saves.
    #[serde(default)]
    state: Value,
}

/// A file from a later version of this program, which is left alone.
#[derive(Debug)]
pub struct Newer(Utf8PathBuf);

/// A file that is cut short, or is not what its name says.
#[derive(Debug)]
pub struct Damaged(pub String);

pub struct Read<T> {
    pub state: T,
    /// It is not in today's form on disk.
    pub migrated: bool,
    /// A later save has been begun, and is not whole.
    pub is_torn: bool,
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
    if let Some(lines) = bytes.strip_prefix(FIRST_LINE) {
        return Ok(Some(last_whole_save(lines)?));
    }
    let damaged = |error: serde_json::Error| Damaged(error.to_string());
    let mut file: OtherForm = serde_json::from_slice(&bytes).map_err(damaged)?;
    let state = match (file.version, file.saves.pop().unwrap_or(file.state)) {
        (1, old) => migrate(old),
        (..=VERSION, state) => state,
        _ => return Err(Newer(path.to_owned()).into()),
    };
    // Going through text lets one parser serve both formats, which keeps the binary small.
    let state = serde_json::from_slice(state.to_string().as_bytes()).map_err(damaged)?;
    Ok(Some(Read { state, migrated: true, is_torn: false }))
}

fn last_whole_save<T: DeserializeOwned>(lines: &[u8]) -> Result<Read<T>, Damaged> {
    let closed = lines.strip_suffix(LAST_LINE).and_then(|it| it.strip_suffix(b"\n"));
    let (mut rest, mut is_torn) = (closed.unwrap_or(lines), closed.is_none());
    loop {
        let start = memchr::memrchr(b'\n', rest).map_or(0, |end| end + 1);
        let line = &rest[start..];
        match serde_json::from_slice(line.strip_prefix(b",").unwrap_or(line)) {
            Ok(state) => return Ok(Read { state, migrated: false, is_torn }),
            // A crash leaves broken JSON. A line that is whole and wrong is no reason to go back.
            Err(error) if error.is_data() || start == 0 => return Err(Damaged(error.to_string())),
            Err(_) => (rest, is_torn) = (&rest[..start - 1], true),
        }
    }
}

/// Makes `state` the file's only save.
pub fn write<T: Serialize>(path: &Utf8Path, state: &T, durability: Durability) -> Result<()> {
    let bytes = [FIRST_LINE, &serde_json::to_vec(state)?, b"\n", LAST_LINE].concat();
    files::replace(path, &bytes, durability)
}

/// Adds a save to the file. Returns false, having done nothing, if it is missing, full or not in
/// order.
pub fn append<T: Serialize>(path: &Utf8Path, state: &T, durability: Durability) -> Result<bool> {
    let ending = [b",", serde_json::to_vec(state)?.as_slice(), b"\n", LAST_LINE].concat();
    replace_last_line(path, &ending, durability).with_context(|| format!("could not write {path}"))
}

fn replace_last_line(path: &Utf8Path, ending: &[u8], durability: Durability) -> io::Result<bool> {
    let length = ending.len() as u64;
    let has_room = |(_, at): &(File, u64)| at + length <= MOST_BYTES.max(MOST_SAVES * length);
    let Some((mut file, at)) = open_at_last_line(path).filter(has_room) else {
        return Ok(false);
    };
    let mut end_with = |ending: &[u8]| {
        file.seek(SeekFrom::Start(at))?;
        file.write_all(ending)?;
        if durability == Durability::Synced {
            file.sync_data()?;
            path.parent().map_or(Ok(()), os::sync_dir)?;
        }
        io::Result::Ok(true)
    };
    // A save that is reported to have failed must not count.
    let ended = end_with(ending).inspect_err(|_| drop(end_with(LAST_LINE)));
    ended.inspect_err(|_| drop(file.set_len(at + LAST_LINE.len() as u64)))
}

fn open_at_last_line(path: &Utf8Path) -> Option<(File, u64)> {
    let mut file = File::options().read(true).write(true).open(path).ok()?;
    let mut end = [0; 1 + LAST_LINE.len()];
    let at = file.seek(SeekFrom::End(-(end.len() as i64))).ok()?;
    file.read_exact(&mut end).ok()?;
    (end.strip_prefix(b"\n") == Some(LAST_LINE)).then_some((file, at + 1))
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
