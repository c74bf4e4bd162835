//! The one way to change the state: lock, load, let the core decide, save, then act on the change.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context as _, Result};
use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;

use crate::core::{Context, Job, Reply, Session, SessionKey, Settings, World, messages};
use crate::store::{Durability, HOME_VARIABLE, Locked, Newer, Shelf, Store};
use crate::{bridge, harness, notify, os, resumer};

/// How long a command or a resumer waits for the state lock.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct App {
    pub store: Store,
    pub patience: Duration,
    /// Noted at start, since an upgrade may replace the file under a waiting resumer.
    pub binary: Utf8PathBuf,
    /// The session whose resumer this process is.
    pub resuming: Option<SessionKey>,
}

/// The state, locked and loaded: every active session, and whichever others were asked for.
pub struct Transaction<'a> {
    pub world: World,
    pub cx: Context,
    pub locked: Locked<'a>,
    store: &'a Store,
    before: World,
    shelves: BTreeMap<SessionKey, Shelf>,
}

impl App {
    pub fn new(store: Store) -> Result<Self> {
        let binary = std::env::current_exe().context("could not find our own executable")?;
        let binary = binary.try_into().context("our own executable's path is not UTF-8")?;
        Ok(Self { store, patience: PATIENCE, binary, resuming: None })
    }

    pub fn context(&self) -> Context {
        let (settings, broken) = match self.store.settings() {
            Ok(settings) => (settings, None),
            Err(problem) => (Settings::default(), Some(problem)),
        };
        Context {
            now: Timestamp::now(),
            zone: || os::zone(os::variable("TZ").as_deref()),
            settings,
            broken,
        }
    }

    /// Runs `change` on the state and saves the result, unless it fails. Every call also revives
    /// the resumers that are missing.
    pub fn transact<T>(&self, change: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        let mut tx = self.begin()?;
        let result = change(&mut tx);
        if result.is_ok() {
            tx.world.settle(&tx.cx);
            tx.save()?;
        } else {
            tx.world = tx.before.clone();
        }
        let Transaction { world, before, cx, locked, .. } = tx;
        let jobs_moved = world.sessions.values().any(|it| jobs_of(&before, &it.key) != it.jobs);
        if jobs_moved {
            self.store.ring_watchers(&locked);
        }
        let lost = self.ring_resumers(&before, &world, jobs_moved, &cx);
        let alerts = self.announce(&before, &world, &cx);

        // No child starts under the lock.
        drop(locked);
        lost.iter().for_each(|key| self.spawn(&["resume", &key.to_string()], None));
        alerts.iter().for_each(|alert| notify::raise(self, alert, &cx.settings));
        result
    }

    /// Wakes the resumers that have something to look at, and returns the sessions that lack one.
    fn ring_resumers<'a>(
        &self,
        before: &World,
        after: &'a World,
        jobs_moved: bool,
        cx: &Context,
    ) -> Vec<&'a SessionKey> {
        let mut lost = Vec::new();
        for (key, session) in
            after.sessions.iter().filter(|(key, _)| Some(*key) != self.resuming.as_ref())
        {
            let (old, post) = (before.sessions.get(key), self.store.resumer(key));
            // A job that moves may free a slot, or end a probe, for any other job that is due.
            let may_go = jobs_moved && session.head().is_some_and(|job| session.due(job) <= cx.now);
            if session.needs_resumer() && !post.is_held() {
                lost.push(key);
            } else if may_go
                || old != Some(session)
                    && (session.needs_resumer() || old.is_some_and(Session::needs_resumer))
            {
                post.ring();
            }
        }
        lost
    }

    fn begin(&self) -> Result<Transaction<'_>> {
        let locked = self.store.lock(self.patience)?;
        let world = World { sessions: BTreeMap::new(), accounts: locked.accounts()? };
        let (cx, before, shelves) = (self.context(), world.clone(), BTreeMap::new());
        let mut tx = Transaction { world, cx, locked, store: &self.store, before, shelves };
        tx.load_shelf(Shelf::Active)?;
        Ok(tx)
    }

    /// Tells logs and windows what changed, and returns what the user is to be told.
    fn announce(&self, before: &World, after: &World, cx: &Context) -> Vec<messages::Alert> {
        let mut alerts = Vec::new();
        for session in after.sessions.values().filter(|it| before.sessions.get(&it.key) != Some(it))
        {
            let news = messages::news(before, after, session, cx);
            news.log.iter().for_each(|(job, line)| self.store.log(job, line));
            bridge::show(&self.store, session, &news);
            alerts.extend(news.alerts);
        }
        alerts
    }

    /// Starts this program again, detached, with `input` on its standard input.
    pub fn spawn(&self, arguments: &[&str], input: Option<&str>) {
        let mut command = Command::new(&self.binary);
        command.args(arguments).env(HOME_VARIABLE, self.store.root()).env_remove(harness::OWN_RUN);
        // It must not keep a project's directory busy, or depend on it.
        command.current_dir(self.store.root().ancestors().last().unwrap_or(Utf8Path::new("/")));
        command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
        match os::spawn_detached(&mut command) {
            Ok(mut child) => {
                if let (Some(mut stdin), Some(input)) = (child.stdin.take(), input) {
                    let _ = std::io::Write::write_all(&mut stdin, input.as_bytes());
                }
                // Only a resumer lives long enough for a zombie to matter.
                if self.resuming.is_some() {
                    std::thread::spawn(move || child.wait());
                }
            }
            Err(error) => {
                self.store.log_failure(&format!("could not start {}: {error}", self.binary))
            }
        }
    }
}

fn jobs_of<'a>(world: &'a World, key: &SessionKey) -> &'a [Job] {
    world.sessions.get(key).map_or(&[], |session| &session.jobs)
}

impl Transaction<'_> {
    /// Loads a session from whichever shelf it is on.
    pub fn load(&mut self, key: &SessionKey) -> Result<Option<&mut Session>> {
        if !self.load_from(Shelf::Active, key)? {
            self.load_from(Shelf::Idle, key)?;
        }
        Ok(self.world.sessions.get_mut(key))
    }

    /// Loads every session on a shelf, but for those of a newer version.
    pub fn load_shelf(&mut self, shelf: Shelf) -> Result<()> {
        for key in self.store.keys(shelf) {
            match self.load_from(shelf, &key) {
                Err(error) if !error.is::<Newer>() => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    fn load_from(&mut self, shelf: Shelf, key: &SessionKey) -> Result<bool> {
        if self.world.sessions.contains_key(key) {
            return Ok(true);
        }
        let Some(session) = self.locked.load(shelf, key)?.filter(|it| it.key == *key) else {
            return Ok(false);
        };
        self.shelves.insert(key.clone(), shelf);
        self.before.sessions.insert(key.clone(), session.clone());
        self.world.sessions.insert(key.clone(), session);
        Ok(true)
    }

    /// Catches up with a session, whose window or whose resumer may have gone without a word.
    pub fn look(&mut self, key: &SessionKey) -> Result<()> {
        let store = self.store;
        if let Some(sight) = self.load(key)?.map(|session| resumer::sight(store, session)) {
            self.world.look(key, &sight, &self.cx);
        }
        Ok(())
    }

    pub fn is_changed(&self) -> bool {
        self.world != self.before
    }

    /// Puts on disk the prompt that a reply has accepted, and returns the reply's text.
    pub fn keep(&self, reply: Reply) -> Result<String> {
        if let Some((job, prompt)) = &reply.prompt {
            self.store.save_prompt(job, prompt)?;
        }
        Ok(reply.text)
    }

    fn save(&self) -> Result<()> {
        for (key, session) in &self.world.sessions {
            let (old, from) = (self.before.sessions.get(key), self.shelves.get(key).copied());
            let to = if session.is_active(self.cx.now) { Shelf::Active } else { Shelf::Idle };
            if old == Some(session) && from == Some(to) {
                continue;
            }
            let states =
                |jobs: &'_ [Job]| jobs.iter().map(|job| job.state.clone()).collect::<Vec<_>>();
            let jobs_moved = states(jobs_of(&self.before, key)) != states(&session.jobs);
            let durability = if jobs_moved { Durability::Synced } else { Durability::Atomic };
            let arrived = old.is_none_or(|old| {
                old.setup.place != session.setup.place || session.is_open() && !old.is_open()
            });
            if arrived && !key.is_warmup() {
                self.locked.note_place(session)?;
            }
            self.locked.save(session, from, to, durability)?;
        }
        if self.world.accounts != self.before.accounts {
            self.locked.save_accounts(&self.world.accounts)?;
        }
        Ok(())
    }
}
