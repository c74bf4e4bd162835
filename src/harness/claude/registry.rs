//! Claude Code's list of its own processes, `sessions/<pid>.json`, which `claude agents` reads too.

use camino::Utf8Path;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::core::{Activity, Reach, Session};
use crate::harness::{json, launch};
use crate::{os, store};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    pid: u32,
    session_id: String,
    kind: Option<String>,
    status: Option<String>,
    waiting_for: Option<String>,
    /// In milliseconds since the epoch.
    started_at: Option<i64>,
}

fn entry(config_dir: &Utf8Path, process: u32) -> Option<Entry> {
    json::read(&config_dir.join(format!("sessions/{process}.json")))
}

/// Whether the process is a background session, as opposed to a window or a script's run.
pub fn is_background(config_dir: &Utf8Path, process: u32) -> bool {
    entry(config_dir, process)
        .is_some_and(|it| matches!(it.kind.as_deref(), Some("bg" | "background")))
}

/// How long the session's process has been running, if the list says.
pub fn age(session: &Session) -> Option<SignedDuration> {
    let settings = session.settings();
    let started = entry(&settings.launch.config_dir, settings.process?.id)?.started_at?;
    Some(Timestamp::now().duration_since(Timestamp::from_millisecond(started).ok()?).abs())
}

pub fn reach(session: &Session) -> Reach {
    let (settings, id) = (session.settings(), session.key().id());
    let config_dir = &settings.launch.config_dir;
    let lives = launch::holder_lives(settings);
    let own =
        settings.process.filter(|_| lives == Some(true)).and_then(|it| entry(config_dir, it.id));
    let others = || {
        let paths = store::entries(&config_dir.join("sessions"))
            .filter(|path| path.extension() == Some("json"));
        let is_other = |it: &Entry| settings.process.is_none_or(|own| own.id != it.pid);
        paths
            .filter_map(|path| json::read(&path))
            .find(|it: &Entry| it.session_id == id && is_other(it) && os::is_running(it.pid))
    };
    // The list is internal, so its silence about a process that runs proves nothing.
    let is_unlisted = own.is_none() && session.is_open() && lives != Some(false);
    let Some(holder) = own.filter(|it| it.session_id == id).or_else(others) else {
        return if is_unlisted { Reach::Inside(Activity::Unknown) } else { Reach::Closed };
    };
    if holder.waiting_for.as_deref() == Some("dialog open") {
        Reach::Blocked("a dialog is open in its window; it goes when that is closed".to_owned())
    } else if settings.process.is_none_or(|own| own.id != holder.pid) && holder.kind.is_some() {
        Reach::Blocked(
            "its window was opened without the plugin; it goes when that closes".to_owned(),
        )
    } else {
        Reach::Inside(match holder.status.as_deref() {
            // A background shell, such as a server, may run for ever.
            Some("idle" | "shell") => Activity::Idle,
            Some("busy" | "waiting") => Activity::Busy,
            _ => Activity::Unknown,
        })
    }
}
