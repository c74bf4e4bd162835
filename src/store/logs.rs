//! Each job's log, and the log of our own failures. Both have a size cap.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;

use super::{Store, open};
use crate::core::{JobId, messages};
use crate::os;

const MOST_LOG_BYTES: u64 = 4 << 20;
const MOST_FAILURE_BYTES: u64 = 64 << 10;

impl Store {
    pub fn logs_dir(&self) -> Utf8PathBuf {
        self.root.join("logs")
    }

    pub fn log_path(&self, job: &JobId) -> Utf8PathBuf {
        self.logs_dir().join(format!("{job}.log"))
    }

    pub fn failures_path(&self) -> Utf8PathBuf {
        self.root.join("failures.log")
    }

    pub fn open_log(&self, job: &JobId) -> io::Result<File> {
        append_to(&self.log_path(job))
    }

    pub fn log(&self, job: &JobId, line: &str) {
        let _ = append_line(&self.log_path(job), line);
    }

    /// Drops the start of a log that has outgrown its cap, and returns how many bytes went.
    pub fn trim_log(&self, job: &JobId) -> u64 {
        trim(&self.log_path(job), MOST_LOG_BYTES).unwrap_or_default()
    }

    /// The job's log from byte `start` on.
    pub fn read_log(&self, job: &JobId, start: u64) -> io::Result<Vec<u8>> {
        read_from(&self.log_path(job), start)
    }

    /// Notes something that went wrong where nobody could be told. `doctor` reads it.
    pub fn log_failure(&self, what: &str) {
        let _ = trim(&self.failures_path(), MOST_FAILURE_BYTES);
        let _ = append_line(&self.failures_path(), &messages::excerpt(what, 600));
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

/// Keeps the last half of the cap, in place, since a harness may still be appending to the file.
fn trim(path: &Utf8Path, most: u64) -> io::Result<u64> {
    let length = path.metadata()?.len();
    if length <= most {
        return Ok(0);
    }
    let dropped = length - most / 2;
    fs::write(path, read_from(path, dropped)?)?;
    Ok(dropped)
}
