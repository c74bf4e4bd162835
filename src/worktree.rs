//! Which worktree a directory belongs to, and whether that worktree has changed.

use std::fmt::Write;
use std::process::Command;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use crate::core::digest;
use crate::{os, store};

/// The git worktree around `directory`. A linked worktree has a `.git` file of its own, and so is
/// a place apart from its repository's.
pub fn around(directory: &Utf8Path) -> Option<Utf8PathBuf> {
    os::real_path(directory).ancestors().find(|it| it.join(".git").exists()).map(Utf8Path::to_owned)
}

pub fn place_of(directory: &Utf8Path) -> Utf8PathBuf {
    around(directory).unwrap_or_else(|| os::real_path(directory))
}

/// A fingerprint of the commit and of every file that differs from it. `None` outside git.
pub fn fingerprint(place: &Utf8Path) -> Option<String> {
    if !place.join(".git").exists() {
        return None;
    }
    let mut git = Command::new("git");
    // Looking must neither take git's lock from the user nor run a program that the project names.
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-C", place.as_str()]);
    git.args([
        "status",
        "--porcelain=v2",
        "--branch",
        "--no-ahead-behind",
        "--no-renames",
        "-uall",
        "-z",
    ]);
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let status = os::run(&mut git, Duration::from_secs(5)).ok()?;

    let mut summary = String::new();
    for entry in status.split('\0').filter(|entry| !entry.starts_with("# branch.ab")) {
        let fields_before_path = match entry.chars().next() {
            Some('1') => 8,
            Some('u') => 10,
            _ => 1,
        };
        // A file that was modified already looks the same to git when it is modified again.
        let path = entry.splitn(fields_before_path + 1, ' ').nth(fields_before_path);
        let _ = writeln!(
            summary,
            "{entry} {:?}",
            path.and_then(|path| store::modified(&place.join(path)))
        );
    }
    Some(digest(summary))
}
