//! Files on Windows.

use std::fs::{self, OpenOptions};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::os::windows::io::AsRawHandle;

use camino::{Utf8Path, Utf8PathBuf};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_DIRECTORY, FILE_FLAG_BACKUP_SEMANTICS,
    GetFileInformationByHandle,
};

/// What lies under the user's profile inherits its private access list.
pub fn create_private_dir(path: &Utf8Path) -> io::Result<()> {
    fs::create_dir_all(path)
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
    fs::copy(target, link).map(drop)
}

/// The file to start a long-lived process from. Windows will not replace a running binary, so it is a
/// copy in the folder `copies`, which leaves `binary` free for an upgrade. Nothing else may be there.
pub fn binary_for_waiting(binary: &Utf8Path, copies: &Utf8Path) -> io::Result<Utf8PathBuf> {
    if binary.starts_with(copies) {
        return Ok(binary.to_owned());
    }
    let original = fs::metadata(binary)?;
    let (size, written) = (original.file_size(), original.last_write_time());
    let copy = copies.join(format!("auto-continue-{size:x}-{written:x}.exe"));
    if !copy.exists() {
        create_private_dir(copies)?;
        // An older copy that is still running refuses to go, and is tried again at the next upgrade.
        let files = copies.read_dir_utf8()?.flatten().map(|file| file.into_path());
        for older in files.filter(|file| file.extension() == Some("exe") && *file != copy) {
            let _ = fs::remove_file(older);
        }
        let draft = tempfile::NamedTempFile::new_in(copies)?.into_temp_path();
        fs::copy(binary, &draft)?;
        // Another process may have made the same copy meanwhile.
        if let Err(failure) = draft.persist_noclobber(&copy)
            && !copy.exists()
        {
            return Err(failure.error);
        }
    }
    Ok(copy)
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
