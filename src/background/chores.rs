//! The short background commands.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::app::{App, deliver_alert};
use crate::core::Reach;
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

/// The daily tidying.
pub fn sweep(app: &App) -> Result<()> {
    app.patrol([])?;
    app.store.sweep(jiff::Timestamp::now(), |session| {
        let has_window = harness::launch::holder_lives(session.settings()) == Some(true);
        has_window
            && harness::adapter(session.key().harness).reach(&app.store, session) != Reach::Closed
    })
}
