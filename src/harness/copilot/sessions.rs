//! The folder that Copilot keeps for each session, and whether a process holds that session.

use camino::Utf8PathBuf;

use super::rights::PROGRAM;
use crate::core::{Reach, RunSettings, Session};
use crate::harness::{launch, mail};
use crate::os;
use crate::store::{Inbox, Store};

pub const TRANSCRIPT: &str = "events.jsonl";

fn folder(settings: &RunSettings, id: &str) -> Utf8PathBuf {
    settings.launch.config_dir.join("session-state").join(id)
}

pub fn transcript(settings: &RunSettings, id: &str) -> Option<Utf8PathBuf> {
    Some(folder(settings, id).join(TRANSCRIPT)).filter(|path| path.is_file())
}

pub fn bridge(store: &Store, session: &Session) -> Option<Inbox> {
    let process = session.settings().process.filter(|_| session.conversation().is_some())?;
    let is_its_own = launch::holder_lives(session.settings()) == Some(true);
    Some(store.bridge(&process.id.to_string())).filter(|inbox| is_its_own && inbox.is_held())
}

/// Whether a Copilot process has the session open, with our extension or without it. One that was
/// killed leaves its `inuse.PID.lock` behind, and another program may have that id by now.
fn is_in_use(session: &Session) -> bool {
    let is_copilot = |process| {
        let names_it = |word: &String| word.contains(PROGRAM.name);
        os::is_running(process)
            && os::arguments_of(process).is_none_or(|words| words.iter().take(4).any(names_it))
    };
    let holder = |name: &str| name.strip_prefix("inuse.")?.strip_suffix(".lock")?.parse().ok();
    let files = folder(session.settings(), session.key().id()).read_dir_utf8();
    files.into_iter().flatten().flatten().filter_map(|it| holder(it.file_name())).any(is_copilot)
}

/// Nothing in Copilot refuses a headless run on an open session, whose window would never see it.
pub fn reach(store: &Store, session: &Session) -> Reach {
    mail::reach(session, bridge(store, session), &|| launch::is_held(session) || is_in_use(session))
}
