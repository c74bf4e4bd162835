//! Finding the window, or the server, through which a session can be reached.

use camino::Utf8Path;

use crate::core::{Session, digest};
use crate::harness::launch;
use crate::os;
use crate::store::{Inbox, Store};

/// One process loads the plugin once for each directory.
pub fn name(process: u32, directory: &Utf8Path) -> String {
    format!("{process}{}", suffix(directory))
}

/// What the names of all windows on one directory end with.
fn suffix(directory: &Utf8Path) -> String {
    format!("-{}", digest(os::real_path(directory).as_str()))
}

/// Reopening a session fires no event, so any window on its directory may be showing it.
pub fn bridge(store: &Store, session: &Session) -> Option<Inbox> {
    let settings = session.settings();
    let own = settings.process.map(|process| store.bridge(&name(process.id, &settings.directory)));
    let own = own.filter(Inbox::is_held);
    // While the process that holds it lives, another's turn would not show there. A job for a new
    // session has no window to show in.
    if own.is_some() || launch::is_held(session) || session.conversation().is_none() {
        return own.filter(|_| session.conversation().is_some());
    }
    let suffix = suffix(&settings.directory);
    store
        .inboxes("bridge-")
        .find(|(name, inbox)| name.ends_with(&suffix) && inbox.is_held())
        .map(|(_, inbox)| inbox)
}
