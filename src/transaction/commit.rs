//! Saving a transaction, and working out from the change what must happen next.

use std::collections::BTreeSet;

use anyhow::Result;

use super::loading::Transaction;
use crate::core::messages::{self, Alert, News};
use crate::core::{Context, Input, Job, Need, Session, Settings, Sign, Ticket, Wait, waiting};
use crate::store::{Holder, JobChange, Mark, Partition};

/// What the caller must do once the state lock is free.
pub struct Effects {
    /// The sessions that need a resumer started.
    pub lost: Vec<Session>,
    /// What to show in each session's window.
    pub news: Vec<(Session, News)>,
    pub alerts: Vec<Alert>,
    /// A limit has moved or lifted, which concerns sessions that were not loaded.
    pub limits_changed: bool,
    pub settings: Settings,
}

impl Transaction<'_> {
    /// `wants_replacing` is asked about each resumer that is running, with the note that it left.
    pub fn commit(mut self, wants_replacing: impl Fn(&Session, &str) -> bool) -> Result<Effects> {
        let line_moved = self.load_those_next_in_line()?;
        self.world.apply(Input::Tick, &self.cx).map_err(anyhow::Error::msg)?;
        self.save()?;
        if let Some(act) = self.last_act.take() {
            act();
        }
        let mut effects = Effects {
            lost: Vec::new(),
            news: Vec::new(),
            alerts: Vec::new(),
            limits_changed: self.limits_changed(),
            settings: self.cx.settings.clone(),
        };
        for session in self.world.sessions() {
            if self.rouse(session, line_moved, &wants_replacing) {
                effects.lost.push(session.clone());
            }
            if !self.is_unchanged(session.key()) {
                self.announce(session, &mut effects);
            }
        }
        for gone in self.before.sessions().filter(|it| self.world.session(it.key()).is_none()) {
            self.store.resumer(gone.key()).ring();
        }
        let is_awaited = |it: &&Session| {
            it.expects_a_send() || !it.queue().jobs().is_empty() || it.stop().is_some()
        };
        if self.changed().any(|it| is_awaited(&it)) {
            for watcher in self.store.watchers() {
                if watcher.is_held() { watcher.ring() } else { watcher.clear() }
            }
        }
        Ok(effects)
    }

    fn changed(&self) -> impl Iterator<Item = &Session> {
        self.world.sessions().filter(|it| !self.is_unchanged(it.key()))
    }

    /// A job that moves may free a slot or a worktree for another. Returns whether any has moved.
    fn load_those_next_in_line(&mut self) -> Result<bool> {
        let mut needs = Vec::new();
        for session in self.changed() {
            let Some(old) = self.before.session(session.key()) else { continue };
            let (was, is) = (Ticket::of(old), Ticket::of(session));
            if was != is && [was, is].into_iter().flatten().any(|it| it.is_in_play(self.cx.now)) {
                needs.push(Need::Line(old.account()));
            }
            let moving =
                |it: &Session| it.queue().jobs().iter().filter(|job| job.is_moving()).count();
            if moving(session) < moving(old) {
                let marks = self.store.queued_in(&old.settings().worktree).into_iter();
                needs.extend(
                    marks.filter(|it| it.session.is_awaiting()).map(|it| Need::Session(it.session)),
                );
            }
        }
        let moved = !needs.is_empty();
        needs.into_iter().try_for_each(|need| self.meet(need))?;
        Ok(moved)
    }

    fn save(&self) -> Result<()> {
        self.texts.iter().try_for_each(|(job, text)| self.store.save_prompt(job, text))?;
        let mut stale = BTreeSet::new();
        for session in self.world.sessions() {
            stale.append(&mut self.save_session(session)?);
        }
        for gone in self.before.sessions().filter(|it| self.world.session(it.key()).is_none()) {
            self.locked.delete(gone.key(), self.partitions[gone.key()])?;
            stale.append(&mut Mark::all_of(gone));
        }
        stale.iter().for_each(|mark| self.store.remove_mark(mark));
        if self.world.accounts() != self.before.accounts() {
            self.locked.save_accounts(self.world.accounts())?;
            self.note_usage();
        }
        Ok(())
    }

    /// Returns the marks that the session no longer has.
    fn save_session(&self, session: &Session) -> Result<BTreeSet<Mark>> {
        let key = session.key();
        let (old, from) = (self.before.session(key), self.partitions.get(key).copied());
        let to = if session.is_active(self.cx.now) { Partition::Active } else { Partition::Idle };
        let is_outdated = self.outdated.contains(key);
        if old == Some(session) && from == Some(to) && !is_outdated {
            return Ok(BTreeSet::new());
        }
        let (old_marks, marks) = (old.map(Mark::all_of).unwrap_or_default(), Mark::all_of(session));
        marks
            .iter()
            .filter(|it| is_outdated || !old_marks.contains(it))
            .try_for_each(|it| self.store.add_mark(it))?;
        let arrived = old.is_none_or(|old| {
            old.settings().worktree.path != session.settings().worktree.path
                || session.is_open() && !old.is_open()
        });
        if arrived && session.conversation().is_some() {
            self.locked.note_place(session)?;
        }
        self.locked.save(session, from, to, job_change(old, session))?;
        Ok(&old_marks - &marks)
    }

    fn note_usage(&self) {
        for (name, account) in self.world.accounts() {
            let at = account.reported_at();
            if self.before.accounts().get(name).is_none_or(|old| old.reported_at() != at) {
                self.store.note_usage(
                    name,
                    at,
                    &account.open_windows(at).copied().collect::<Vec<_>>(),
                );
            }
        }
    }

    fn limits_changed(&self) -> bool {
        self.world.accounts().iter().any(|(name, account)| {
            account.limits().iter().any(|limit| {
                let old = self
                    .before
                    .accounts()
                    .get(name)
                    .and_then(|it| it.limit(&limit.quota, &limit.scope));
                matches!(limit.sign, Sign::Lifted(_))
                    && old.is_none_or(|old| old.sign != limit.sign)
            })
        })
    }

    /// Rings the session's resumer if it has something to look at. Returns true if one must be started.
    fn rouse(
        &self,
        session: &Session,
        line_moved: bool,
        wants_replacing: impl Fn(&Session, &str) -> bool,
    ) -> bool {
        let (key, inbox) = (session.key(), self.store.resumer(session.key()));
        if self.resuming.as_ref() == Some(key) {
            return false;
        }
        let changed = !self.is_unchanged(key) || self.outdated.contains(key);
        if !session.needs_resumer() {
            if changed && self.before.session(key).is_some_and(Session::needs_resumer) {
                inbox.ring();
            }
            return false;
        }
        match inbox.holder() {
            Holder::Nobody => {}
            Holder::Alive(note)
                if wants_replacing(session, &note) && inbox.send(&"make way".into()).is_ok() => {}
            Holder::Starting | Holder::Alive(_) => {
                if changed || line_moved && self.is_next(session, &self.cx) {
                    inbox.ring();
                }
                return false;
            }
        }
        inbox.announce();
        true
    }

    /// Whether its job may go now, or after a wait that its resumer has yet to set a timer for.
    fn is_next(&self, session: &Session, cx: &Context) -> bool {
        session.queue().head().is_some_and(|job| {
            waiting(&self.world, session, job, cx).is_none_or(|it| it.why == Wait::Probe)
        })
    }

    fn announce(&self, session: &Session, effects: &mut Effects) {
        // A queue that has just got its session is the same queue under a new key.
        let had_its_jobs = |old: &&Session| {
            self.world.session(old.key()).is_none()
                && old.queue().jobs().iter().any(|job| session.queue().job(job.id()).is_some())
        };
        let old = self
            .before
            .session(session.key())
            .or_else(|| self.before.sessions().find(had_its_jobs));
        let cx =
            Context { tz: session.settings().launch.tz().map(str::to_owned), ..self.cx.clone() };
        let mut news = messages::news(&self.before, old, &self.world, session, &cx);
        news.log.iter().for_each(|(job, line)| self.store.log(job, line));
        effects.alerts.append(&mut news.alerts);
        if !news.notices.is_empty() || news.footer.is_some() || news.abort {
            effects.news.push((session.clone(), news));
        }
    }
}

fn job_change(old: Option<&Session>, new: &Session) -> JobChange {
    let (was, is) = (old.map_or(&[][..], |it| it.queue().jobs()), new.queue().jobs());
    let is_same = |(a, b): (&Job, &Job)| {
        (a.id(), a.state(), a.due(), a.digest()) == (b.id(), b.state(), b.due(), b.digest())
    };
    if is.len() < was.len() || !was.iter().zip(is).all(is_same) {
        JobChange::Moved
    } else if is.len() > was.len() {
        JobChange::Added
    } else {
        JobChange::None
    }
}
