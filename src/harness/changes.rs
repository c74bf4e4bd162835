//! What a job did to its worktree, as a diffstat.
//!
//! The worktree is saved as a git tree before the job and again after it, so that earlier uncommitted
//! work does not count and the job's own commits do. The index and the objects that this takes are
//! kept in a folder of ours, so nothing is written to the repository.

use std::fs;
use std::time::Duration;

use anyhow::Result;
use camino::Utf8Path;

use super::worktree::{git, is_git};
use crate::{os, store};

const LIMIT: Duration = Duration::from_secs(8);

/// Saves the worktree as it is in `folder`.
pub fn note_baseline(worktree: &Utf8Path, folder: &Utf8Path) {
    let save = || {
        store::remove_folder(folder)?;
        let paths = os::run(
            git(worktree).args([
                "rev-parse",
                "--path-format=absolute",
                "--git-path",
                "objects",
                "--git-path",
                "index",
            ]),
            LIMIT,
        )?;
        let (objects, index) = paths.trim().split_once('\n').unwrap_or_default();
        os::create_private_dir(&folder.join("objects/info"))?;
        fs::write(folder.join("objects/info/alternates"), objects)?;
        // The repository's index tells git which files it need not read. A new one has none.
        if fs::copy(index, folder.join("index")).is_ok() {
            let written = fs::metadata(index)?.modified()?;
            fs::File::options().write(true).open(folder.join("index"))?.set_modified(written)?;
        }
        anyhow::Ok(fs::write(folder.join("tree"), save_tree(worktree, folder)?)?)
    };
    if is_git(worktree) && save().is_err() {
        let _ = store::remove_folder(folder);
    }
}

/// The diffstat since the baseline in `folder`, which is then removed. Its last line is the summary.
pub fn since_baseline(worktree: &Utf8Path, folder: &Utf8Path) -> Option<String> {
    let before = fs::read_to_string(folder.join("tree")).ok();
    let stat = before.and_then(|before| {
        let after = save_tree(worktree, folder).ok()?;
        run_apart(
            worktree,
            folder,
            &["diff-tree", "-r", "-M", "--stat=78", "--stat-count=40", &before, &after],
        )
        .ok()
    });
    let _ = store::remove_folder(folder);
    stat.map(|stat| if stat.trim().is_empty() { "no files changed".to_owned() } else { stat })
}

/// What differs from the last commit, new files included.
pub fn uncommitted(worktree: &Utf8Path) -> Option<String> {
    let run =
        |arguments: &[&str]| os::run(git(worktree).args(arguments), LIMIT).unwrap_or_default();
    is_git(worktree).then(|| {
        let new = run(&["ls-files", "--others", "--exclude-standard", "--directory"]);
        let new: String = new.lines().take(30).map(|path| format!(" {path} (new)\n")).collect();
        new + &run(&["diff", "--no-ext-diff", "--stat=78", "--stat-count=30", "HEAD"])
    })
}

fn save_tree(worktree: &Utf8Path, folder: &Utf8Path) -> Result<String> {
    // One file that cannot be read makes this fail, but the rest are added.
    run_apart(worktree, folder, &["add", "--all", "--ignore-errors"]).or_else(|error| {
        if error.to_string().contains("did not answer") { Err(error) } else { Ok(String::new()) }
    })?;
    Ok(run_apart(worktree, folder, &["write-tree"])?.trim().to_owned())
}

fn run_apart(worktree: &Utf8Path, folder: &Utf8Path, arguments: &[&str]) -> Result<String> {
    let mut git = git(worktree);
    git.env("GIT_INDEX_FILE", folder.join("index"))
        .env("GIT_OBJECT_DIRECTORY", folder.join("objects"));
    os::run(git.args(["-c", "core.splitIndex=false"]).args(arguments), LIMIT)
}
