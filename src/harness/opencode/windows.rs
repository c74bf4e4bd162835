//! Finding the window, or the server, through which a session can be reached.
//!
//! A bridge is named `PROCESS-RIGHTS-DIRECTORY`, where the last two are fingerprints. One process
//! loads the plugin once for each directory.

use camino::Utf8Path;

use super::product::Product;
use super::rights;
use crate::core::{Launch, Process, RunSettings, Session, digest};
use crate::harness::adapter::Source;
use crate::harness::launch;
use crate::os;
use crate::store::{Inbox, Store};

/// The name of this process, which is the bridge of `process` and has its variables.
pub fn name(product: &Product, process: u32, directory: &Utf8Path) -> String {
    let mut settings = RunSettings {
        launch: launch::capture(product.program),
        process: Some(Process { id: process, started: None }),
        ..RunSettings::default()
    };
    rights::note(product, &mut settings, Source::Hook);
    format!("{process}{}{}", of_rights(product, &settings.launch), of_directory(directory))
}

fn of_rights(product: &Product, launch: &Launch) -> String {
    let mut all = vec![product.folder, &launch.endpoint];
    all.extend(launch.flags.iter().chain(&launch.obstacle).map(String::as_str));
    for (name, value) in &launch.environment {
        if name != "PATH" && name != "TZ" {
            all.extend([name.as_str(), value]);
        }
    }
    format!("-{}", &digest(all.join("\n"))[..8])
}

fn of_directory(directory: &Utf8Path) -> String {
    format!("-{}", digest(os::real_path(directory).as_str()))
}

/// Reopening a session fires no event, so any window on its directory may be showing it. A turn has
/// the account and the rights of the window that runs it, so those must be the session's.
pub fn bridge(product: &Product, store: &Store, session: &Session) -> Option<Inbox> {
    // A job for a new session has no window to show in.
    session.conversation()?;
    let settings = session.settings();
    let directory = of_directory(&settings.directory);
    let find = |start: &str, end: &str| {
        let fits = |name: &str| name.starts_with(start) && name.ends_with(end);
        let mut bridges = store.inboxes("bridge-");
        bridges.find(|(name, inbox)| fits(name) && inbox.is_held()).map(|(_, inbox)| inbox)
    };
    let own = settings.process.and_then(|process| find(&format!("{}-", process.id), &directory));
    // While the process that holds it lives, another's turn would not show there.
    if own.is_some() || launch::is_held(session) {
        return own;
    }
    find("", &(of_rights(product, &settings.launch) + &directory))
}
