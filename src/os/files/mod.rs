//! Files and directories.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

use camino::{Utf8Path, Utf8PathBuf};

/// The path with symlinks resolved, or as it is if it does not exist.
pub fn real_path(path: &Utf8Path) -> Utf8PathBuf {
    let real = dunce::canonicalize(path).ok().and_then(|real| real.try_into().ok());
    real.unwrap_or_else(|| path.to_owned())
}
