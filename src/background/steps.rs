//! Taking the steps that the core gives a resumer. None of them holds the state lock.

use std::time::Duration;

use super::checks;
use crate::app::{App, BARE, Destination, Owner, headless_transfer};
use crate::core::{Caller, Delivery, Fallback, Input, JobId, SendRequest, Session, Step, messages};
use crate::harness::{self, Send, Undelivered, changes, worktree};
use crate::os;
use crate::store::Holder;

/// How long a run that has lost its runner has to end by itself, once it has been asked.
const GRACE: Duration = Duration::from_secs(3);

/// Returns what the core must be told of the step.
pub fn take(app: &App, step: Step, session: &Session) -> Option<Input> {
    let (key, settings) = (session.key(), session.settings());
    let adapter = harness::adapter(key.harness);
    let delivery = match step {
        Step::Survey => Delivery::Surveyed {
            worktree: worktree::fingerprint(&settings.worktree.path),
            window: adapter.sees_window(session),
        },
        Step::Send(SendRequest { job, headless: true, .. }) => {
            let mut command = app.command(&["run", &key.to_string(), job.as_str()]);
            app.spawn(command.args((app.owner == Owner::Nobody).then_some(BARE)), None);
            return None;
        }
        Step::Send(SendRequest { job, .. }) => {
            send_into_window(app, session, &job).err()?.into_delivery(job)
        }
        Step::Withdraw(job) => {
            Delivery::Withdrawn { succeeded: adapter.withdraw(&app.store, session, &job), job }
        }
        Step::Measure(job) => Delivery::Measured { diffstat: measure(app, session, &job), job },
        Step::AskUsage => {
            let report = adapter.usage()?(&settings.launch).ok()?;
            return Some(Input::Usage {
                account: session.account(),
                quota: settings.launch.quota(),
                report,
            });
        }
        Step::Transfer(job, entry) => Delivery::NotSent(job, transfer(app, session, &entry).err()?),
        Step::Wait { .. } | Step::Terminate | Step::Exit => return None,
    };
    Some(Input::Delivery(key.clone(), delivery))
}

fn send_into_window(app: &App, session: &Session, id: &JobId) -> Result<(), Undelivered> {
    let (job, text) = checks::before_any_send(&app.store, session, id)?;
    changes::note_baseline(&session.settings().worktree.path, &app.store.baseline_dir(id));
    harness::adapter(session.key().harness)
        .deliver(&app.store, &Send { session, job, text: &text, extra: &[] })
}

/// Logs the whole diffstat, and returns its summary.
fn measure(app: &App, session: &Session, id: &JobId) -> Option<String> {
    let file_id = session.queue().job(id)?.file_id();
    let stat = changes::since_baseline(
        &session.settings().worktree.path,
        &app.store.baseline_dir(file_id),
    )?;
    let stat = stat.trim_end();
    if stat.contains('\n') {
        app.store.log(file_id, &format!("changes:\n{stat}"));
    }
    stat.lines().last().map(|summary| summary.trim().to_owned())
}

fn transfer(app: &App, session: &Session, entry: &Fallback) -> Result<(), String> {
    let Fallback::Harness { harness, mode, model } = entry else {
        return Err("it names no harness".to_owned());
    };
    let caller = Caller { command_prefix: messages::SHELL, is_person: false };
    let input = headless_transfer(
        session,
        &Destination { harness: *harness, mode, model: model.as_deref() },
        true,
        caller,
    );
    let moved = input.and_then(|input| {
        app.transact(|tx| {
            // The user may have come back, or cancelled, while the brief was being written.
            let continuation = tx.session(session.key())?.queue().continuation();
            if continuation.is_some_and(|job| job.is_scheduled() && job.fallback() == Some(entry)) {
                tx.apply(input)?;
            }
            Ok(())
        })
    });
    moved.map_err(|error| format!("{error:#}"))
}

/// Ends the session's headless run. It was first asked to end `since` ago.
pub fn terminate(app: &App, session: &Session, since: Duration) {
    let Some(run) = session.queue().run() else { return };
    let runner = app.store.runner(&run.job);
    match (runner.holder(), run.process) {
        (Holder::Nobody, Some(process)) => os::kill_tree(process, since > GRACE),
        (Holder::Alive(_), _) if !runner.has_mail() => drop(runner.send(&"end it".into())),
        _ => {}
    }
}
