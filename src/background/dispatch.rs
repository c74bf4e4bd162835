//! Which background command the arguments name.

use std::process::ExitCode;

use anyhow::{Error, Result};

use super::{bridge, chores, resumer, runner};
use crate::app::{App, BARE, Owner};
use crate::core::SessionKey;
use crate::store::{Patience, Store};

/// Runs the command, unless `words` is none of these.
pub fn run(words: &[&str]) -> Option<ExitCode> {
    let work: &dyn Fn(App) -> Result<()> = match words {
        ["resume", session, flags @ ..] if !session.starts_with('-') => &|app| {
            let (app, key) = serving(app, session, flags)?;
            resumer::run(app, key, flags.contains(&resumer::UPGRADED))
        },
        ["run", session, job, flags @ ..] if session.parse::<SessionKey>().is_ok() => &|app| {
            let (app, key) = serving(app, session, flags)?;
            runner::run(app, key, job.parse().map_err(Error::msg)?)
        },
        ["bridge", harness, process] => {
            &|app| bridge::run(&app.store, harness.parse().map_err(Error::msg)?, process.parse()?)
        }
        ["catch-up", session] => &|app| {
            let (app, key) = serving(app, session, &[])?;
            chores::catch_up(&app, &key)
        },
        ["notify"] => &|app| chores::notify(&app),
        ["patrol"] => &|app| chores::patrol(&app),
        ["sweep"] => &|app| chores::sweep(&app),
        ["revive", _] => &|app| app.patrol([]).map(drop),
        _ => return None,
    };
    let store = if let ["revive", state] = words { Ok(Store::at(state)) } else { Store::locate() };
    let done = store.and_then(|store| {
        let log = store.clone();
        std::panic::set_hook(Box::new(move |panic| {
            log.log_failure(&format!("a background process {panic}"))
        }));
        let done =
            App::new(store.clone()).and_then(|app| work(app.with_patience(Patience::Endless)));
        done.inspect_err(|error| store.log_failure(&format!("{}: {error:#}", words[0])))
    });
    Some(if done.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// This process has the session's own environment, unless it was started with the minimal one.
fn serving(mut app: App, session: &str, flags: &[&str]) -> Result<(App, SessionKey)> {
    let key: SessionKey = session.parse().map_err(Error::msg)?;
    if !flags.contains(&BARE) {
        app.owner = Owner::Session(key.clone());
    }
    Ok((app, key))
}
