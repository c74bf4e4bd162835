//! The state directory. An input sees only the sessions that the core says it needs.

use std::collections::BTreeMap;

use auto_continue::core::messages::{News, news};
use auto_continue::core::*;

#[derive(Default)]
pub struct Store {
    pub sessions: BTreeMap<SessionKey, Session>,
    accounts: Accounts,
    /// What each job says, as the prompts directory would hold it.
    pub texts: BTreeMap<JobId, String>,
}

pub struct Commit {
    pub response: Response,
    pub news: Vec<(SessionKey, News)>,
    /// The loaded sessions that have, or had, a need for a resumer.
    pub to_wake: Vec<SessionKey>,
    /// A job or a limit has moved, which may let other sessions' jobs go.
    pub line_moved: bool,
}

impl Store {
    pub fn jobs(&self) -> impl Iterator<Item = (&Session, &Job)> {
        self.sessions.values().flat_map(|it| it.queue().jobs().iter().map(move |job| (it, job)))
    }

    pub fn whole_world(&self) -> World {
        let mut world = World::new(self.accounts.clone());
        self.sessions.values().for_each(|session| world.load(session.clone()));
        world
    }

    pub fn transact(&mut self, input: Input, cx: &Context) -> Result<Commit, String> {
        let before = self.load(&input, cx);
        let is_wake = matches!(input, Input::Wake(..));
        let mut world = before.clone();
        let response = world.apply(input, cx)?;
        self.texts.extend(response.text.clone());

        let limits = |accounts: &Accounts| {
            accounts.values().flat_map(Account::limits).cloned().collect::<Vec<_>>()
        };
        let line_moved = limits(&self.accounts) != limits(world.accounts());
        let mut commit = Commit { response, news: Vec::new(), to_wake: Vec::new(), line_moved };
        self.accounts = world.accounts().clone();
        for gone in before.sessions().filter(|it| world.session(it.key()).is_none()) {
            self.sessions.remove(gone.key());
        }
        for session in world.sessions() {
            let (key, old) = (session.key(), before.session(session.key()));
            let has_changed = old != Some(session);
            if (has_changed || !is_wake)
                && old.into_iter().chain([session]).any(Session::needs_resumer)
            {
                commit.to_wake.push(key.clone());
            }
            if has_changed {
                commit.line_moved |=
                    old.is_none_or(|old| old.queue().jobs() != session.queue().jobs());
                commit.news.push((key.clone(), news(&before, old, &world, session, cx)));
                self.sessions.insert(key.clone(), session.clone());
            }
        }
        Ok(commit)
    }

    fn load(&self, input: &Input, cx: &Context) -> World {
        let mut world = World::new(self.accounts.clone());
        let mut wanted: Vec<_> = input.key().cloned().map(Need::Session).into_iter().collect();
        loop {
            wanted.extend(needs(&world, input, cx));
            let is_missing = |it: &&Session| {
                world.session(it.key()).is_none() && wanted.iter().any(|need| meets(it, need, cx))
            };
            let missing: Vec<_> = self.sessions.values().filter(is_missing).collect();
            if missing.is_empty() {
                return world;
            }
            missing.into_iter().for_each(|session| world.load(session.clone()));
        }
    }
}

fn meets(session: &Session, need: &Need, cx: &Context) -> bool {
    let is_in = |worktree| session.settings().worktree.is_same(worktree);
    match need {
        Need::Session(key) => session.key() == key,
        Need::Job(id) => session.queue().jobs().iter().any(|job| job.id().as_str().starts_with(id)),
        Need::Stopped(worktree) => is_in(worktree) && session.awaits_hand_off(),
        Need::Queued(worktree) => is_in(worktree) && session.queue().has_pending(),
        Need::Line(account) => {
            Ticket::of(session).is_some_and(|it| it.is_in_play(cx.now))
                && session.account() == *account
        }
        Need::AllActive => session.is_active(cx.now),
        Need::JobCount => false,
    }
}
