//! Running a queued `/compact`. As a prompt it would go to the model as text.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::app_server::{AppServer, Refusal, thread_id};
use super::line::COMPACT;
use super::{headless, model, rights};
use crate::core::{Ending, Session};
use crate::harness::output::{Judgement, fresh_failure};
use crate::harness::send::{Headless, Send, Undelivered};

const LONGEST: Duration = Duration::from_secs(30 * 60);

fn check<'a>(send: &'a Send) -> Result<&'a str, Undelivered> {
    match send.text.trim() {
        COMPACT if send.starts_session() => {
            Err(Undelivered::Rejected("a new session has nothing to compact".to_owned()))
        }
        COMPACT => thread_id(send.session),
        _ => Err(Undelivered::Rejected(format!(
            "of Codex's commands, only a plain {COMPACT} can be queued"
        ))),
    }
}

pub fn in_open_session(send: &Send) -> Result<(), Undelivered> {
    let (session, thread) = (send.session, check(send)?);
    let mut server = AppServer::nearest(&session.settings().launch)?;
    let not_sent = |why: &str| Err(Undelivered::NotSent(why.to_owned()));
    match server.own_thread(session) {
        None => return not_sent("Codex compacts an open session only if its daemon holds that"),
        Some(it) if it["status"]["type"] == "active" => {
            return not_sent("it would have interrupted a running turn");
        }
        Some(_) => {}
    }
    let loan = session
        .borrowed_model()
        .map(|it| model::Loan::begin(&mut server, session, it))
        .transpose()?;
    if loan.is_none() {
        model::mend(&mut server, session);
    }
    let answer = server.call("thread/compact/start", json!({ "threadId": thread }));
    if let Some(loan) = loan {
        let _ = answer.is_ok() && loan.turn_starts();
        loan.end(&mut server);
    }
    match answer.map_err(|error| error.downcast()) {
        Err(Ok(Refusal(why))) => not_sent(&why),
        // With no answer it may have begun all the same, and its hook will tell.
        _ => Ok(()),
    }
}

pub fn in_closed_session(send: &Send) -> Result<Headless, Undelivered> {
    check(send)?;
    match rights::server_flags(&send.session.settings().launch) {
        Ok(_) => Ok(Headless::Call(run)),
        Err(flag) => Err(Undelivered::NotSent(format!(
            "Codex cannot compact a closed session that was started with {flag}"
        ))),
    }
}

fn run(session: &Session) -> Result<Judgement> {
    let (settings, thread) = (session.settings(), session.key().id());
    let mut flags = rights::server_flags(&settings.launch).map_err(anyhow::Error::msg)?;
    let choices = headless::choices(session);
    flags.extend(choices.overrides());
    let mut server = AppServer::start(&settings.launch, &settings.directory, &flags, LONGEST)?;
    server.call(
        "thread/resume",
        json!({ "threadId": thread, "model": choices.model, "excludeTurns": true }),
    )?;
    server.call("thread/compact/start", json!({ "threadId": thread }))?;
    let turn = server.await_notification("turn/completed")?["turn"].take();
    let ending = match turn["error"]["message"].as_str() {
        Some(error) => Ending::Failed { failure: fresh_failure(error), worked: Some(false) },
        None if turn["status"] == "completed" => Ending::Healthy,
        None => Ending::Interrupted,
    };
    Ok(ending.into())
}
