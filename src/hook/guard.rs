//! Reading the event and giving the answer. Whatever goes wrong, a hook exits 0, since any other
//! code would tell the harness to do something.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Error, Result, anyhow};

use super::events;
use crate::core::{Harness, text};
use crate::harness::{self, Answer, HookAction, HookInput, HookOutcome, json};
use crate::os;
use crate::store::Store;

const MAX_EVENT_BYTES: usize = 32 << 20;

pub fn run(harness: Option<&str>) -> ExitCode {
    on_panic(|_| Answer::Nothing);
    let answer = answer(harness).unwrap_or_else(|error| {
        log(&error.context(format!("hook {}", harness.unwrap_or_default())));
        Answer::Nothing
    });
    ExitCode::from(give(answer))
}

fn answer(harness: Option<&str>) -> Result<Answer> {
    let harness: Harness = harness.unwrap_or_default().parse().map_err(Error::msg)?;
    let adapter = harness::adapter(harness);
    let mut bytes = os::read_stdin(MAX_EVENT_BYTES)?.context("the event is larger than 32 MiB")?;
    json::tame(&mut bytes);
    let Some(input) = adapter.parse(&bytes).context("could not read the event")? else {
        return Ok(Answer::Nothing);
    };
    drop(bytes);
    if let HookAction::Answered(json) = input.action {
        return Ok(Answer::Json(json));
    }
    let input: &HookInput = Box::leak(Box::new(input));
    let failed =
        move |error: &Error| harness::adapter(harness).answer(input, failure(&input.action, error));
    on_panic(failed);
    Ok(match events::handle(harness, input) {
        Ok(outcome) => adapter.answer(input, outcome),
        Err(error) => {
            let answer = failed(&error);
            log(&error.context(format!("hook {harness}")));
            answer
        }
    })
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

/// A command of ours must not reach the model, and a session must not seem protected if it is not.
fn failure(action: &HookAction, error: &Error) -> HookOutcome {
    let cause = text::plain(&format!("{error:#}"));
    if matches!(action, HookAction::Command { .. }) {
        let reply = format!("auto-continue failed, and nothing was changed or queued: {cause}");
        HookOutcome { reply: Some(reply), ..HookOutcome::default() }
    } else {
        let notice = format!("auto-continue is not protecting this session: {cause}");
        HookOutcome { notice: Some(notice), ..HookOutcome::default() }
    }
}
