//! Checking our own files and settings, and what the machine lets us do.

use anyhow::Result;

use crate::app::{self, App};
use crate::cli::commands::recovery;
use crate::cli::shell;
use crate::core::messages::{Alert, AlertKind};
use crate::core::{Context, Harness, Settings, hours, text};
use crate::harness::install::{Finding, Site};
use crate::os;
use crate::store::{self, Durability, Partition};

const EDIT_SETTINGS: &str = "auto-continue config edit";

pub fn check(app: &App, site: &Site, cx: &Context) -> Vec<Finding> {
    let mut findings: Vec<_> =
        plugin_files(site).into_iter().chain([settings(cx)]).chain(state(app)).collect();
    findings.push(recovery::advice(app).unwrap_or_else(|| Finding::ok("recovery is on")));
    findings.extend([notifier(cx), staying_awake(cx), failures(app, cx)]);
    findings.extend(os::platform_notes().into_iter().map(|note| Finding::note(note, None)));
    findings
}

fn plugin_files(site: &Site) -> Option<Finding> {
    let is_stale = site.root.exists() && !site.is_current(&site.root);
    is_stale.then(|| {
        Finding::problem(
            "the plugin files are from another version or another binary",
            "auto-continue install",
        )
    })
}

fn settings(cx: &Context) -> Finding {
    match (&cx.broken, shell::check_variables()) {
        (Some(problem), _) => Finding::problem(
            format!("jobs are held until this is mended: {problem}"),
            EDIT_SETTINGS,
        ),
        (None, Err(error)) => {
            let is_wrong =
                |it: &(String, String)| Settings::default().apply(&[it.clone()].into()).is_err();
            let names: Vec<_> = os::variables_where(Settings::is_variable)
                .filter(is_wrong)
                .map(|(name, _)| name)
                .collect();
            Finding::problem(error.to_string(), format!("unset {}", names.join(" ")))
        }
        (None, Ok(())) => Finding::ok("the settings are in order"),
    }
}

fn state(app: &App) -> Vec<Finding> {
    let root = app.store.root();
    let problem = |message| {
        Finding::problem(message, format!("ls -ld {0} && df -h {0}", os::quote(root.as_str())))
    };
    let mut findings = match inspect(app) {
        Ok((pending, unreadable)) if unreadable.is_empty() => {
            vec![Finding::ok(format!("the state is in {root}; jobs pending: {pending}"))]
        }
        Ok((_, unreadable)) => unreadable.into_iter().map(problem).collect(),
        Err(error) => vec![problem(format!("{error:#}"))],
    };
    let damaged = app.store.damaged_dir();
    if store::entries(&damaged).next().is_some() {
        let message = format!(
            "damaged state was set aside in {damaged}, and its jobs will not run; their prompts are in {root}/prompts"
        );
        findings.push(Finding::problem(message, format!("rm -r {}", os::quote(damaged.as_str()))));
    }
    findings
}

/// Tries a write, and reads every session. Returns how many jobs are pending, and what is unreadable.
fn inspect(app: &App) -> Result<(usize, Vec<String>)> {
    let probe = app.store.run_dir().join("probe");
    app.transact(|_| {
        store::replace(&probe, b"probe", Durability::Synced).and_then(|()| store::remove(&probe))
    })?;
    let mut overview = app.patrol([])?;
    // Loading a damaged file sets it aside.
    for key in app.store.keys(Partition::Idle).filter(|key| app.store.peek(key).is_err()) {
        let loaded = app.transact(|tx| tx.load(&key).map(drop));
        overview.unreadable.extend(loaded.err().map(|error| format!("{error:#}")));
    }
    Ok((overview.world.pending_jobs(), overview.unreadable))
}

fn notifier(cx: &Context) -> Finding {
    match (&cx.settings.notify_command, cx.settings.notify, which::which(os::NOTIFIER).is_ok()) {
        (Some(_), ..) => Finding::ok("notifications go to notify_command"),
        (None, false, _) => Finding::ok("notifications are off"),
        (None, true, true) => Finding::ok(format!("notifications go to {}", os::NOTIFIER)),
        (None, true, false) => Finding::note(
            format!("no notifications: install {}, or set notify_command", os::NOTIFIER),
            None,
        ),
    }
}

pub fn test_notification(cx: &Context) -> Vec<Finding> {
    let alert = Alert {
        event: AlertKind::Test,
        title: "auto-continue".to_owned(),
        message: "This is a test notification.".to_owned(),
        harness: Harness::ALL[0],
        session: "test".to_owned(),
        job: None,
    };
    let results =
        app::deliver_alert(&alert, &cx.settings).into_iter().zip([os::NOTIFIER, "notify_command"]);
    let finding = |(result, route): (Option<Result<()>>, &str)| {
        Some(match result? {
            Ok(()) => Finding::ok(format!("sent a test notification through {route}")),
            Err(error) => Finding::problem(
                format!("the test notification was not sent: {error:#}"),
                EDIT_SETTINGS,
            ),
        })
    };
    let findings: Vec<_> = results.filter_map(finding).collect();
    match findings.is_empty() {
        true => vec![Finding::problem(
            "there is no way to send a test notification: set notify or notify_command",
            EDIT_SETTINGS,
        )],
        false => findings,
    }
}

fn staying_awake(cx: &Context) -> Finding {
    match cx.settings.keep_awake.then(os::can_stay_awake) {
        None => Finding::ok("keep_awake is off, so the machine may sleep while a job waits"),
        Some(Ok(inhibitor)) => {
            Finding::ok(format!("{inhibitor} keeps the machine awake while a job waits"))
        }
        Some(Err(why)) => Finding::note(
            format!("the machine cannot be kept awake, so a job may go late: {why}"),
            None,
        ),
    }
}

fn failures(app: &App, cx: &Context) -> Finding {
    let mut recent = app.store.failures();
    recent.retain(|(at, _)| cx.now.duration_since(*at) < hours(24));
    let Some((at, what)) = recent.last() else {
        return Finding::ok("nothing has failed in the last 24 h");
    };
    let message = format!(
        "failures in the last 24 h: {}. The last, at {}: {what}",
        recent.len(),
        text::time(*at, cx)
    );
    Finding::problem(
        message,
        format!("cat {0} && rm {0}", os::quote(app.store.failures_path().as_str())),
    )
}
