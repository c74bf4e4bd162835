//! The commands that we start ourselves, which have no terminal to complain on.

use std::process::ExitCode;

use anyhow::{Error, Result};

use crate::app::App;
use crate::commands::sweep;
use crate::store::Store;
use crate::{bridge, notify, resumer};

/// Runs the command, unless `words` is none of these.
pub fn run(words: &[&str]) -> Option<ExitCode> {
    let work: &dyn Fn(App) -> Result<()> = match words {
        ["resume", session, upgraded @ ..] => {
            &|app| resumer::run(app, session.parse().map_err(Error::msg)?, !upgraded.is_empty())
        }
        ["bridge", harness, process] => {
            &|app| bridge::run(&app.store, harness.parse().map_err(Error::msg)?, process.parse()?)
        }
        ["notify"] => &|app| notify::deliver(&app),
        ["sweep"] => &|app| sweep::run(&app),
        // Any transaction revives lost resumers.
        ["revive", _] => &|app| app.transact(|_| Ok(())),
        _ => return None,
    };
    let store = if let ["revive", state] = words { Ok(Store::at(state)) } else { Store::locate() };
    let done = store.and_then(|store| {
        let log = store.clone();
        std::panic::set_hook(Box::new(move |panic| {
            log.log_failure(&format!("a background process {panic}"))
        }));
        let done = App::new(store.clone()).and_then(work);
        done.inspect_err(|error| store.log_failure(&format!("{}: {error:#}", words[0])))
    });
    Some(if done.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
