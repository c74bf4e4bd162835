//! Beginning a transaction, and loading what each input concerns.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Error, Result};
use jiff::Timestamp;

use super::snapshot;
use crate::core::{
    Context, Input, JobId, Need, Response, Session, SessionKey, SessionSnapshot, Step, Ticket,
    World, needs, seconds,
};
use crate::os;
use crate::store::{self, Locked, Mark, Partition, Patience, Store};

pub struct Transaction<'a> {
    pub cx: Context,
    /// The session whose resumer is running this transaction, and so needs no waking.
    pub resuming: Option<SessionKey>,
    pub(super) store: &'a Store,
    pub(super) locked: Locked<'a>,
    pub(super) world: World,
    /// Each session as it was loaded.
    pub(super) before: World,
    pub(super) partitions: BTreeMap<SessionKey, Partition>,
    /// Sessions to save even if nothing changes, since their files or marks are out of date.
    pub(super) outdated: BTreeSet<SessionKey>,
    pub(super) texts: Vec<(JobId, String)>,
    pub(super) last_act: Option<Box<dyn FnOnce()>>,
    met: Vec<Need>,
}

/// The present time and settings.
pub fn context(store: &Store) -> Context {
    let (settings, broken) = store.settings();
    Context { now: Timestamp::now(), find_zone: os::zone, tz: os::variable("TZ"), settings, broken }
}

impl<'a> Transaction<'a> {
    pub fn begin(store: &'a Store, patience: Patience) -> Result<Self> {
        let locked = store.lock(patience)?;
        let world = World::new(locked.accounts()?);
        let (partitions, outdated, texts, met) = Default::default();
        Ok(Self {
            cx: context(store),
            resuming: None,
            store,
            locked,
            before: world.clone(),
            world,
            partitions,
            outdated,
            texts,
            last_act: None,
            met,
        })
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// Whether the session is as it was loaded.
    pub fn is_unchanged(&self, key: &SessionKey) -> bool {
        self.world.session(key) == self.before.session(key)
    }

    /// The sessions that this transaction has made.
    pub fn new_sessions(&self) -> impl Iterator<Item = &SessionKey> {
        self.world.sessions().map(Session::key).filter(|key| self.before.session(key).is_none())
    }

    /// Has a job's text saved before the state is.
    pub fn keep_text(&mut self, job: JobId, text: String) {
        self.texts.push((job, text));
    }

    /// Has `act` done once the state is saved, while the lock is still held.
    pub fn after_saving(&mut self, act: impl FnOnce() + 'static) {
        self.last_act = Some(Box::new(act));
    }

    /// Gives an input to the core. A command's refusal is an error, and then nothing is saved.
    pub fn apply(&mut self, input: Input) -> Result<Response> {
        self.prepare(&input)?;
        let mut response = self.world.apply(input, &self.cx).map_err(Error::msg)?;
        self.texts.extend(response.text.take());
        Ok(response)
    }

    /// The same for the sessions that are loaded, and no others. This lets a command for all
    /// sessions take them one at a time.
    pub fn apply_to_loaded(&mut self, input: Input) -> Result<Response> {
        self.world.apply(input, &self.cx).map_err(Error::msg)
    }

    /// Loads all that an input concerns.
    pub fn prepare(&mut self, input: &Input) -> Result<()> {
        input.key().map(|key| self.load(key)).transpose()?;
        while let Some(need) =
            needs(&self.world, input, &self.cx).into_iter().find(|it| !self.met.contains(it))
        {
            self.meet(need)?;
        }
        Ok(())
    }

    pub fn load(&mut self, key: &SessionKey) -> Result<Option<&Session>> {
        if self.before.session(key).is_none()
            && self.world.session(key).is_none()
            && let Some(saved) = self.locked.load(key)?
        {
            self.partitions.insert(key.clone(), saved.partition);
            self.outdated.extend(saved.is_outdated.then(|| key.clone()));
            self.before.load(saved.session.clone());
            self.world.load(saved.session);
        }
        Ok(self.world.session(key))
    }

    pub fn session(&mut self, key: &SessionKey) -> Result<&Session> {
        self.load(key)?.context("the session is not known, or its state is gone")
    }

    /// Loads a session that is not the input's own. One that cannot be read stops only itself.
    pub fn load_other(&mut self, key: &SessionKey) {
        let _ = self.load(key);
    }

    /// Loads the session that a mark points to, and removes the mark if a crash left it behind.
    pub fn follow_mark(&mut self, mark: &Mark) {
        if self.load(&mark.session).is_ok()
            && self.before.session(&mark.session).is_none_or(|it| !Mark::all_of(it).contains(mark))
        {
            self.store.remove_mark(mark);
        }
    }

    /// Saves a session, with all its marks, even if nothing changes.
    pub fn rewrite(&mut self, key: &SessionKey) {
        self.outdated.insert(key.clone());
    }

    /// Catches up with a session, whose window, hooks or resumer may have gone without a word.
    pub fn reconcile(&mut self, key: &SessionKey) -> Result<()> {
        let store = self.store;
        let Some(session) = self.load(key)? else { return Ok(()) };
        let snapshot = snapshot::take(store, session);
        self.watching_for_missed_stops(key, Input::Reconcile(key.clone(), Box::new(snapshot)))
            .map(drop)
    }

    /// The same for the session's resumer, which gets its next step.
    pub fn wake(&mut self, key: &SessionKey, snapshot: SessionSnapshot) -> Result<Step> {
        let response =
            self.watching_for_missed_stops(key, Input::Wake(key.clone(), Box::new(snapshot)))?;
        Ok(response.step.unwrap_or(Step::Exit))
    }

    /// Catches up with the transcript alone. Returns false if there is none.
    pub fn read_transcript(&mut self, key: &SessionKey) -> Result<bool> {
        let Some(tail) = self.load(key)?.and_then(snapshot::tail) else {
            return Ok(false);
        };
        self.watching_for_missed_stops(key, Input::Transcript(key.clone(), Box::new(tail)))
            .map(|_| true)
    }

    /// Leaves a trace for `doctor` if the input shows a stop that no hook had told us of.
    fn watching_for_missed_stops(&mut self, key: &SessionKey, input: Input) -> Result<Response> {
        let unaware = |it: &Session| {
            it.queue().run().is_none()
                && it.live_turn().is_some_and(|turn| turn.unconfirmed_failure().is_none())
                && !it.turn_is_stopped()
        };
        let was_unaware = self.world.session(key).is_some_and(unaware);
        let response = self.apply(input)?;
        let stop =
            self.world.session(key).filter(|it| it.turn_is_stopped()).and_then(Session::stop);
        if was_unaware
            && stop.is_some_and(|it| it.is_limit() && self.cx.elapsed(it.at(), seconds(5)))
        {
            store::touch(&self.store.missed_path(key.harness))?;
        }
        Ok(response)
    }

    pub fn meet(&mut self, need: Need) -> Result<()> {
        if self.met.contains(&need) {
            return Ok(());
        }
        let store = self.store;
        match &need {
            Need::Session(key) => self.load_other(key),
            Need::Job(prefix) => self.load_job(prefix),
            Need::Stopped(worktree) => {
                store.stopped_in(worktree).iter().for_each(|it| self.follow_mark(it))
            }
            Need::Queued(worktree) => {
                store.queued_in(worktree).iter().for_each(|it| self.follow_mark(it))
            }
            Need::Line(account) => self.load_line(account),
            Need::AllActive => store.keys(Partition::Active).for_each(|key| self.load_other(&key)),
            Need::JobCount => {
                let elsewhere =
                    store.job_marks().filter(|it| self.before.session(&it.session).is_none());
                self.world.load_job_count(elsewhere.count());
            }
        }
        self.met.push(need);
        Ok(())
    }

    /// The index knows the pending jobs. The rest are looked for only if none of those fits.
    fn load_job(&mut self, prefix: &str) {
        let (store, prefix) = (self.store, prefix.trim().to_lowercase());
        let pending = store.job_marks().filter(|it| it.id.as_str().starts_with(&prefix));
        pending.for_each(|mark| self.load_other(&mark.session));
        let fits = |it: &Session| {
            it.queue().jobs().iter().any(|job| job.id().as_str().starts_with(&prefix))
        };
        for partition in [Partition::Active, Partition::Idle] {
            if !self.world.sessions().any(fits) {
                let found = store.keys(partition).filter(|key| {
                    store.peek(key).is_ok_and(|it| it.is_some_and(|it| fits(&it.session)))
                });
                found.for_each(|key| self.load_other(&key));
            }
        }
    }

    /// Loads the sessions that take a slot, and in order of rank enough others to fill the rest.
    fn load_line(&mut self, account: &str) {
        let now = self.cx.now;
        let mut line = self.store.line_of(account);
        line.retain(|(ticket, _)| ticket.is_in_play(now));
        line.sort_by_key(|(ticket, _)| ticket.rank(now));
        let mut wanted = self.cx.settings.max_parallel.get().saturating_add(1);
        for (ticket, mark) in line {
            if wanted == 0 {
                break;
            }
            self.follow_mark(&mark);
            let session = self.world.session(&mark.session).filter(|_| ticket != Ticket::Running);
            wanted -= u32::from(session.is_some_and(|it| it.is_in_line(&self.world, &self.cx)));
        }
    }
}
