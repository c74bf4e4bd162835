//! Looking at every active session: for stops that no hook reported, windows that have gone,
//! resumers that were killed, and an index that a crash left untidy.
//!
//! The looking takes no lock. Only a session that turns out to need it gets a transaction.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::process::App;
use crate::core::{Context, Input, Session, SessionKey, World};
use crate::store::{self, Holder, Mark, Partition, Saved};
use crate::transaction::snapshot;

/// The state as it is at present, to be read.
pub struct Overview {
    pub world: World,
    pub cx: Context,
    /// Why each session that could not be read is missing from it.
    pub unreadable: Vec<String>,
}

impl App {
    /// Brings every active session up to date. The overview has them, and also the sessions `more`.
    pub fn patrol(&self, more: impl IntoIterator<Item = SessionKey>) -> Result<Overview> {
        let (cx, accounts) = (self.context(), self.store.peek_accounts());
        let mut marks: BTreeMap<SessionKey, BTreeSet<Mark>> = BTreeMap::new();
        for mark in self.store.all_marks() {
            marks.entry(mark.session.clone()).or_default().insert(mark);
        }
        let first: Vec<_> =
            self.store.keys(Partition::Active).chain(marks.keys().cloned()).collect();
        // While those are read, a job can move to a session that was not there at first.
        let later = std::iter::once_with(|| self.store.keys(Partition::Active)).flatten();
        let (mut keys, mut sessions, mut unreadable) = (BTreeSet::new(), Vec::new(), Vec::new());
        for key in first.into_iter().chain(later).filter(|key| keys.insert(key.clone())) {
            let key = &key;
            let found = marks.remove(key).unwrap_or_default();
            match self.store.peek(key) {
                Ok(Some(saved))
                    if self.is_in_order(&saved, &found, World::new(accounts.clone()), &cx) =>
                {
                    sessions.push(saved.session)
                }
                _ => match self.mend(key, &found) {
                    Ok(session) => sessions.extend(session),
                    Err(error) => unreadable.push(format!("{error:#}")),
                },
            }
        }
        for key in more.into_iter().filter(|key| keys.insert(key.clone())) {
            sessions.extend(self.store.peek(&key).ok().flatten().map(|saved| saved.session));
        }
        self.make_sure_of_a_lookout(&sessions);
        let mut world = World::new(self.store.peek_accounts());
        sessions.into_iter().for_each(|session| world.load(session));
        Ok(Overview { world, cx: self.context(), unreadable })
    }

    /// Tries the session's snapshot on a copy of it, and sees whether anything would come of it.
    fn is_in_order(
        &self,
        saved: &Saved,
        marks: &BTreeSet<Mark>,
        mut trial: World,
        cx: &Context,
    ) -> bool {
        let (session, key) = (&saved.session, saved.session.key());
        let has_resumer =
            !session.needs_resumer() || self.store.resumer(key).holder() != Holder::Nobody;
        let is_filed = saved.partition == Partition::Active && session.is_active(cx.now);
        if saved.is_outdated || !has_resumer || !is_filed || Mark::all_of(session) != *marks {
            return false;
        }
        trial.load(session.clone());
        let snapshot = Box::new(snapshot::take(&self.store, session));
        trial.apply(Input::Reconcile(key.clone(), snapshot), &cx.at(jiff::Timestamp::now())).is_ok()
            && trial.session(key) == Some(session)
    }

    fn mend(&self, key: &SessionKey, marks: &BTreeSet<Mark>) -> Result<Option<Session>> {
        self.transact(|tx| {
            if tx.load(key)?.is_some_and(|session| !Mark::all_of(session).is_subset(marks)) {
                tx.rewrite(key);
            }
            marks.iter().for_each(|mark| tx.follow_mark(mark));
            tx.reconcile(key)?;
            Ok(tx.world().session(key).cloned())
        })
    }

    /// Any resumer that wakes takes the lookout's place if that is free.
    fn make_sure_of_a_lookout(&self, sessions: &[Session]) {
        if let Some(session) = sessions
            .iter()
            .find(|it| it.needs_resumer())
            .filter(|_| !self.store.lookout().is_held())
        {
            self.store.resumer(session.key()).ring();
        }
    }

    /// Wakes every resumer, after a change of the settings or the clock.
    pub fn ring_all(&self) {
        self.store.inboxes("resumer-").for_each(|(_, inbox)| inbox.ring());
    }

    pub fn note_patrol(&self) -> Result<()> {
        store::touch(&self.store.patrolled_path())
    }
}
