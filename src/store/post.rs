//! How to find and reach a running resumer or bridge: a lease, a doorbell and a mailbox.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use fs4::{FileExt, TryLockError};

use super::files;
use crate::os::Doorbell;

const MAIL_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Post {
    stem: Utf8PathBuf,
}

/// Held for as long as its owner lives, so that a crash releases it.
pub struct Lease {
    _lock: File,
    pub bell: Doorbell,
}

impl Post {
    pub fn new(directory: &Utf8Path, name: &str) -> Self {
        Self { stem: directory.join(name) }
    }

    fn path(&self, extension: &str) -> Utf8PathBuf {
        format!("{}.{extension}", self.stem).into()
    }

    /// Takes the post, unless another process keeps it for longer than `patience`.
    pub fn claim(&self, patience: Duration) -> Result<Option<Lease>> {
        let lease = files::lock(&self.path("lease"), patience).and_then(|lock| {
            Ok(Lease { _lock: lock, bell: Doorbell::install(&self.path("bell"))? })
        });
        match lease {
            Err(error) if error.kind() == ErrorKind::TimedOut => Ok(None),
            lease => lease.map(Some).with_context(|| format!("could not claim {}", self.stem)),
        }
    }

    pub fn is_held(&self) -> bool {
        Self::is_locked(&self.path("lease"))
    }

    /// Whether any process holds the lock on the file at `path`.
    pub fn is_locked(path: &Utf8Path) -> bool {
        let probe = |file| matches!(FileExt::try_lock_shared(&file), Err(TryLockError::WouldBlock));
        File::open(path).is_ok_and(probe)
    }

    pub fn ring(&self) {
        Doorbell::ring(&self.path("bell"));
    }

    /// Leaves one line of JSON, and rings.
    pub fn send(&self, message: &serde_json::Value) -> Result<()> {
        let path = self.path("mail");
        let sent = files::lock(&path, MAIL_PATIENCE).and_then(|mut mail| {
            mail.seek(SeekFrom::End(0))?;
            mail.write_all(format!("{message}\n").as_bytes())
        });
        self.ring();
        sent.with_context(|| format!("could not write {path}"))
    }

    pub fn has_mail(&self) -> bool {
        self.path("mail").metadata().is_ok_and(|mail| mail.len() > 0)
    }

    /// Empties the mailbox, and returns its lines.
    pub fn collect(&self) -> Result<String> {
        let path = self.path("mail");
        let mut lines = Vec::new();
        let taken = files::lock(&path, MAIL_PATIENCE).and_then(|mut mail| {
            mail.read_to_end(&mut lines)?;
            mail.set_len(0)
        });
        taken.with_context(|| format!("could not read {path}"))?;
        // A writer that was killed may have left half a line.
        lines.truncate(lines.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
        Ok(String::from_utf8_lossy(&lines).into_owned())
    }

    /// Removes the post's files. Only its holder may, or someone who holds the state lock.
    pub fn clear(&self) {
        for extension in ["bell", "mail", "lease"] {
            let _ = files::remove(&self.path(extension));
        }
    }
}
