//! `doctor`.

use std::process::ExitCode;
use std::thread;

use anyhow::Result;
use jiff::SignedDuration;

use crate::app::App;
use crate::core::{Context, Harness, messages};
use crate::harness::Environment;
use crate::install::{self, Finding, Site};
use crate::store::{self, Durability, Shelf};
use crate::view::{
    self,
    findings::{Checkup, Section},
};
use crate::{harness, os};

#[derive(clap::Args)]
pub struct Doctor {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn run(self, app: &App) -> Result<ExitCode> {
        let (site, cx) = (&Site::of(app), &app.context());
        let mut sections: Vec<_> = thread::scope(|scope| {
            let checks = Harness::ALL.map(|it| {
                scope.spawn(move || Section::new(it.label(), check_harness(app, site, it, cx)))
            });
            checks.into_iter().filter_map(|check| check.join().ok()).collect()
        });
        let recovery =
            super::recovery::advice(app).unwrap_or_else(|| Finding::ok("recovery is on"));
        let ours = [
            plugin_files(site),
            vec![settings(app, cx)],
            state(app),
            vec![recovery, notifier(cx), failures(app, cx)],
        ];
        sections.push(Section::new(&format!("auto-continue {}", install::VERSION), ours.concat()));

        let code = view::findings::exit_code(&sections);
        view::print(&if self.json {
            view::json(&Checkup::of(sections))?
        } else {
            view::findings::render(&sections)
        })?;
        Ok(code)
    }
}

fn check_harness(app: &App, site: &Site, harness: Harness, cx: &Context) -> Vec<Finding> {
    let adapter = harness::adapter(harness);
    let program = adapter.environment().program;
    if install::find(harness).is_none() {
        return vec![Finding::note(format!("{program} is not on PATH"), None)];
    }
    let mut findings = vec![match install::run(harness, &["--version"]) {
        Ok(printed) => version(&printed, adapter.least_version(), adapter.environment()),
        Err(error) => Finding::problem(format!("{error:#}"), format!("{program} --version")),
    }];
    findings.extend(
        adapter
            .check(site)
            .unwrap_or_else(|error| vec![Finding::reinstall(format!("{error:#}"), harness)]),
    );
    findings.push(match store::modified(&app.store.heard_path(harness)) {
        Some(at) => Finding::ok(format!(
            "its hooks last reported a new session at {}",
            messages::time(at, cx)
        )),
        None => Finding::note(
            "no hook has been heard from yet: send a message in a new session",
            Some(program),
        ),
    });
    findings
}

fn version(printed: &str, least: Option<[u32; 3]>, environment: &Environment) -> Finding {
    let word = printed
        .split_whitespace()
        .find(|word| word.starts_with(|c: char| c.is_ascii_digit()))
        .unwrap_or("unknown");
    let numbers: Vec<u32> = word.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    match least.filter(|least| numbers.as_slice() < least.as_slice()) {
        Some([a, b, c]) => Finding::problem(
            format!("version {word}, and we need {a}.{b}.{c} or later"),
            format!("{} {}", environment.program, environment.upgrade),
        ),
        None => Finding::ok(format!("version {word}")),
    }
}

fn plugin_files(site: &Site) -> Vec<Finding> {
    let stale = site.root.exists() && !site.is_current(&site.root);
    let problem = || {
        Finding::problem(
            "the plugin files are from another version or another binary",
            "auto-continue install",
        )
    };
    stale.then(problem).into_iter().collect()
}

fn settings(app: &App, cx: &Context) -> Finding {
    match (&cx.broken, super::check_variables()) {
        (Some(problem), _) => {
            let edit = format!("$EDITOR {}", os::quote(app.store.config_path().as_str()));
            Finding::problem(format!("jobs are held until this is mended: {problem}"), edit)
        }
        (None, Err(error)) => {
            Finding::problem(error.to_string(), "unset AC_PAD_SEC AC_RETRIES AC_BLIND_SEC")
        }
        (None, Ok(())) => Finding::ok("the settings are in order"),
    }
}

fn state(app: &App) -> Vec<Finding> {
    let root = app.store.root();
    let inspected = app.transact(|tx| {
        let probe = app.store.run_dir().join("probe");
        store::replace(&probe, b"probe", Durability::Synced)
            .and_then(|()| store::remove(&probe))?;
        for key in app.store.keys(Shelf::Active).chain(app.store.keys(Shelf::Idle)) {
            tx.load(&key)?;
        }
        Ok(tx.world.jobs().filter(|(_, job)| !job.is_finished()).count())
    });
    let mut findings = vec![match inspected {
        Ok(pending) => Finding::ok(format!("the state is in {root}; jobs pending: {pending}")),
        Err(error) => Finding::problem(
            format!("{error:#}"),
            format!("ls -ld {0} && df -h {0}", os::quote(root.as_str())),
        ),
    }];
    let damaged = app.store.damaged_dir();
    if store::entries(&damaged).next().is_some() {
        let message = format!(
            "damaged state was set aside in {damaged}, and its jobs will not run; their prompts are in {root}/prompts"
        );
        findings.push(Finding::problem(message, format!("rm -r {}", os::quote(damaged.as_str()))));
    }
    findings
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

fn failures(app: &App, cx: &Context) -> Finding {
    let mut recent = app.store.failures();
    recent.retain(|(at, _)| cx.now.duration_since(*at) < SignedDuration::from_hours(24));
    let Some((at, what)) = recent.last() else {
        return Finding::ok("nothing has failed in the last 24 h");
    };
    let message = format!(
        "failures in the last 24 h: {}. The last, at {}: {what}",
        recent.len(),
        messages::time(*at, cx)
    );
    Finding::problem(
        message,
        format!("cat {0} && rm {0}", os::quote(app.store.failures_path().as_str())),
    )
}
