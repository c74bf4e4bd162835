//! `enable-recovery` and `disable-recovery`.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::app::App;
use crate::cli::view::terminal;
use crate::harness::{self, install::Finding};
use crate::os::{self, LoginItem};
use crate::store::{self, Durability};

const ENABLE: &str = "auto-continue enable-recovery";

fn item(app: &App) -> Result<LoginItem> {
    os::login_item(&harness::site(&app.store, &app.binary).binary, app.store.root())
}

fn run(words: &[String]) -> Result<()> {
    let Some((program, arguments)) = words.split_first() else { return Ok(()) };
    os::run(Command::new(program).args(arguments), Duration::from_secs(20)).map(drop)
}

pub fn enable(app: &App) -> Result<()> {
    let item = item(app)?;
    store::replace(&item.path, item.contents.as_bytes(), Durability::Synced)?;
    run(&item.enable).inspect_err(|_| drop(store::remove(&item.path)))?;
    terminal::prose(&format!(
        "Recovery is on: waiting jobs are revived at each login, by {}",
        item.path
    ));
    Ok(())
}

pub fn disable(app: &App) -> Result<()> {
    terminal::prose(if remove(app)? { "Recovery is off." } else { "Recovery was not on." });
    Ok(())
}

pub fn remove(app: &App) -> Result<bool> {
    let item = item(app)?;
    if item.path.exists() {
        run(&item.disable)?;
    }
    store::remove(&item.path)
}

/// What to say of recovery, unless it is on and in order.
pub fn advice(app: &App) -> Option<Finding> {
    let item = item(app).ok()?;
    match std::fs::read_to_string(&item.path) {
        Ok(contents) if contents == item.contents => None,
        Ok(_) => {
            Some(Finding::problem("the login item names another binary or state directory", ENABLE))
        }
        Err(_) => Some(Finding::note(
            "recovery is off: after a reboot, jobs wait for the next session or command",
            Some(ENABLE),
        )),
    }
}
