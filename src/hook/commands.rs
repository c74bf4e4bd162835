//! Our command, as typed in a session.

use anyhow::{Error, Result};

use crate::app::{App, Destination, headless_transfer};
use crate::core::{
    Caller, Context, Event, Harness, Input, Intent, NativeWait, Session, Stop, TurnId, messages,
    text,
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
    Ok(match loses_wait && session.stop().is_some_and(Stop::harness_would_resume) {
        true => {
            let saved = app.store.peek(key)?.map(|it| it.session);
            format!("{reply}\n{}", messages::native_wait_lost(saved.as_ref().unwrap_or(session)))
        }
        false => reply,
    })
}

fn input_for(session: &Session, arguments: &str, turn: &TurnId, cx: &Context) -> Result<Input> {
    match Intent::read(arguments, session, turn, cx).map_err(Error::msg)? {
        Intent::Input(input) => Ok(input),
        Intent::Transfer { harness, mode: Some(mode), model } => {
            let to = Destination { harness, mode: &mode, model: model.as_deref() };
            headless_transfer(session, &to, false, Caller::person_in(session.key().harness))
        }
        Intent::Transfer { harness, mode: None, .. } => {
            Err(Error::msg(messages::mode_needed(session.key(), harness, modes_of(harness))))
        }
    }
}

/// The harness's modes, to end a sentence. `None` if it takes any name.
fn modes_of(harness: Harness) -> Option<String> {
    let modes = harness::adapter(harness).modes();
    (!modes.is_empty()).then(|| modes.join(", ") + ".")
}
