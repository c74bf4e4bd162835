//! Files on Linux and macOS.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};

use camino::{Utf8Path, Utf8PathBuf};
use rustix::fs::FileType;

pub fn create_private_dir(path: &Utf8Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Options that create a file which only the user can read.
pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

pub fn make_executable(path: &Utf8Path) -> io::Result<()> {
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o700))
}

/// Makes a rename within `directory` survive a power cut.
pub fn sync_dir(directory: &Utf8Path) -> io::Result<()> {
    File::open(directory)?.sync_all()
}

pub fn link(target: &Utf8Path, link: &Utf8Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// The file to start a long-lived process from. Here a running binary can be replaced, so it is
/// `binary` itself.
pub fn binary_for_waiting(binary: &Utf8Path, _copies: &Utf8Path) -> io::Result<Utf8PathBuf> {
    Ok(binary.to_owned())
}

/// What identifies a directory through renames and reboots, and differs for a new one in its place.
/// It can be part of a file name. `None` if there is no such directory, or its file system keeps no
/// time of creation.
pub fn directory_id(path: &Utf8Path) -> Option<String> {
    // The device is left out, because its number can change at a reboot.
    let (inode, seconds, nanoseconds) = inode_and_birth(path)?;
    Some(format!("{inode:x}-{seconds:x}-{nanoseconds:x}"))
}

/// The standard library does not give the time of birth when it is built with musl.
#[cfg(target_os = "linux")]
fn inode_and_birth(directory: &Utf8Path) -> Option<(u64, i64, i64)> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};

    let wanted = StatxFlags::TYPE | StatxFlags::INO | StatxFlags::BTIME;
    let status = statx(CWD, directory.as_str(), AtFlags::empty(), wanted).ok()?;
    let is_complete = StatxFlags::from_bits_retain(status.stx_mask).contains(wanted);
    (is_complete && FileType::from_raw_mode(status.stx_mode.into()).is_dir())
        .then(|| (status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec.into()))
}

#[cfg(target_os = "macos")]
fn inode_and_birth(directory: &Utf8Path) -> Option<(u64, i64, i64)> {
    let status = rustix::fs::stat(directory.as_str()).ok()?;
    (status.st_birthtime > 0 && FileType::from_raw_mode(status.st_mode).is_dir()).then_some((
        status.st_ino,
        status.st_birthtime,
        status.st_birthtime_nsec,
    ))
}
