//! What harnesses call: one JSON event on standard input, one answer on standard output.
//!
//! Whatever goes wrong, a hook exits 0. Any other code would tell the harness to do something.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow};

use crate::app::{App, Transaction};
use crate::core::{Armed, Event, Harness, Session, SessionKey, messages};
use crate::harness::{self, Adapter, Answer, Heard, Outcome, What};
use crate::store::{self, Durability, Store};
use crate::{os, setup};

const MAX_EVENT_BYTES: usize = 32 << 20;

/// How long to wait for the state lock. Harnesses give their last hook about three seconds.
const PATIENCE: Duration = Duration::from_millis(2500);

pub fn run(harness: Option<&str>) -> ExitCode {
    on_panic(|_| Answer::Nothing);
    let answer = answer(harness).unwrap_or_else(|error| {
        log(&error.context(format!("hook {}", harness.unwrap_or_default())));
        Answer::Nothing
    });
    ExitCode::from(give(answer))
}

/// Prints the answer, and returns its exit code.
fn give(answer: Answer) -> u8 {
    match answer {
        Answer::Nothing => {}
        Answer::Json(json) => drop(std::io::stdout().write_all(format!("{json}\n").as_bytes())),
        Answer::Rewake(prompt) => {
            let _ = std::io::stderr().write_all(prompt.as_bytes());
            return 2;
        }
    }
    0
}

/// Makes a bug of ours end like any other failure.
fn on_panic(answer: impl Fn(&Error) -> Answer + Send + Sync + 'static) {
    std::panic::set_hook(Box::new(move |panic| {
        let error = anyhow!("a hook {panic}");
        log(&error);
        give(answer(&error));
        std::process::exit(0);
    }));
}

fn log(error: &Error) {
    if let Ok(store) = Store::locate() {
        store.log_failure(&format!("{error:#}"));
    }
}

fn answer(harness: Option<&str>) -> Result<Answer> {
    let harness: Harness = harness.unwrap_or_default().parse().map_err(Error::msg)?;
    let adapter = harness::adapter(harness);
    let input = os::read_stdin(MAX_EVENT_BYTES)?.context("the event is larger than 32 MiB")?;
    let Some(heard) = adapter.parse(&input).context("could not read the event")? else {
        return Ok(Answer::Nothing);
    };
    if let What::Answered(json) = heard.what {
        return Ok(Answer::Json(json));
    }
    let heard: &Heard = Box::leak(Box::new(heard));
    let failed =
        move |error: &Error| harness::adapter(harness).answer(heard, failure(&heard.what, error));
    on_panic(failed);
    Ok(match apply(harness, heard) {
        Ok(outcome) => adapter.answer(heard, outcome),
        Err(error) => {
            let answer = failed(&error);
            log(&error.context(format!("hook {harness}")));
            answer
        }
    })
}

/// A command of ours must not reach the model, and a session must not seem protected if it is not.
fn failure(what: &What, error: &Error) -> Outcome {
    let cause = messages::plain(&format!("{error:#}"));
    match what {
        What::Command { .. } => {
            let reply = format!("auto-continue failed, and nothing was changed or queued: {cause}");
            Outcome { reply: Some(reply), ..Outcome::default() }
        }
        _ => {
            let notice = format!("auto-continue is not protecting this session: {cause}");
            Outcome { notice: Some(notice), ..Outcome::default() }
        }
    }
}

fn apply(harness: Harness, heard: &Heard) -> Result<Outcome> {
    let key = SessionKey::new(harness, &heard.session).map_err(Error::msg)?;
    // Our own headless run is judged by its resumer, and neither opens nor closes the session. Only
    // a wait inside the harness is news, since its output does not show that.
    let own_run = os::variable(harness::OWN_RUN).and_then(|key| key.parse::<SessionKey>().ok());
    let app = App { patience: PATIENCE, ..App::new(Store::locate()?)? };
    if own_run.is_some_and(|run| run == key || run.is_warmup()) {
        if let What::Event(event @ Event::Retrying(_)) = &heard.what {
            app.transact(|tx| Ok(tx.world.observe(&key, event.clone(), &tx.cx)))?;
        }
        return Ok(Outcome::default());
    }
    let (outcome, sweep) = app.transact(|tx| {
        let is_new = tx.load(&key)?.is_none();
        if is_new {
            tx.world.sessions.insert(
                key.clone(),
                Session { closed: None, ..Session::new(key.clone(), tx.cx.now) },
            );
            store::replace(&app.store.heard_path(harness), b"", Durability::Atomic)?;
        }
        let outcome = decide(tx, &key, heard, harness::adapter(harness))?;
        Ok((outcome, is_new && app.store.take_sweep_turn(tx.cx.now)))
    })?;
    if sweep {
        app.spawn(&["sweep"], None);
    }
    Ok(outcome)
}

fn decide(
    tx: &mut Transaction,
    key: &SessionKey,
    heard: &Heard,
    adapter: &dyn Adapter,
) -> Result<Outcome> {
    // A run of ours that outlived its resumer may have ended long before this event.
    if tx.world.sessions.get(key).is_some_and(|session| session.run.is_some()) {
        tx.look(key)?;
    }
    let session = tx.world.sessions.get_mut(key).context("the session is not loaded")?;
    let is_its_holder = setup::update(session, heard);
    if !is_its_holder && matches!(heard.what, What::Event(Event::Opened { .. } | Event::Closed(_)))
    {
        return Ok(Outcome::default());
    }
    let may_have_missed = match &heard.what {
        What::Command { .. } => true,
        What::Event(event) => session.needs_record_before(event),
        _ => false,
    };
    tx.world.arm_by_default(key, armed_by_variable(key.harness, heard), &tx.cx);
    if may_have_missed {
        read_transcript(tx, key, adapter);
    }

    let mut outcome = Outcome::default();
    match &heard.what {
        What::Command { arguments, turn, ends_own_wait } => {
            outcome.mid_turn = tx.world.sessions[key].is_mid_turn(turn);
            let reply = tx.world.obey_typed(key, arguments, turn.clone(), *ends_own_wait, &tx.cx);
            outcome.reply = Some(tx.keep(reply)?);
        }
        What::Event(event) => {
            let response = tx.world.observe(key, event.clone(), &tx.cx);
            (outcome.block, outcome.notice) = (response.block, response.notice);
            if matches!(event, Event::Failing { .. }) {
                read_transcript(tx, key, adapter);
            }
        }
        What::Question | What::Answered(_) => {}
    }
    if !heard.usage.is_empty() {
        tx.world.observe(key, Event::Usage(heard.usage.clone()), &tx.cx);
    }
    if matches!(heard.what, What::Question | What::Event(Event::Failing { .. })) {
        outcome.footer = messages::footer(&tx.world, &tx.world.sessions[key], &tx.cx);
    }
    outcome.session = tx.world.sessions.get(key).cloned();
    Ok(outcome)
}

fn read_transcript(tx: &mut Transaction, key: &SessionKey, adapter: &dyn Adapter) {
    if let Some(record) = tx.world.sessions.get(key).and_then(|session| adapter.record(session)) {
        tx.world.read_record(key, &record, &tx.cx);
    }
}

/// What `AC_ARM` asks for. Where a shared process runs the hooks of sessions that have a person at
/// them, its variables are those of whichever terminal started it, and say nothing of this one.
fn armed_by_variable(harness: Harness, heard: &Heard) -> Option<Armed> {
    if harness::adapter(harness).environment().is_shared && heard.seen.attended != Some(false) {
        return None;
    }
    match os::variable("AC_ARM")?.trim().to_lowercase().as_str() {
        "detached" => Some(Armed { detached: true, ..Armed::default() }),
        "on" => Some(Armed::default()),
        _ => None,
    }
}
