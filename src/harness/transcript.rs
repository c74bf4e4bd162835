//! Reading a transcript from either end, at a cost that does not depend on its length.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use camino::Utf8Path;
use serde::de::DeserializeOwned;

use super::json;

/// How far back to look for one turn.
pub const ONE_TURN: usize = 8 << 20;

/// A line can hold an image or a whole PDF. It counts as no longer than this, so that it cannot hide
/// the lines before it.
const MOST_COUNTED: usize = 64 << 10;

/// A line longer than this is passed over unread.
const LONGEST_LINE: usize = 32 << 20;

/// How much is read in all, however long the lines are.
const MOST_READ: u64 = 256 << 20;

const CHUNK: usize = 8 << 10;

fn open(path: &Utf8Path) -> Option<(File, u64)> {
    let length = path.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
    Some((File::open(path).ok()?, length))
}

/// The lines of a file, last first, until about `budget` bytes of them have been given.
pub fn raw_lines_backwards(
    path: &Utf8Path,
    mut budget: usize,
) -> impl Iterator<Item = Vec<u8>> + use<> {
    let (mut file, mut start) = open(path).map_or((None, 0), |(file, length)| (Some(file), length));
    let floor = start.saturating_sub(MOST_READ);
    let mut unsplit = Vec::new();
    std::iter::from_fn(move || {
        while budget > 0 {
            if let Some(newline) = memchr::memrchr(b'\n', &unsplit) {
                budget = budget.saturating_sub((unsplit.len() - newline).min(MOST_COUNTED));
                return Some(unsplit.split_off(newline));
            }
            if start == floor {
                return file.take().map(|_| std::mem::take(&mut unsplit));
            }
            if unsplit.len() >= LONGEST_LINE {
                unsplit.clear();
            }
            // Doubling keeps the copying linear in the length of a long line.
            let mut earlier = vec![0; CHUNK.max(unsplit.len()).min((start - floor) as usize)];
            start -= earlier.len() as u64;
            let file = file.as_mut()?;
            file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut earlier)).ok()?;
            earlier.append(&mut unsplit);
            unsplit = earlier;
        }
        None
    })
}

/// The lines of a JSONL file that read as `T`, last first. A line that is half written, or of some
/// other shape, is passed over.
pub fn lines_backwards<T: DeserializeOwned>(
    path: &Utf8Path,
    budget: usize,
) -> impl Iterator<Item = T> + use<T> {
    raw_lines_backwards(path, budget).filter_map(json::parse)
}

/// The same from the start of the file, within its first `most` bytes.
pub fn lines_forwards<T: DeserializeOwned>(
    path: &Utf8Path,
    most: usize,
) -> impl Iterator<Item = T> + use<T> {
    let lines = open(path).map(|(file, _)| BufReader::new(file.take(most as u64)).split(b'\n'));
    lines.into_iter().flatten().map_while(Result::ok).filter_map(json::parse)
}
