//! Files and directories.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};

/// The path with symlinks resolved, or as it is if it does not exist.
pub fn real_path(path: &Utf8Path) -> Utf8PathBuf {
    let real = dunce::canonicalize(path).ok().and_then(|real| real.try_into().ok());
    real.unwrap_or_else(|| path.to_owned())
}

/// Replaces `path` with `draft` in one step. The draft is gone afterwards, even on failure.
///
/// Exchanging the two names would be quicker on ext4, but only because it skips the write that a
/// rename starts, and without that write a power cut can leave `path` empty.
pub fn swap_in(draft: &Utf8Path, path: &Utf8Path) -> io::Result<()> {
    fs::rename(draft, path).inspect_err(|_| drop(fs::remove_file(draft)))
}
