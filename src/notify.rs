//! Notifications. A process of their own delivers them, so a notifier that hangs delays nothing.

use std::io::Write;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::app::App;
use crate::core::Settings;
use crate::core::messages::Alert;
use crate::os;

const LIMIT: Duration = Duration::from_secs(30);

fn has_desktop(settings: &Settings) -> bool {
    settings.notify && which::which(os::NOTIFIER).is_ok()
}

pub fn raise(app: &App, alert: &Alert, settings: &Settings) {
    if settings.notify_command.is_some() || has_desktop(settings) {
        app.spawn(&["notify"], serde_json::to_string(alert).ok().as_deref());
    }
}

/// Delivers the alert on standard input.
pub fn deliver(app: &App) -> Result<()> {
    let json = std::io::read_to_string(std::io::stdin())?;
    let alert: Alert = serde_json::from_str(&json)?;
    let settings = app.context().settings;
    thread::scope(|scope| {
        if has_desktop(&settings) {
            // Over SSH there is no desktop to notify, and that is no fault.
            scope.spawn(|| os::run(&mut os::notifier(&alert.title, &alert.message), LIMIT));
        }
        settings.notify_command.as_deref().map_or(Ok(()), |script| run(script, &json))
    })
}

fn run(script: &str, json: &str) -> Result<()> {
    let child = os::spawn_detached(os::shell(script, &[]).stdin(Stdio::piped()));
    let mut child = child.context("could not run notify_command")?;
    let _deadline = os::Deadline::new(&child, LIMIT);
    let _ = child.stdin.take().map(|mut stdin| writeln!(stdin, "{json}"));
    let status = child.wait()?;
    ensure!(status.success(), "notify_command failed ({status})");
    Ok(())
}
