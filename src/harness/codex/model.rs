//! Lending an open session another model for one turn.
//!
//! A queued prompt cannot name a model, so the session's own setting is changed. A turn keeps the
//! model that it began with, so the setting is put back at once, and whatever the user types next
//! goes to their own model.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::json;

use super::app_server::AppServer;
use super::rollout;
use crate::core::{Session, TurnId};

/// The daemon starts a queued turn at once. This is well within the life of our connection to it.
const TIME_TO_START: Duration = Duration::from_secs(10);

pub struct Loan<'a> {
    session: &'a Session,
    own: String,
    turn_before: TurnId,
}

impl<'a> Loan<'a> {
    pub fn begin(server: &mut AppServer, session: &'a Session, model: &str) -> Result<Self> {
        let thread = server.own_thread(session);
        let thread =
            thread.context("Codex changes the model only of a session that its daemon holds")?;
        let present = thread["model"].as_str().filter(|it| *it != model);
        let own = present.or(session.settings().profile.model.as_deref());
        let own = own.context("the session's own model is not known")?.to_owned();
        let turn_before = latest_turn(session);
        set(server, session, model)?;
        Ok(Self { session, own, turn_before })
    }

    /// Waits for the next turn, and says whether it came.
    pub fn turn_starts(&self) -> bool {
        let deadline = Instant::now() + TIME_TO_START;
        while latest_turn(self.session) == self.turn_before {
            if Instant::now() > deadline {
                return false;
            }
            thread::sleep(Duration::from_millis(50));
        }
        true
    }

    /// If this fails, `mend` does it before the next job.
    pub fn end(self, server: &mut AppServer) {
        let _ = set(server, self.session, &self.own);
    }
}

/// Puts the session's own model back, if it was left on the fallback. A headless run does that.
pub fn mend(server: &mut AppServer, session: &Session) {
    if let Some(detour) = session.detour()
        && let Some(own) = &detour.own.model
        && server.own_thread(session).is_some_and(|thread| thread["model"] == detour.model)
    {
        let _ = set(server, session, own);
    }
}

fn set(server: &mut AppServer, session: &Session, model: &str) -> Result<()> {
    let settings = json!({ "threadId": session.key().id(), "model": model });
    server.call("thread/settings/update", settings).map(drop)
}

fn latest_turn(session: &Session) -> TurnId {
    rollout::last_boundary(&rollout::of(session)?)?.payload.turn_id
}
