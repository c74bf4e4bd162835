//! Which worktree a directory belongs to, and whether that worktree has changed.

use std::fmt::Write;
use std::process::Command;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use crate::core::{RunSettings, Worktree, digest};
use crate::{os, store};

/// The git worktree around `directory`. A submodule is part of the project that has it, and a linked
/// worktree is a place apart from its repository's.
pub fn around(directory: &Utf8Path) -> Option<Utf8PathBuf> {
    let mut submodule = None;
    for folder in os::real_path(directory).ancestors() {
        let Ok(dot_git) = folder.join(".git").metadata() else { continue };
        if dot_git.is_dir() || !is_submodule(folder) {
            return Some(folder.to_owned());
        }
        submodule = Some(folder.to_owned());
    }
    submodule
}

/// The `.git` file of a submodule points into `modules`, and that of a linked worktree into `worktrees`.
fn is_submodule(folder: &Utf8Path) -> bool {
    let target =
        std::fs::read_to_string(folder.join(".git")).unwrap_or_default().replace('\\', "/");
    target.rfind("/modules/") > target.rfind("/worktrees/")
}

pub fn of(directory: &Utf8Path) -> Worktree {
    let path = around(directory).unwrap_or_else(|| os::real_path(directory));
    Worktree { id: os::directory_id(&path), path }
}

pub fn move_to(settings: &mut RunSettings, directory: &Utf8Path) {
    if settings.directory != directory {
        (settings.directory, settings.worktree) = (directory.to_owned(), of(directory));
    }
}

pub(super) fn is_git(worktree: &Utf8Path) -> bool {
    let dot_git = worktree.join(".git");
    dot_git.is_file() || dot_git.join("HEAD").exists()
}

/// Git in `worktree`. It neither takes git's lock from the user nor starts the project's file monitor.
pub(super) fn git(worktree: &Utf8Path) -> Command {
    let mut git = Command::new("git");
    git.args([
        "--no-optional-locks",
        "-c",
        "core.fsmonitor=false",
        "-c",
        "core.quotePath=false",
        "-C",
        worktree.as_str(),
    ]);
    git.env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
        .env("LC_ALL", "C");
    git
}

/// A fingerprint of the commit and of every file that differs from it. `None` outside git.
pub fn fingerprint(worktree: &Utf8Path) -> Option<String> {
    if !is_git(worktree) {
        return None;
    }
    let options =
        ["--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "-uall", "-z"];
    let status = os::run(git(worktree).arg("status").args(options), Duration::from_secs(5)).ok()?;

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
            path.and_then(|path| store::modified(&worktree.join(path)))
        );
    }
    Some(digest(summary))
}
