//! Whether a Codex process holds a session, and what it is doing with it.

use camino::{Utf8Path, Utf8PathBuf};

use super::line::Line;
use super::rights::PROGRAM;
use super::rollout;
use crate::core::{Activity, Host, Launch, Reach, Session, seconds};
use crate::{os, store};

fn has_daemon(session: &Session) -> bool {
    session.settings().launch.config_dir.join("app-server-control/app-server-control.sock").exists()
}

/// Whichever process owns a session holds a lock on this file.
fn lock(launch: &Launch, id: &str) -> Utf8PathBuf {
    launch.config_dir.join(format!("thread-writer-locks/{id}.lock"))
}

pub fn reach(session: &Session) -> Reach {
    let launch = &session.settings().launch;
    let lock = lock(launch, session.key().id());
    let has_locks = lock.parent().is_some_and(Utf8Path::is_dir);
    if !(if has_locks { store::is_locked(&lock) } else { session.is_open() }) {
        return Reach::Closed;
    }
    let Some(path) = rollout::of(session) else { return Reach::Inside(Activity::Unknown) };
    let has_busy_agent = || rollout::subagents(&path).iter().any(|id| is_agent_at_work(launch, id));
    match rollout::last_boundary(&path) {
        // Only the daemon can be told to start a queue that Esc has paused.
        Some(line) if line.kind() == "turn_aborted" && !has_daemon(session) => Reach::Blocked(
            "without its daemon, Codex takes nothing after Esc; it goes once you type anything there"
                .to_owned(),
        ),
        Some(line) if begins_live_turn(&line, &lock) || has_busy_agent() => Reach::Inside(Activity::Busy),
        Some(_) => Reach::Inside(Activity::Idle),
        None => Reach::Inside(Activity::Unknown),
    }
}

/// A crash leaves its turn open for good. The next owner writes the lock file afresh.
fn begins_live_turn(boundary: &Line, lock: &Utf8Path) -> bool {
    boundary.is_start()
        && store::modified(lock).is_none_or(|at| at < boundary.timestamp + seconds(1))
}

/// A subagent is a session of its own, and may outlast the turn that started it.
fn is_agent_at_work(launch: &Launch, id: &str) -> bool {
    let lock = lock(launch, id);
    let boundary = || rollout::last_boundary(&rollout::find(launch, id)?);
    store::is_locked(&lock) && boundary().is_some_and(|line| begins_live_turn(&line, &lock))
}

/// The daemon holds a session for a minute after its window has gone, and does not say so.
pub fn sees_window(session: &Session) -> bool {
    let settings = session.settings();
    settings.host == Host::App
        || !has_daemon(session)
        || os::runs_in_a_terminal(PROGRAM.name, &settings.worktree.path)
}
