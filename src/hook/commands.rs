//! Our command, as typed in a session.

use anyhow::{Error, Result};

use crate::app::{App, Destination, headless_transfer};
use crate::core::parse::{self, Typed};
use crate::core::{
    Arm, Caller, Command, Context, ContinuationStatus, Event, Fallback, Harness, Host, Input,
    NativeWait, NewSession, RunSettings, Session, Stop, Target, TurnId, messages, text,
};
use crate::harness;

/// Carries the command out, and returns the reply. A refusal is a reply too.
pub fn obey(
    app: &App,
    session: &Session,
    arguments: &str,
    turn: &TurnId,
    ends_native_wait: bool,
) -> Result<String> {
    let key = session.key();
    let loses_wait = ends_native_wait && session.native_wait() == NativeWait::WillPrompt;
    if loses_wait {
        app.transact(|tx| tx.apply(Input::Event(key.clone(), Event::NativeWaitLost)))?;
    }
    // A refusal must fail the transaction, so that nothing is saved. Only a fault of the store gets out.
    let mut refusal = None;
    let obeyed = match input_for(session, arguments, turn, &app.context()) {
        Ok(input) => app.transact(|tx| {
            tx.apply(input).inspect_err(|error| refusal = Some(format!("{error:#}")))
        }),
        Err(problem) => {
            refusal = Some(format!("{problem:#}"));
            Err(problem)
        }
    };
    let reply = match refusal {
        Some(why) => format!("{} Nothing was changed or queued.", text::plain(&why)),
        None => obeyed?.reply.unwrap_or_default(),
    };
    let would_have_fired = |stop: &Stop| {
        !stop.is_far()
            && matches!(stop.status(), ContinuationStatus::Open | ContinuationStatus::Declined)
    };
    Ok(match loses_wait && session.stop().is_some_and(would_have_fired) {
        true => {
            let saved = app.store.peek(key)?.map(|it| it.session);
            format!("{reply}\n{}", messages::native_wait_lost(saved.as_ref().unwrap_or(session)))
        }
        false => reply,
    })
}

fn input_for(session: &Session, arguments: &str, turn: &TurnId, cx: &Context) -> Result<Input> {
    let (key, own) = (session.key(), session.settings());
    let caller = Caller { command_prefix: key.harness.traits().command, is_person: true };
    let command = match parse::command(arguments, cx.now, &cx.zone()).map_err(Error::msg)? {
        Typed::On { detached } => Command::On(Arm { detached, ..Arm::default() }),
        Typed::Off => Command::Off,
        Typed::Status => Command::Status,
        Typed::Help => Command::Help,
        Typed::Act(action, word) => {
            Command::Act(action, word.as_deref().map_or(Target::Here, Target::named))
        }
        Typed::Queue(request) if request.new_session => {
            let settings =
                RunSettings { transcript: None, process: None, host: Host::Script, ..own.clone() };
            return Ok(Input::NewSession(
                Box::new(NewSession { harness: key.harness, settings, request }),
                caller,
            ));
        }
        Typed::Queue(request) => Command::Queue(request),
        Typed::Transfer { harness, mode, model } => {
            let mode = mode
                .or_else(|| configured_mode(key.harness, harness, cx))
                .ok_or_else(|| mode_needed(session, harness))?;
            return headless_transfer(
                session,
                &Destination { harness, mode: &mode, model: model.as_deref() },
                false,
                caller,
            );
        }
    };
    Ok(Input::Command { key: key.clone(), command, turn: turn.clone(), caller })
}

/// The mode that the user has chosen for falling back from one harness to the other.
fn configured_mode(from: Harness, to: Harness, cx: &Context) -> Option<String> {
    cx.settings.fallback.get(&from)?.iter().find_map(|entry| match entry {
        Fallback::Harness { harness, mode, .. } if *harness == to => Some(mode.clone()),
        _ => None,
    })
}

fn mode_needed(session: &Session, to: Harness) -> Error {
    let (prefix, short) = (session.key().harness.traits().command, session.key().short());
    let modes = harness::adapter(to).profile_for(Some("MODE"), None).err();
    let modes = modes
        .as_deref()
        .and_then(|it| it.split_once(": "))
        .map(|(_, names)| format!(" Its modes: {names}"));
    Error::msg(format!(
        "Say what {} may do: {prefix} transfer {to} --mode MODE.{} To open it in a terminal instead, run there: {} transfer {to} --session {short}.",
        to.label(),
        modes.unwrap_or_default(),
        messages::SHELL
    ))
}
