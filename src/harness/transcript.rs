//! Reading a transcript from its end, at a cost that does not depend on its length.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use camino::Utf8Path;
use serde::de::DeserializeOwned;

/// How far back to look for one turn. A single line can hold an image.
pub const ONE_TURN: u64 = 8 << 20;

const CHUNK: usize = 16 << 10;

/// The lines of a JSONL file that read as `T`, last first, within its last `limit` bytes. A line
/// that is half written, or of some other shape, is passed over.
pub fn lines_backwards<T: DeserializeOwned>(
    path: &Utf8Path,
    limit: u64,
) -> impl Iterator<Item = T> + use<T> {
    let length = path.metadata().ok().filter(std::fs::Metadata::is_file).map(|file| file.len());
    let mut file = length.and_then(|_| File::open(path).ok());
    let mut start = length.unwrap_or_default();
    let floor = start.saturating_sub(limit);
    let mut unsplit = Vec::new();
    let lines = std::iter::from_fn(move || {
        loop {
            if let Some(newline) = memchr::memrchr(b'\n', &unsplit) {
                return Some(unsplit.split_off(newline));
            }
            if start == floor {
                return file.take().map(|_| std::mem::take(&mut unsplit));
            }
            // Doubling keeps the copying linear in the length of a long line.
            let mut earlier = vec![0; CHUNK.max(unsplit.len()).min((start - floor) as usize)];
            start -= earlier.len() as u64;
            let file = file.as_mut()?;
            file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut earlier)).ok()?;
            earlier.append(&mut unsplit);
            unsplit = earlier;
        }
    });
    lines.filter_map(|line| serde_json::from_slice(&line).ok())
}
