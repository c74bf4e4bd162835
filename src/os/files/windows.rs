//! Files on Windows.

use std::fs::OpenOptions;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;

use camino::Utf8Path;
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_DIRECTORY, FILE_FLAG_BACKUP_SEMANTICS,
    GetFileInformationByHandle,
};

/// What lies under the user's profile inherits its private access list.
pub fn create_private_dir(path: &Utf8Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

pub fn private() -> OpenOptions {
    OpenOptions::new()
}

pub fn make_executable(_: &Utf8Path) -> io::Result<()> {
    Ok(())
}

/// NTFS journals renames.
pub fn sync_dir(_: &Utf8Path) -> io::Result<()> {
    Ok(())
}

/// A symlink needs a privilege that most users lack.
pub fn link(target: &Utf8Path, link: &Utf8Path) -> io::Result<()> {
    std::fs::copy(target, link).map(drop)
}

/// What identifies a directory through renames and reboots, and differs for a new one in its place.
/// It can be part of a file name. `None` if there is no such directory, or its file system keeps no
/// time of creation.
pub fn directory_id(path: &Utf8Path) -> Option<String> {
    let mut options = OpenOptions::new();
    let directory =
        options.access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path).ok()?;
    let mut info = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the pointer is to a structure of the type that the call fills.
    let known =
        unsafe { GetFileInformationByHandle(directory.as_raw_handle(), &raw mut info) } != 0;
    let (index, born) = ((info.nFileIndexHigh, info.nFileIndexLow), info.ftCreationTime);
    (known && info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY != 0).then(|| {
        format!("{:x}{:08x}-{:x}{:08x}", index.0, index.1, born.dwHighDateTime, born.dwLowDateTime)
    })
}
