//! Reading, replacing and locking single files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use fs4::{FileExt, TryLockError};

use crate::os;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// Whole after a crash of the process, and perhaps out of date after a power cut.
    Atomic,
    Synced,
}

/// Opens a private file, first making its directory if that is missing.
pub fn open(path: &Utf8Path, options: &fs::OpenOptions) -> io::Result<File> {
    options.open(path).or_else(|error| match path.parent() {
        Some(parent) if error.kind() == ErrorKind::NotFound => {
            os::create_private_dir(parent).and_then(|()| options.open(path))
        }
        _ => Err(error),
    })
}

/// Makes a file empty, and its time the present.
pub fn touch(path: &Utf8Path) -> Result<()> {
    let opened = open(path, os::private().write(true).create(true).truncate(true));
    opened.map(drop).with_context(|| format!("could not write {path}"))
}

/// The paths in a directory, of which a missing one has none.
pub fn entries(directory: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    directory.read_dir_utf8().into_iter().flatten().flatten().map(camino::Utf8DirEntry::into_path)
}

pub fn modified(path: &Utf8Path) -> Option<jiff::Timestamp> {
    path.metadata().ok()?.modified().ok()?.try_into().ok()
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
        // Exchanging the two names is quicker on ext4, but a power cut can then leave the file empty.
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
/// holds it for longer than `patience`, where `None` is for ever.
pub fn lock(path: &Utf8Path, patience: Option<Duration>) -> io::Result<File> {
    let file = open(path, os::private().read(true).write(true).create(true).truncate(false))?;
    let Some(patience) = patience else { return FileExt::lock(&file).map(|()| file) };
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

/// Whether any process holds the lock on the file at `path`.
pub fn is_locked(path: &Utf8Path) -> bool {
    let probe = |file| matches!(FileExt::try_lock_shared(&file), Err(TryLockError::WouldBlock));
    File::open(path).is_ok_and(probe)
}
