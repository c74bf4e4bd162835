//! Which chats Cursor's CLI can resume, and how.

use camino::Utf8PathBuf;

use super::transcript;
use crate::core::{Reach, Session};
use crate::harness::launch;
use crate::harness::send::{Headless, Send, Undelivered};
use crate::store;

const EDITORS: &str = "it seems to be a chat in Cursor's editor, since the CLI has no record of it and so cannot resume it";

/// The editor's chats fire the same hooks, but only the CLI's have a database among its own files.
fn is_the_clis(session: &Session) -> bool {
    let launch = &session.settings().launch;
    let under_xdg =
        launch.environment.get("XDG_CONFIG_HOME").map(|it| Utf8PathBuf::from(it).join("cursor"));
    let mut projects = [launch.config_dir.clone()]
        .into_iter()
        .chain(under_xdg)
        .flat_map(|it| store::entries(&it.join("chats")));
    projects.any(|project| project.join(session.key().id()).join("store.db").exists())
}

pub fn reach(session: &Session) -> Reach {
    if !session.is_open() || launch::holder_lives(session.settings()) == Some(false) {
        Reach::Closed
    } else if is_the_clis(session) {
        Reach::Sealed
    } else {
        Reach::Blocked(format!("there is no way into an open session, and {EDITORS}"))
    }
}

/// An unknown id would silently start a new chat, and another directory would fork this one.
pub fn resume(send: &Send) -> Result<Headless, Undelivered> {
    let (session, profile) = (send.session, send.profile());
    if !is_the_clis(session) {
        return Err(Undelivered::NotSent(EDITORS.to_owned()));
    }
    let (path, settings) = (transcript::path(session), session.settings());
    if !path.is_file() {
        return Err(Undelivered::Rejected(format!(
            "unknown session: Cursor has no transcript at {path}"
        )));
    }
    let model =
        profile.model.as_deref().filter(|model| !matches!(*model, "default" | "unknown" | ""));
    let flag_names_mode =
        settings.launch.flags.iter().any(|it| it == "--plan" || it.starts_with("--mode"));
    let mode = profile
        .permission_mode
        .as_deref()
        .filter(|mode| matches!(*mode, "plan" | "ask") && !flag_names_mode);
    let (id, directory) = (session.key().id(), settings.directory.as_str());
    let fixed = ["--print", "--resume", id, "--workspace", directory, "--output-format", "text"];
    Ok(Headless::run(send.arguments(&fixed, &[("--model", model), ("--mode", mode)])))
}
