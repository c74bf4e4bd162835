//! The resumer: a detached process for one session that waits, sends its jobs in order, and exits.
//!
//! It decides nothing. It looks at the session, asks the core for the next step, and takes it.

mod headless;

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::app::App;
use crate::core::messages::{Alert, AlertKind};
use crate::core::{Context, Delivery, Harness, Order, RunSight, Session, SessionKey, Sight, Step};
use crate::harness::{self, Undelivered};
use crate::store::{Lease, Newer, Post, Shelf, Store};
use crate::{launch, notify, os, worktree};
use headless::Run;

/// The pause after a fault such as a full disk, and how long to keep trying.
const RETRY: Duration = Duration::from_secs(5);
const GIVE_UP: Duration = Duration::from_secs(24 * 3600);

struct Resumer {
    app: App,
    key: SessionKey,
    lease: Option<Lease>,
    run: Option<Run>,
    /// What came of the last step, until it is safely in the state.
    unreported: Option<Delivery>,
    /// When we first asked an unwanted run to end.
    ending_since: Option<Instant>,
    /// One resumer at a time keeps the machine awake for all.
    awake: Option<(Option<os::Awake>, Lease)>,
}

/// What can be seen of a session from outside its resumer, which alone can tell whether its own
/// child has yet to start or has gone.
pub fn sight(store: &Store, session: &Session) -> Sight {
    let attended = session.run.is_some() && store.resumer(&session.key).is_held();
    let run = match attended {
        true => RunSight::Alive { last_output: jiff::Timestamp::now() },
        false => headless::sight(store, session, None),
    };
    sight_with(run, store, session)
}

fn sight_with(run: RunSight, store: &Store, session: &Session) -> Sight {
    let adapter = harness::adapter(session.key.harness);
    Sight { record: adapter.record(session), reach: adapter.reach(store, session), run }
}

/// A resumer that a hook started lacks any credential that is hidden from hooks. If this shell has
/// one, such resumers make way for others started from here.
pub fn restart_with_our_credentials(app: &App) -> Result<()> {
    if Harness::ALL.into_iter().all(|harness| launch::hidden_credential(harness).is_none()) {
        return Ok(());
    }
    let keys = app
        .store
        .keys(Shelf::Active)
        .filter(|key| launch::hidden_credential(key.harness).is_some());
    for post in keys.map(|key| app.store.resumer(&key)).filter(Post::is_held) {
        post.send(&"make way".into())?;
        // One that is busy with a run stays.
        post.claim(Duration::from_millis(300))?;
        post.collect()?;
    }
    app.transact(|_| Ok(()))
}

pub fn run(app: App, key: SessionKey, upgraded: bool) -> Result<()> {
    let lease = {
        let _state = app.store.lock(app.patience)?;
        app.store.resumer(&key).claim(Duration::ZERO)?
    };
    if lease.is_none() {
        return Ok(());
    }
    let app = App { resuming: Some(key.clone()), ..app };
    Resumer { app, key, lease, run: None, unreported: None, ending_since: None, awake: None }
        .serve(upgraded)
}

impl Resumer {
    fn serve(mut self, upgraded: bool) -> Result<()> {
        let mut failing_since = None;
        while self.lease.is_some() {
            match self.turn() {
                Ok(()) => failing_since = None,
                Err(error) if error.is::<Newer>() && upgraded => return Err(error),
                Err(error) if error.is::<Newer>() => self.hand_over(),
                Err(error) => {
                    if failing_since.is_none() {
                        self.complain(&error);
                    }
                    if failing_since.get_or_insert_with(Instant::now).elapsed() > GIVE_UP {
                        break;
                    }
                    self.wait(RETRY);
                }
            }
        }
        Ok(())
    }

    /// An upgrade has written newer state, so the installed binary takes over. Once: if that is no
    /// newer than we are, it stops there.
    fn hand_over(&mut self) {
        self.lease = None;
        if !self.app.binary.exists() {
            self.app.binary = crate::install::NAME.into();
        }
        self.app.spawn(&["resume", &self.key.to_string(), "--upgraded"], None);
    }

    fn complain(&self, error: &anyhow::Error) {
        let message = format!("The resumer of {} is in trouble: {error:#}", self.key);
        self.app.store.log_failure(&message);
        let (harness, session) = (self.key.harness, self.key.id().to_owned());
        let title = "auto-continue".to_owned();
        let alert = Alert { event: AlertKind::Failed, title, message, harness, session, job: None };
        notify::raise(&self.app, &alert, &self.app.context().settings);
    }

    fn wait(&self, limit: Duration) {
        os::release_memory();
        self.lease.iter().for_each(|lease| lease.bell.wait(None, Some(limit)));
    }

    /// Reports the last step, asks for the next, and takes it.
    fn turn(&mut self) -> Result<()> {
        let Self { app, key, lease, run, unreported, .. } = self;
        let (step, session, cx, stay_awake) = app.transact(|tx| {
            let Some(session) = tx.load(key)? else {
                let was_expected = app.store.resumer(key).is_held();
                *lease = None;
                bail!(
                    "its state {}",
                    if was_expected { "could not be read" } else { "was deleted" }
                );
            };
            if unreported.is_none() {
                *unreported =
                    run.take_if(|run| run.has_exited()).map(|run| run.outcome(&app.store, session));
            }
            if let Some(delivery) = unreported.clone() {
                tx.world.hear(key, delivery, &tx.cx);
            }
            let session = &tx.world.sessions[key];
            let sight =
                sight_with(headless::sight(&app.store, session, run.as_mut()), &app.store, session);
            let step = tx.world.next_step(key, &sight, &tx.cx);
            let session = tx.world.sessions[key].clone();
            match &step {
                Step::Send(Order { job, text: Some(text), .. }) => {
                    app.store.save_prompt(job, text)?
                }
                // Under the state lock, or a job added just now would find us here and be stranded.
                Step::Exit if !tx.is_changed() => {
                    app.store.resumer(key).clear();
                    *lease = None;
                }
                _ => {}
            }
            Ok((step, session, tx.cx.clone(), tx.world.should_stay_awake(key, &tx.cx)))
        })?;
        self.keep_awake(stay_awake);
        self.unreported = self.take(step, &session, &cx.within(&session));
        Ok(())
    }

    fn take(&mut self, step: Step, session: &Session, cx: &Context) -> Option<Delivery> {
        let (store, adapter) = (&self.app.store, harness::adapter(self.key.harness));
        match step {
            Step::Wait(span) => {
                self.wait(span.unsigned_abs());
                let post = store.resumer(&self.key);
                if self.run.is_none() && post.has_mail() {
                    self.lease = None;
                }
                None
            }
            Step::Survey => Some(Delivery::Surveyed {
                worktree: worktree::fingerprint(&session.setup.place),
                window: adapter.sees_window(session),
            }),
            Step::Send(Order { job, headless, .. }) => {
                let path = store.prompt_path(&job);
                let text = std::fs::read_to_string(&path);
                let text = text.map_err(|error| {
                    Undelivered::NotSent(format!("could not read {path}: {error}"))
                });
                let sent = text.and_then(|text| match headless {
                    true => Run::start(store, session, &job, &text, &cx.settings).map(Some),
                    false => adapter.deliver(store, session, &job, &text).map(|()| None),
                });
                self.ending_since = None;
                match sent {
                    Ok(run) => run.map(|run| Delivery::Launched(job, self.run.insert(run).process)),
                    Err(Undelivered::NotSent(why)) => Some(Delivery::NotSent(job, why)),
                    Err(Undelivered::Rejected(why)) => Some(Delivery::Rejected(job, why)),
                }
            }
            Step::Withdraw(job) => {
                let succeeded = adapter.withdraw(store, session, &job);
                Some(Delivery::Withdrawn { job, succeeded })
            }
            Step::Terminate(process) => {
                let asked = self.ending_since.get_or_insert_with(Instant::now).elapsed();
                os::kill_tree(process, asked > Duration::from_secs(3));
                self.wait(Duration::from_millis(500));
                None
            }
            Step::Exit => None,
        }
    }

    fn keep_awake(&mut self, wanted: bool) {
        if !wanted || !os::on_mains_power() {
            self.awake = None;
        } else if self.awake.is_none() {
            let lease = Post::new(&self.app.store.run_dir(), "awake").claim(Duration::ZERO);
            self.awake = lease.ok().flatten().map(|lease| (os::Awake::begin(), lease));
        }
    }
}
