//! Giving a hook's event to the core, together with what can be seen of its session.

use std::time::{Duration, Instant};

use anyhow::{Error, Result};

use super::{commands, rounds};
use crate::app::{App, Owner};
use crate::core::{
    Armed, Ending, Event, Harness, Input, Presence, Progress, Session, SessionKey, messages,
};
use crate::harness::{self, HookAction, HookInput, HookOutcome};
use crate::os;
use crate::store::{self, Newer, Patience, Store};
use crate::transaction::{Transaction, settings, snapshot};

/// How long to wait for the state lock. Harnesses give their last hook about three seconds.
const PATIENCE: Duration = Duration::from_millis(2500);

/// The same for a command or a stop, whose loss could cost the night. Their hooks have ten seconds.
const LONG_PATIENCE: Duration = Duration::from_secs(8);

pub fn handle(harness: Harness, input: &HookInput) -> Result<HookOutcome> {
    let key = SessionKey::new(harness, &input.session).map_err(Error::msg)?;
    let (began, patience) = (Instant::now(), patience_for(&input.action));
    let mut app = App::new(Store::locate()?)?.with_patience(Patience::Upto(patience));
    // Our own headless run is judged by its runner, and neither opens nor closes the session. Only
    // what its output does not show is news: a wait inside the harness, the work around that, and
    // a subagent that meets a limit.
    if is_own_run(&key) {
        if let HookAction::Event(
            event @ (Event::NativeRetry(_) | Event::Progress(_) | Event::AgentStalled(_)),
        ) = &input.action
        {
            app.transact(|tx| tx.apply(Input::Event(key.clone(), event.clone())))?;
        }
        return Ok(HookOutcome::default());
    }
    app.owner = Owner::Session(key.clone());
    let opens = matches!(input.action, HookAction::Event(Event::Opened { .. }));
    let needs_patrol = rounds::prepare(&app, &key, opens);

    let observed = app.transact(|tx| {
        let is_new = tx.load(&key)?.is_none();
        Ok((observe(tx, &key, input)?, is_new))
    });
    let (mut outcome, is_new) = observed.inspect_err(|error| {
        if is_a_stop(&input.action) && !error.is::<Newer>() && app.store.has(&key) {
            app.spawn(&mut app.command(&["catch-up", &key.to_string()]), None);
        }
    })?;
    match (
        &input.action,
        outcome.session.take_if(|_| matches!(input.action, HookAction::Command { .. })),
    ) {
        (HookAction::Command { arguments, turn, ends_native_wait }, Some(session)) => {
            let left = patience.saturating_sub(began.elapsed());
            app.patience = Patience::Upto(left.max(Duration::from_secs(1)));
            outcome.mid_turn = session.is_mid_turn(turn);
            outcome.reply =
                Some(commands::obey(&app, &session, arguments, turn, *ends_native_wait)?);
        }
        (HookAction::Event(Event::Prompt(prompt)), _) => {
            outcome.context = app.brief_for(&prompt.text)
        }
        _ => {}
    }
    if is_new {
        let _ = store::touch(&app.store.heard_path(harness));
        rounds::sweep_if_due(&app);
    }
    if needs_patrol {
        app.start_patrol();
    }
    Ok(outcome)
}

fn patience_for(action: &HookAction) -> Duration {
    let could_cost_the_night = matches!(action, HookAction::Command { .. }) || is_a_stop(action);
    if could_cost_the_night { LONG_PATIENCE } else { PATIENCE }
}

fn is_a_stop(action: &HookAction) -> bool {
    matches!(
        action,
        HookAction::Event(
            Event::Failing { .. } | Event::Ended { ending: Ending::Failed { .. }, .. }
        )
    )
}

/// A run that makes a new session, warms up or only asks a question does not know its session's id.
fn is_own_run(key: &SessionKey) -> bool {
    os::variable(harness::OWN_RUN).is_some_and(|run| match run.parse::<SessionKey>() {
        Ok(run) => {
            run == *key || run.harness == key.harness && (run.is_warmup() || run.is_awaiting())
        }
        Err(_) => true,
    })
}

fn observe(tx: &mut Transaction, key: &SessionKey, input: &HookInput) -> Result<HookOutcome> {
    // A run of ours that outlived its runner may have ended long before this event.
    if tx.load(key)?.is_some_and(|session| session.queue().run().is_some()) {
        tx.reconcile(key)?;
    }
    let described = settings::from_hook(key.harness, tx.world().session(key), input);
    match described {
        Some(settings) => {
            tx.apply(Input::Describe {
                key: key.clone(),
                settings: Box::new(settings),
                presence: Presence::Open,
            })?;
        }
        // A script that visits an open session neither opens nor closes it.
        None if matches!(
            input.action,
            HookAction::Event(Event::Opened { .. } | Event::Closed(_))
        ) =>
        {
            return Ok(HookOutcome::default());
        }
        None => {}
    }
    let catches_up = may_have_missed_something(tx.session(key)?, &input.action);
    tx.apply(Input::ArmByDefault {
        key: key.clone(),
        asked: armed_by_variable(key.harness, input),
    })?;
    if catches_up {
        tx.read_transcript(key)?;
    }
    for fact in &input.facts {
        let fact = match fact {
            Event::Said(text) => snapshot::answer_to_job(tx.session(key)?, text).map(Event::Said),
            other => Some(other.clone()),
        };
        fact.map(|fact| tx.apply(Input::Event(key.clone(), fact))).transpose()?;
    }

    let mut outcome = HookOutcome::default();
    match &input.action {
        HookAction::Event(event) => {
            let news = Input::Event(key.clone(), event.clone());
            if matches!(event, Event::Finishing { .. } | Event::Ended { .. }) {
                tx.prepare(&news)?;
                show_what_the_turn_did(tx, key)?;
            }
            let response = tx.apply(news)?;
            (outcome.block, outcome.notice) = (response.block, response.notice);
            if matches!(event, Event::Failing { .. }) {
                tx.read_transcript(key)?;
            }
        }
        HookAction::Command { .. } if !tx.session(key)?.is_open() => {
            tx.apply(Input::Event(key.clone(), Event::Opened { by_user: false }))?;
        }
        _ => {}
    }
    outcome.session = tx.world().session(key).cloned();
    if matches!(input.action, HookAction::Question | HookAction::Event(Event::Failing { .. })) {
        outcome.footer =
            outcome.session.as_ref().and_then(|it| messages::footer(tx.world(), it, &tx.cx));
    }
    Ok(outcome)
}

/// Whether the transcript is worth its cost before this action. On a healthy turn it is not.
fn may_have_missed_something(session: &Session, action: &HookAction) -> bool {
    let is_unsettled = session.live_turn().is_some_and(|turn| !turn.is_winding_down())
        || session.queue().has_pending()
        || session.harness_will_continue();
    match action {
        HookAction::Command { .. } | HookAction::Event(Event::NativeContinuation) => true,
        HookAction::Event(Event::Prompt(_)) => is_unsettled,
        HookAction::Event(Event::Opened { .. } | Event::Closed(_)) => {
            is_unsettled || session.armed().is_some()
        }
        _ => false,
    }
}

/// A hand-off stands only if this session's turn did more than talk. With no transcript to tell,
/// it is safer to take it that it did.
fn show_what_the_turn_did(tx: &mut Transaction, key: &SessionKey) -> Result<()> {
    let depends_on_it =
        tx.world().sessions().filter_map(Session::stop).any(|it| it.hand_off().depends_on(key));
    if depends_on_it
        && harness::adapter(key.harness).has_transcript()
        && !tx.read_transcript(key)?
    {
        tx.apply(Input::Event(key.clone(), Event::Progress(Progress::Acted)))?;
    }
    Ok(())
}

/// What `AC_ARM` asks for. Where a shared process runs the hooks of sessions that have a person at
/// them, its variables are those of whichever terminal started it, and say nothing of this one.
fn armed_by_variable(harness: Harness, input: &HookInput) -> Option<Armed> {
    if harness::adapter(harness).program().is_shared
        && input.details.host.is_none_or(|host| host.has_person())
    {
        return None;
    }
    match os::variable("AC_ARM")?.trim().to_lowercase().as_str() {
        "detached" => Some(Armed { detached: true, ..Armed::default() }),
        "on" => Some(Armed::default()),
        _ => None,
    }
}
