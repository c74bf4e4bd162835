//! Notifications. A process of their own delivers them, so a notifier that hangs delays nothing.

use std::io::Write;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::process::App;
use crate::core::messages::{Alert, AlertKind, SHELL};
use crate::core::{SessionKey, Settings};
use crate::os;

const NOTIFY_LIMIT: Duration = Duration::from_secs(30);

fn has_desktop(settings: &Settings) -> bool {
    settings.notify && which::which(os::NOTIFIER).is_ok()
}

pub fn raise(app: &App, alert: &Alert, settings: &Settings) {
    if settings.notify_command.is_some() || has_desktop(settings) {
        app.spawn(&mut app.command(&["notify"]), serde_json::to_string(alert).ok().as_deref());
    }
}

impl App {
    /// Logs a fault of our own that keeps a session's jobs from going, and tells the user.
    pub fn report_fault(&self, key: &SessionKey, message: String) {
        self.store.log_failure(&message);
        let alert = Alert {
            event: AlertKind::Failed,
            title: SHELL.to_owned(),
            message,
            harness: key.harness,
            session: key.id().to_owned(),
            job: None,
        };
        raise(self, &alert, &self.context().settings);
    }
}

/// Returns how the desktop's notifier and `notify_command` fared, where each is in use.
pub fn deliver_alert(alert: &Alert, settings: &Settings) -> [Option<Result<()>>; 2] {
    thread::scope(|scope| {
        let show =
            || os::run(&mut os::notifier(&alert.title, &alert.message), NOTIFY_LIMIT).map(drop);
        let desktop = has_desktop(settings).then(|| scope.spawn(show));
        let command = settings.notify_command.as_deref().map(|script| run(script, alert));
        [desktop.and_then(|thread| thread.join().ok()), command]
    })
}

fn run(script: &str, alert: &Alert) -> Result<()> {
    let json = serde_json::to_string(alert)?;
    let child = os::spawn_detached(os::shell(script, &[]).stdin(Stdio::piped()));
    let mut child = child.context("could not run notify_command")?;
    let _deadline = os::Deadline::new(&child, NOTIFY_LIMIT);
    let _ = child.stdin.take().map(|mut stdin| writeln!(stdin, "{json}"));
    let status = child.wait()?;
    ensure!(status.success(), "notify_command failed ({status})");
    Ok(())
}
