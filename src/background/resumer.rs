//! The resumer: a detached process for one session that waits, sends its jobs in order, and exits.
//!
//! It decides nothing. It looks at the session, asks the core for the next step, and takes it.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::lookout::{self, Lookout};
use super::steps;
use crate::app::{App, BARE, Owner, strength};

use crate::core::{Input, Session, SessionKey, Step, messages};
use crate::store::{self, Lease, Newer};
use crate::transaction::{Transaction, snapshot};
use crate::{harness, os};

/// The argument of a resumer that an older version has handed its session to.
pub const UPGRADED: &str = "--upgraded";

/// The pause after a fault such as a full disk, and how long to keep trying.
const RETRY: Duration = Duration::from_secs(5);
const GIVE_UP: Duration = Duration::from_secs(24 * 3600);

/// How long the resumer that has been asked to make way may take over its last step.
const MAKING_WAY: Duration = Duration::from_secs(120);

/// The longest sleep, in seconds, for a resumer whose bell has been deleted. Each picks its own, so
/// that those which started together do not wake together.
const LONGEST_SLEEP: Range<u64> = 6 * 3600..12 * 3600;

struct Resumer {
    app: App,
    key: SessionKey,
    lease: Option<Lease>,
    lookout: Option<Lookout>,
    /// What came of the last step, until it is safely in the state.
    unreported: Option<Input>,
    /// When the files of our headless run were last written, and the time awake at which we saw that.
    last_output: Option<([Option<Timestamp>; 2], Duration)>,
    /// When we first asked an unwanted run to end.
    ending_since: Option<Instant>,
}

pub fn run(mut app: App, key: SessionKey, upgraded: bool) -> Result<()> {
    let inbox = app.store.resumer(&key);
    let Some(lease) = inbox.claim(Some(MAKING_WAY))? else { return Ok(()) };
    inbox.collect()?;
    let session = app.store.peek(&key).ok().flatten().filter(|_| app.owner != Owner::Nobody);
    inbox.leave_note(&session.map_or(BARE.to_owned(), |it| strength(&it.session).to_string()));
    if let Err(error) = os::outlive_logout() {
        app.store.log_failure(&format!("a logout will end the resumer of {key}: {error:#}"));
    }
    app.resuming = Some(key.clone());
    let mut resumer = Resumer {
        app,
        key,
        lease: Some(lease),
        lookout: None,
        unreported: None,
        last_output: None,
        ending_since: None,
    };
    let served = resumer.serve(upgraded);
    (resumer.lease, resumer.lookout) = (None, None);
    lookout::find_successor(&resumer.app.store);
    served
}

impl Resumer {
    fn serve(&mut self, upgraded: bool) -> Result<()> {
        let mut failing_since = None;
        while self.lease.is_some() {
            match self.turn() {
                Ok(()) => failing_since = None,
                Err(error) if error.is::<Newer>() && upgraded => return Err(error),
                Err(error) if error.is::<Newer>() => self.hand_over(),
                Err(error) => {
                    if failing_since.is_none() {
                        let message =
                            format!("The resumer of {} is in trouble: {error:#}", self.key);
                        self.app.report_fault(&self.key, message);
                    }
                    if failing_since.get_or_insert_with(Instant::now).elapsed() > GIVE_UP {
                        break;
                    }
                    self.sleep(None, Some(RETRY));
                }
            }
        }
        Ok(())
    }

    /// Reports the last step, asks for the next, and takes it.
    fn turn(&mut self) -> Result<()> {
        let Self { app, key, lease, unreported, last_output, .. } = self;
        let next = app.transact(|tx| {
            let inbox = app.store.resumer(key);
            // A queue that has got its session lives on under that session's key.
            if tx.load(key)?.is_none() && !key.is_awaiting() {
                *lease = None;
                bail!("its state was deleted, or could not be read");
            }
            if let Some(input) = unreported.clone() {
                tx.apply(input)?;
            }
            // Another resumer, with more of the session's environment, is waiting for the lease.
            if inbox.has_mail() && unreported.is_none() {
                *lease = None;
                return Ok(None);
            }
            let step = next_step(tx, app, key, last_output)?;
            // Under the state lock, or a job added just now would find us here and be stranded.
            if step == Step::Exit && tx.is_unchanged(key) && !inbox.has_mail() {
                inbox.clear();
                *lease = None;
            }
            Ok(tx.world().session(key).cloned().map(|session| (step, session)))
        })?;
        self.unreported = None;
        match next {
            Some((Step::Wait { until, poll }, session)) => {
                drop(session);
                self.ending_since = None;
                self.sleep(until, poll.map(|it| it.unsigned_abs()));
            }
            Some((Step::Terminate, session)) => {
                steps::terminate(
                    &self.app,
                    &session,
                    self.ending_since.get_or_insert_with(Instant::now).elapsed(),
                );
                self.sleep(None, Some(Duration::from_millis(500)));
            }
            Some((step, session)) => self.unreported = steps::take(&self.app, step, &session),
            None => {}
        }
        Ok(())
    }

    fn sleep(&mut self, until: Option<Timestamp>, at_most: Option<Duration>) {
        let Some(lease) = &self.lease else { return };
        self.lookout = self.lookout.take().or_else(|| Lookout::claim(&self.app.store));
        if let Some(lookout) = &mut self.lookout {
            lookout.look_around(&self.app);
        }
        self.app.reap();
        os::release_memory();
        let longest = match self.lookout {
            Some(_) => lookout::ROUND,
            None => Duration::from_secs(fastrand::u64(LONGEST_SLEEP)),
        };
        lease.bell.wait(until, at_most.into_iter().chain([longest]).min());
    }

    /// An upgrade has written newer state, so the installed binary takes over. Once: if that is no
    /// newer than we are, it stops there.
    fn hand_over(&mut self) {
        self.lease = None;
        if !self.app.binary.exists() {
            self.app.binary = messages::SHELL.into();
        }
        let mut command = self.app.command(&["resume", &self.key.to_string(), UPGRADED]);
        self.app.spawn(command.args((self.app.owner == Owner::Nobody).then_some(BARE)), None);
    }
}

fn next_step(
    tx: &mut Transaction,
    app: &App,
    key: &SessionKey,
    last_output: &mut Option<([Option<Timestamp>; 2], Duration)>,
) -> Result<Step> {
    let Some(session) = tx.world().session(key) else { return Ok(Step::Exit) };
    let mut snapshot = snapshot::take(&app.store, session);
    if let Some(active_at) = &mut snapshot.run_active_at {
        // Silence is measured in time awake, so that neither a suspend nor a clock change counts.
        let (written, now) = (output_times(app, session), os::awake_time());
        let since =
            last_output.filter(|(seen, _)| *seen == written).map_or(now, |(_, since)| since);
        *last_output = Some((written, since));
        *active_at = tx.cx.now.checked_sub(now.saturating_sub(since))?;
    }
    let step = tx.wake(key, snapshot)?;
    if let Step::Send(request) = &step {
        if let Some(text) = &request.text {
            tx.keep_text(request.job.clone(), text.clone());
        }
        if request.headless {
            app.store.runner(&request.job).announce();
        }
    }
    Ok(step)
}

fn output_times(app: &App, session: &Session) -> [Option<Timestamp>; 2] {
    let log = session.queue().run().map(|run| app.store.log_path(&run.job));
    let transcript = harness::adapter(session.key().harness).transcript(session);
    [log, transcript].map(|path| store::modified(&path?))
}
