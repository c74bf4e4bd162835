//! Reading, replacing and locking single files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, thread};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use fs4::{FileExt, TryLockError};
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::{Store, open};
use crate::os;

/// The state format. Raise it, with a migration, when an older binary would misread the files.
const VERSION: u32 = 1;

/// The shape of every state file.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Versioned<T> {
    version: u32,
    state: T,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// Whole after a crash of the process, and perhaps out of date after a power cut.
    Atomic,
    Synced,
}

/// A file from a later version of this program, which is left alone.
#[derive(Debug)]
pub struct Newer(Utf8PathBuf);

impl fmt::Display for Newer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is from a newer version of auto-continue; upgrade this one", self.0)
    }
}

impl std::error::Error for Newer {}

/// Reads a state file. One that is damaged is set aside and reported, and then counts as absent.
pub fn read<T: DeserializeOwned>(store: &Store, path: &Utf8Path) -> Result<Option<T>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes.with_context(|| format!("could not read {path}"))?,
    };
    let problem = match serde_json::from_slice::<Versioned<T>>(&bytes) {
        Ok(file) if file.version == VERSION => return Ok(Some(file.state)),
        Ok(file) => format!("version {}", file.version),
        Err(error) => error.to_string(),
    };
    let envelope = serde_json::from_slice::<Versioned<Option<IgnoredAny>>>(&bytes);
    if envelope.is_ok_and(|file| file.version > VERSION) {
        return Err(Newer(path.to_owned()).into());
    }
    let name =
        format!("{}.{}", path.file_name().unwrap_or_default(), jiff::Timestamp::now().as_second());
    let aside = store.damaged_dir().join(name);
    rename(path, &aside)?;
    store.log_failure(&format!("{path} was damaged ({problem}), and is now {aside}"));
    Ok(None)
}

pub fn write<T: Serialize>(path: &Utf8Path, state: &T, durability: Durability) -> Result<()> {
    replace(path, &serde_json::to_vec(&Versioned { version: VERSION, state })?, durability)
}

/// Replaces a file in one step. The draft's name is fixed, so a crash leaves no litter; callers
/// hold the state lock, or are the only writer of this file.
pub fn replace(path: &Utf8Path, bytes: &[u8], durability: Durability) -> Result<()> {
    let draft = Utf8PathBuf::from(format!("{path}.draft"));
    let attempt = || {
        let mut file = open(&draft, os::private().write(true).create(true).truncate(true))?;
        file.write_all(bytes)?;
        if durability == Durability::Synced {
            file.sync_all()?;
        }
        fs::rename(&draft, path)?;
        path.parent().filter(|_| durability == Durability::Synced).map_or(Ok(()), os::sync_dir)
    };
    let cleaned_up = attempt().inspect_err(|_| drop(fs::remove_file(&draft)));
    cleaned_up.with_context(|| format!("could not write {path}"))
}

pub fn rename(from: &Utf8Path, to: &Utf8Path) -> Result<()> {
    let moved =
        to.parent().map_or(Ok(()), os::create_private_dir).and_then(|()| fs::rename(from, to));
    moved.with_context(|| format!("could not move {from} to {to}"))
}

/// Removes a file or a link, and says whether it was there.
pub fn remove(path: &Utf8Path) -> Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true).with_context(|| format!("could not remove {path}")),
    }
}

pub fn remove_folder(path: &Utf8Path) -> Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("could not remove {path}")),
    }
}

/// Opens `path` and locks it until the file is dropped. The error is `TimedOut` if another process
/// holds it for longer than `patience`.
pub fn lock(path: &Utf8Path, patience: Duration) -> io::Result<File> {
    let file = open(path, os::private().read(true).write(true).create(true).truncate(false))?;
    let stuck = || {
        let message = format!("another process has held it for over {} s", patience.as_secs());
        io::Error::new(ErrorKind::TimedOut, message)
    };
    match FileExt::try_lock(&file) {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(error),
        Err(TryLockError::WouldBlock) if patience.is_zero() => Err(stuck()),
        // The system queues waiters fairly but cannot time them out, so a thread does the waiting.
        Err(TryLockError::WouldBlock) => {
            let (sender, receiver) = mpsc::channel();
            thread::Builder::new()
                .spawn(move || sender.send(FileExt::lock(&file).map(|()| file)))?;
            receiver.recv_timeout(patience).map_err(|_| stuck())?
        }
    }
}
