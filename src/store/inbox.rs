//! How to find and reach one of our running processes: a lease, a doorbell and a mailbox.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::files;
use crate::os::{self, Doorbell};

const MAIL_PATIENCE: Option<Duration> = Some(Duration::from_secs(1));

/// How long a process that has been started has to take its lease.
const START_UP: Duration = Duration::from_secs(10);

pub const EXTENSIONS: [&str; 4] = ["bell", "mail", "note", "lease"];

#[derive(Clone, Debug)]
pub struct Inbox {
    stem: Utf8PathBuf,
}

/// Held for as long as its owner lives, so that a crash releases it.
pub struct Lease {
    _lock: File,
    pub bell: Doorbell,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holder {
    Nobody,
    Starting,
    /// With the note that it left when it took the lease.
    Alive(String),
}

impl Inbox {
    pub fn new(directory: &Utf8Path, name: &str) -> Self {
        Self { stem: directory.join(name) }
    }

    fn path(&self, extension: &str) -> Utf8PathBuf {
        format!("{}.{extension}", self.stem).into()
    }

    /// Takes the lease, unless another process keeps it for longer than `patience`.
    pub fn claim(&self, patience: Option<Duration>) -> Result<Option<Lease>> {
        let lease = files::lock(&self.path("lease"), patience).and_then(|lock| {
            Ok(Lease { _lock: lock, bell: Doorbell::install(&self.path("bell"))? })
        });
        match lease {
            Err(error) if error.kind() == ErrorKind::TimedOut => Ok(None),
            lease => lease.map(Some).with_context(|| format!("could not claim {}", self.stem)),
        }
    }

    pub fn is_held(&self) -> bool {
        files::is_locked(&self.path("lease"))
    }

    /// Says that a process is about to take the lease, so that nobody starts a second.
    pub fn announce(&self) {
        self.leave_note(&format!("starting {}", os::awake_time().as_millis()));
    }

    pub fn leave_note(&self, note: &str) {
        let file = files::open(&self.path("note"), os::private().write(true).create(true));
        // One write of a fixed length, so that a reader never finds the note empty.
        let _ = file.and_then(|mut file| file.write_all(format!("{note:31}\n").as_bytes()));
    }

    pub fn holder(&self) -> Holder {
        let note = fs::read_to_string(self.path("note")).unwrap_or_default();
        let announced = note.trim().strip_prefix("starting ").and_then(|at| at.parse().ok());
        if announced
            .is_some_and(|at| os::awake_time().abs_diff(Duration::from_millis(at)) < START_UP)
        {
            Holder::Starting
        } else if self.is_held() {
            Holder::Alive(note.trim().to_owned())
        } else {
            Holder::Nobody
        }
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
        if !self.has_mail() {
            return Ok(String::new());
        }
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

    /// Removes the inbox's files. Only its holder may, or someone who holds the state lock.
    pub fn clear(&self) {
        for extension in EXTENSIONS {
            let _ = files::remove(&self.path(extension));
        }
    }
}
