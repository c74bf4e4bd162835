//! One transaction from beginning to end, with all that follows from it.

use anyhow::Result;

use super::environment::{self, BARE};
use super::notify;
use super::process::App;
use crate::core::{Session, SessionKey};
use crate::harness::{self, mail};
use crate::transaction::Transaction;

impl App {
    /// Runs `change` on the state and saves the result, unless it fails.
    pub fn transact<T>(&self, change: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        let mut tx = Transaction::begin(&self.store, self.patience)?;
        tx.resuming = self.resuming.clone();
        let result = change(&mut tx)?;
        self.finish(tx).map(|()| result)
    }

    fn finish(&self, tx: Transaction) -> Result<()> {
        let made: Vec<SessionKey> = tx.new_sessions().cloned().collect();
        let lends_to =
            |session: &Session| self.owner.lends_to(session.key(), made.contains(session.key()));
        // A resumer makes way for one that we start if ours would have more of the session's environment.
        let effects = tx.commit(|session, note| {
            lends_to(session)
                && (note == BARE
                    || note
                        .parse()
                        .is_ok_and(|theirs: usize| theirs < environment::strength(session)))
        })?;

        for (session, news) in &effects.news {
            let inbox = harness::adapter(session.key().harness).bridge(&self.store, session);
            if let Some(Err(error)) = inbox.map(|inbox| mail::show(&inbox, session, news)) {
                self.store.log_failure(&format!("{error:#}"));
            }
        }
        for session in &effects.lost {
            let mut command = self.command(&["resume", &session.key().to_string()]);
            if !lends_to(session) {
                environment::make_minimal(command.arg(BARE), session);
            }
            self.spawn(&mut command, None);
        }
        effects.alerts.iter().for_each(|alert| notify::raise(self, alert, &effects.settings));
        if effects.limits_changed {
            self.start_patrol();
        }
        Ok(())
    }

    /// Has every active session looked at, in the background.
    pub fn start_patrol(&self) {
        let inbox = self.store.patrol();
        // A patrol that is under way goes round once more if it finds mail.
        if inbox.has_mail() && inbox.is_held() {
            return;
        }
        let _ = inbox.send(&"go round".into());
        self.spawn(&mut self.command(&["patrol"]), None);
    }
}
