//! A headless run's output on its way to the job's log, with secrets taken out.

use crate::store::CappedLog;

/// A longer line is passed on in pieces. This much of the end is also kept, to judge the run by.
const MOST_BYTES: usize = 2 << 20;

pub struct Output {
    log: Option<CappedLog>,
    secrets: Vec<String>,
    /// The line that is still being written. A secret may lie across two reads, but not two lines.
    unfinished: Vec<u8>,
    end: String,
}

impl Output {
    pub fn new(log: Option<CappedLog>, secrets: Vec<String>) -> Self {
        Self { log, secrets, unfinished: Vec::new(), end: String::new() }
    }

    /// Takes in some bytes, and returns the lines that they complete.
    pub fn take(&mut self, bytes: &[u8]) -> String {
        let after_last_line =
            memchr::memrchr(b'\n', bytes).map(|at| self.unfinished.len() + at + 1);
        self.unfinished.extend(bytes);
        let length = after_last_line.unwrap_or(if self.unfinished.len() > MOST_BYTES {
            self.unfinished.len()
        } else {
            0
        });
        let text = String::from_utf8_lossy(self.unfinished.drain(..length).as_slice()).into_owned();
        let text =
            self.secrets.iter().fold(text, |text, secret| text.replace(secret, "[redacted]"));
        if let Some(log) = self.log.as_mut().filter(|_| length > 0) {
            let _ = log.write(text.as_bytes());
        }
        self.end.push_str(&text);
        if self.end.len() > 2 * MOST_BYTES {
            self.end.drain(..self.end.ceil_char_boundary(self.end.len() - MOST_BYTES));
        }
        text
    }

    /// Returns the end of the output.
    pub fn finish(&mut self) -> String {
        if !self.unfinished.is_empty() {
            self.take(b"\n");
        }
        self.log = None;
        std::mem::take(&mut self.end)
    }
}
