//! Each job's log, and the log of our own failures. Both have a size cap.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;

use super::directory::Store;
use super::files::open;
use crate::core::{JobId, text};
use crate::os;

const MOST_LOG_BYTES: u64 = 4 << 20;
const PIECE: u64 = 32 << 10;
const MOST_FAILURE_BYTES: u64 = 64 << 10;

/// A job's log, which keeps to its cap however fast it is written.
pub struct CappedLog {
    path: Utf8PathBuf,
    file: File,
}

impl CappedLog {
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        for piece in bytes.chunks(PIECE as usize) {
            trim(&self.path, MOST_LOG_BYTES - 2 * PIECE)?;
            self.file.write_all(piece)?;
        }
        Ok(())
    }
}

impl Store {
    pub fn logs_dir(&self) -> Utf8PathBuf {
        self.root().join("logs")
    }

    pub fn log_path(&self, job: &JobId) -> Utf8PathBuf {
        self.logs_dir().join(format!("{job}.log"))
    }

    pub fn failures_path(&self) -> Utf8PathBuf {
        self.root().join("failures.log")
    }

    pub fn open_log(&self, job: &JobId) -> io::Result<CappedLog> {
        let path = self.log_path(job);
        Ok(CappedLog { file: append_to(&path)?, path })
    }

    pub fn log(&self, job: &JobId, line: &str) {
        let _ = append_line(&self.log_path(job), line);
    }

    /// The job's log from byte `start` on.
    pub fn read_log(&self, job: &JobId, start: u64) -> io::Result<Vec<u8>> {
        read_from(&self.log_path(job), start)
    }

    /// Notes something that went wrong where nobody could be told. `doctor` reads it.
    pub fn log_failure(&self, what: &str) {
        let _ = trim(&self.failures_path(), MOST_FAILURE_BYTES);
        let _ = append_line(&self.failures_path(), &text::excerpt(what, 600));
    }

    pub fn failures(&self) -> Vec<(Timestamp, String)> {
        let log = fs::read(self.failures_path()).unwrap_or_default();
        let entry = |line: &str| {
            line.split_once(' ').and_then(|(at, what)| Some((at.parse().ok()?, what.to_owned())))
        };
        String::from_utf8_lossy(&log).lines().filter_map(entry).collect()
    }
}

fn append_to(path: &Utf8Path) -> io::Result<File> {
    open(path, os::private().append(true).create(true))
}

fn append_line(path: &Utf8Path, line: &str) -> io::Result<()> {
    append_to(path)?.write_all(format!("{:.0} {line}\n", Timestamp::now()).as_bytes())
}

fn read_from(path: &Utf8Path, start: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.take(2 * MOST_LOG_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Keeps the last half of the cap. It works in place, since others may be appending to the file.
pub fn trim(path: &Utf8Path, most: u64) -> io::Result<()> {
    let length = path.metadata()?.len();
    if length <= most {
        return Ok(());
    }
    let kept = read_from(path, length - most / 2)?;
    fs::write(path, &kept[memchr::memchr(b'\n', &kept).map_or(0, |end| end + 1)..])
}
