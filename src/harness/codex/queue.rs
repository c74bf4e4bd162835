//! Putting a prompt in Codex's own queue, and taking it out again.

use anyhow::Result;
use serde_json::{Value, json};

use super::app_server::{AppServer, Refusal, thread_id};
use super::{model, rollout, tail};
use crate::core::{Ending, JobId, Session};
use crate::harness::send::{Send, Undelivered};

/// What marks a job's entry in the queue.
fn mark(job: &JobId) -> String {
    format!("auto-continue-{job}-")
}

pub fn deliver(send: &Send) -> Result<(), Undelivered> {
    let session = send.session;
    thread_id(session)?;
    let mut server = AppServer::nearest(&session.settings().launch)?;
    let Some(borrowed) = session.borrowed_model() else {
        model::mend(&mut server, session);
        return add(&mut server, send);
    };
    let loan = model::Loan::begin(&mut server, session, borrowed)?;
    let mut outcome = add(&mut server, send);
    if outcome.is_ok()
        && !loan.turn_starts()
        && remove(&mut server, session, send.job.id()).unwrap_or(false)
    {
        outcome = Err(Undelivered::NotSent("Codex did not start the turn".to_owned()));
    }
    loan.end(&mut server);
    outcome
}

fn add(server: &mut AppServer, send: &Send) -> Result<(), Undelivered> {
    let (session, thread) = (send.session, send.session.key().id());
    if send.job.is_continuation() && session.borrowed_model().is_none() {
        revive_goal(server, session);
    }
    let last_turn = rollout::of(session).and_then(|path| tail::read(&path, session));
    let entry = json!({
        "threadId": thread,
        "clientUserMessageId": format!("{}{}", mark(send.job.id()), send.job.attempts()),
        "input": [{ "type": "text", "text": send.text, "text_elements": [] }],
    });
    let queued = match server.call("thread/queue/add", entry).map_err(|error| error.downcast()) {
        Ok(queued) => queued,
        Err(Ok(Refusal(why))) if why.contains("no rollout found") => {
            return Err(Undelivered::Rejected(why));
        }
        Err(Ok(Refusal(why))) => return Err(Undelivered::NotSent(why)),
        // It may be in the queue all the same. With no receipt, it will be withdrawn.
        Err(Err(_)) => return Ok(()),
    };
    // After Esc, Codex leaves its queue alone until it is told otherwise.
    if last_turn.is_some_and(|turn| turn.ending == Some(Ending::Interrupted)) {
        let entry =
            json!({ "threadId": thread, "queuedSubmissionId": queued["queuedSubmission"]["id"] });
        let _ = server.call("thread/queue/start", entry);
    }
    Ok(())
}

/// A limit pauses a `/goal`. Set active from outside the daemon, it starts no turn of its own, and
/// carries on when the continuation's has ended.
fn revive_goal(server: &mut AppServer, session: &Session) {
    let goal = server.call("thread/goal/get", json!({ "threadId": session.key().id() }));
    if goal.is_ok_and(|it| it["goal"]["status"] == "usageLimited") {
        let active = json!({ "threadId": session.key().id(), "status": "active" });
        let outside = AppServer::private(&session.settings().launch);
        let _ = outside.and_then(|mut it| it.call("thread/goal/set", active));
    }
}

pub fn withdraw(session: &Session, job: &JobId) -> bool {
    let server = AppServer::nearest(&session.settings().launch);
    server.and_then(|mut server| remove(&mut server, session, job)).unwrap_or(false)
}

/// Says whether the job was still in the queue.
fn remove(server: &mut AppServer, session: &Session, job: &JobId) -> Result<bool> {
    let thread = session.key().id();
    let queue = server.call("thread/queue/list", json!({ "threadId": thread }))?;
    let is_ours = |entry: &&Value| {
        entry["clientUserMessageId"].as_str().is_some_and(|it| it.starts_with(&mark(job)))
    };
    let mut deleted = false;
    for entry in queue["data"].as_array().into_iter().flatten().filter(is_ours) {
        let entry = json!({ "threadId": thread, "queuedSubmissionId": entry["id"] });
        deleted = server.call("thread/queue/delete", entry)?["deleted"] == true;
    }
    Ok(deleted)
}
