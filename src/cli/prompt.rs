//! Reading a prompt from a file or from standard input.

use std::fs::File;
use std::io::Read;

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;

use crate::core::{MAX_PROMPT_BYTES, PROMPT_TOO_LARGE};
use crate::os;

/// The text as it is piped in.
pub fn from_stdin() -> Result<String> {
    let bytes = os::read_stdin(MAX_PROMPT_BYTES)?.context(PROMPT_TOO_LARGE)?;
    decode(bytes).context("The prompt on stdin is not UTF-8 text")
}

/// The text of a file, the same whichever editor saved it. `-` is standard input.
pub fn from_file(path: &Utf8Path) -> Result<String> {
    if path == "-" {
        return from_stdin();
    }
    // UTF-16 takes twice the room of the text that it holds.
    let (most, mut bytes) = (2 * MAX_PROMPT_BYTES + 2, Vec::new());
    let read = File::open(path).and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes));
    ensure!(read.with_context(|| format!("could not read {path}"))? <= most, PROMPT_TOO_LARGE);
    let text = decode(bytes)
        .with_context(|| format!("{path} is not text in UTF-8. Save it in that encoding."))?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    ensure!(!text.trim().is_empty(), "{path} is empty.");
    Ok(text.trim_start_matches('\n').trim_end().to_owned())
}

/// No text has a NUL in it. Binary files do, and so does UTF-16 that is read as UTF-8.
fn decode(bytes: Vec<u8>) -> Option<String> {
    unicode(bytes).filter(|text| !text.contains('\0'))
}

/// UTF-8, or UTF-16 with a byte-order mark, which is what Windows PowerShell writes.
fn unicode(bytes: Vec<u8>) -> Option<String> {
    let (unit, rest): (fn([u8; 2]) -> u16, _) = match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => (u16::from_le_bytes, rest),
        [0xfe, 0xff, rest @ ..] => (u16::from_be_bytes, rest),
        _ => return String::from_utf8(bytes).ok(),
    };
    let (pairs, []) = rest.as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}
