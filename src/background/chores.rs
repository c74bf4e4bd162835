//! The short background commands.

use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::app::{App, deliver_alert};
use crate::core::{Reach, SessionKey};
use crate::store::Partition;
use crate::{harness, os};

/// Delivers the alert that is on standard input.
pub fn notify(app: &App) -> Result<()> {
    let alert =
        serde_json::from_slice(&os::read_stdin(1 << 20)?.context("the alert is too large")?)?;
    let [_desktop, command] = deliver_alert(&alert, &app.context().settings);
    // A desktop with no notification service is common, and is `doctor`'s to report.
    command.unwrap_or(Ok(()))
}

/// Looks at every active session, and again for as long as anyone has asked for it meanwhile.
pub fn patrol(app: &App) -> Result<()> {
    let inbox = app.store.patrol();
    while inbox.has_mail() {
        let Some(_lease) = inbox.claim(Some(Duration::from_millis(50)))? else { break };
        inbox.collect()?;
        app.note_patrol()?;
        app.patrol([])?;
    }
    Ok(())
}

/// Finds in the transcript a stop that its hook could not save, for instance on a full disk. The
/// waits double, so it gives up after about nine hours.
pub fn catch_up(app: &App, key: &SessionKey) -> Result<()> {
    for doublings in 0..15 {
        std::thread::sleep(Duration::from_secs(1 << doublings));
        let is_uninstalled = !app.store.partition(Partition::Active).exists();
        if is_uninstalled || app.transact(|tx| tx.reconcile(key)).is_ok() {
            return Ok(());
        }
    }
    bail!("the stop of {key} could not be saved")
}

/// The daily tidying.
pub fn sweep(app: &App) -> Result<()> {
    app.patrol([])?;
    app.store.sweep(jiff::Timestamp::now(), |session| {
        let has_window = harness::launch::holder_lives(session.settings()) == Some(true);
        has_window
            && harness::adapter(session.key().harness).reach(&app.store, session) != Reach::Closed
    })
}
