//! The runner: the parent of one headless run. It logs the output, reports the end, and on request
//! ends all that the run has started. The resumer can be replaced or killed without harm to it.

use std::io::{self, PipeReader, Read};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::command::{self, Plan};
use super::output::Output;
use crate::app::{App, Owner};
use crate::core::{Delivery, Ending, Input, Job, JobId, Presence, Session, SessionKey};
use crate::harness::{self, Judgement, Undelivered, changes, launch};
use crate::os;
use crate::store::{Inbox, Lease};
use crate::transaction::snapshot;

/// How long the run has to end by itself, once it has been asked.
const GRACE: Duration = Duration::from_secs(3);

/// How long to wait for the rest of the output. A server that the run has left may keep the pipe open.
const LAST_OUTPUT: Duration = Duration::from_millis(500);

/// How long to keep trying to save a report, which a full disk may prevent.
const KEEP_TRYING: Duration = Duration::from_secs(3600);

/// Every happening rings the bell. This is for a bell whose file has been deleted.
const LOOK_AGAIN: Duration = Duration::from_secs(5);

enum Happening {
    SessionNamed(String),
    Exited(io::Result<ExitStatus>),
}

struct Runner {
    app: App,
    key: SessionKey,
    job: JobId,
    inbox: Inbox,
}

pub fn run(app: App, key: SessionKey, job: JobId) -> Result<()> {
    let inbox = app.store.runner(&job);
    let Some(lease) = inbox.claim(Some(Duration::from_secs(5)))? else { return Ok(()) };
    inbox.collect()?;
    inbox.leave_note("running");
    let mut runner = Runner { app, key, job, inbox };
    let report = runner.send(&lease);
    let saved =
        report.and_then(|report| report.map_or(Ok(()), |report| runner.report_last(&report)));
    drop(lease);
    runner.app.store.resumer(&runner.key).ring();
    saved
}

impl Runner {
    /// Returns what came of the job, unless it was withdrawn before it left.
    fn send(&mut self, lease: &Lease) -> Result<Option<Delivery>> {
        let (session, store) = (self.session()?, &self.app.store);
        let cx = self.app.context().within(session.settings());
        let plan = match command::plan(store, &session, &self.job, &cx.settings) {
            Ok(plan) => plan,
            Err(undelivered) => return Ok(Some(undelivered.into_delivery(self.job.clone()))),
        };
        if self.app.owner == Owner::Nobody {
            store.log(
                &self.job,
                "running with a minimal environment, plus what was recorded for the session",
            );
        }
        if !self.key.is_warmup() {
            changes::note_baseline(
                &session.settings().worktree.path,
                &store.baseline_dir(&self.job),
            );
        }
        let adapter = harness::adapter(self.key.harness);
        let judgement = match plan {
            Plan::Call(call) => {
                if !self.launch(|| Ok(std::process::id()))? {
                    return Ok(None);
                }
                call(&session).unwrap_or_else(|error| adapter.judge(false, &format!("{error:#}")))
            }
            Plan::Run { command, new_session } => match self.start(*command) {
                Ok(Some((child, pipe))) => self.attend(lease, &session, child, pipe, new_session),
                Ok(None) => return Ok(None),
                Err(error) => {
                    return Ok(Some(Undelivered::from(error).into_delivery(self.job.clone())));
                }
            },
        };
        let Judgement { ending, last_message } = judgement;
        let tail = self
            .discover()
            .ok()
            .filter(|it| it.conversation().is_some())
            .and_then(|it| snapshot::tail(&it));
        Ok(Some(Delivery::Exited { ending, last_message, tail: tail.map(Box::new) }))
    }

    fn session(&self) -> Result<Session> {
        Ok(self.app.store.peek(&self.key)?.context("the session's state is gone")?.session)
    }

    /// Calls `begin` under the state lock, so that no cancel can come between the last look and the
    /// start. Returns false if the job is no longer to be sent.
    fn launch(&self, begin: impl FnOnce() -> Result<u32>) -> Result<bool> {
        self.app.transact(|tx| {
            let is_wanted = tx.session(&self.key)?.queue().job(&self.job).is_some_and(Job::is_sent);
            if is_wanted {
                tx.apply(Input::Delivery(
                    self.key.clone(),
                    Delivery::Launched(self.job.clone(), begin()?),
                ))?;
            }
            Ok(is_wanted)
        })
    }

    fn start(&self, mut command: Command) -> Result<Option<(Child, PipeReader)>> {
        os::adopt_orphans();
        let (reader, writer) = io::pipe()?;
        command.stdout(writer.try_clone()?).stderr(writer);
        let mut child = None;
        let launched = self.launch(|| {
            Ok(child
                .insert(os::detach(&mut command).spawn().context("could not start the harness")?)
                .id())
        });
        // A run that has started must be seen through, even if that could not be saved.
        child.map_or(launched.map(|_| None), |child| Ok(Some((child, reader))))
    }

    fn attend(
        &mut self,
        lease: &Lease,
        session: &Session,
        mut child: Child,
        pipe: PipeReader,
        new_session: Option<String>,
    ) -> Judgement {
        let log = self.app.store.open_log(&self.job).ok();
        let output =
            Arc::new(Mutex::new(Output::new(log, launch::secrets(&session.settings().launch))));
        let (sender, happenings) = mpsc::channel();
        let awaits_name = self.key.is_awaiting() && new_session.is_none();
        let pumped = self.pump(pipe, Arc::clone(&output), awaits_name.then(|| sender.clone()));
        let inbox = self.inbox.clone();
        thread::spawn(move || {
            let _ = sender.send(Happening::Exited(os::wait_and_reap(&mut child)));
            inbox.ring();
        });
        if let Some(id) = new_session {
            self.adopt(&id);
        }
        let status = loop {
            match happenings.try_recv() {
                Ok(Happening::Exited(status)) => break status.ok(),
                Ok(Happening::SessionNamed(id)) => self.adopt(&id),
                Err(_) if self.inbox.collect().is_ok_and(|mail| !mail.is_empty()) => {
                    os::end_descendants_except(GRACE, is_ours)
                }
                Err(_) => lease.bell.wait(None, Some(LOOK_AGAIN)),
            }
        };
        let _ = pumped.recv_timeout(LAST_OUTPUT);
        if let Ok(Happening::SessionNamed(id)) = happenings.try_recv() {
            self.adopt(&id);
        }
        let end = output.lock().unwrap_or_else(PoisonError::into_inner).finish();
        let mut judgement =
            harness::adapter(self.key.harness).judge(status.is_some_and(|it| it.success()), &end);
        if let (Ending::Failed { failure, .. }, Some(status)) = (&mut judgement.ending, status)
            && failure.message.is_empty()
        {
            failure.message = format!("the harness printed nothing and ended with {status}");
        }
        judgement
    }

    /// Copies the pipe to `output` in a thread, whose end closes the channel that is returned.
    fn pump(
        &self,
        mut pipe: PipeReader,
        output: Arc<Mutex<Output>>,
        mut for_name: Option<Sender<Happening>>,
    ) -> Receiver<()> {
        let (inbox, harness, (alive, ended)) =
            (self.inbox.clone(), self.key.harness, mpsc::channel());
        thread::spawn(move || {
            let (_alive, mut buffer) = (alive, vec![0; 64 << 10]);
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                let lines =
                    output.lock().unwrap_or_else(PoisonError::into_inner).take(&buffer[..count]);
                let id = for_name.as_ref().and_then(|_| {
                    lines.lines().find_map(|line| harness::adapter(harness).session_in(line))
                });
                if let Some((id, sender)) = id.and_then(|id| Some((id, for_name.take()?))) {
                    let _ = sender.send(Happening::SessionNamed(id));
                    inbox.ring();
                }
            }
        });
        ended
    }

    /// The run has made the session with this id, so the queue goes on under that.
    fn adopt(&mut self, id: &str) {
        let Ok(made) = SessionKey::new(self.key.harness, id) else { return };
        let moved = self.app.transact(|tx| {
            tx.apply(Input::Delivery(self.key.clone(), Delivery::SessionMade(made.clone())))?;
            Ok(tx.world().session(&self.key).is_none())
        });
        if moved.is_ok_and(|moved| moved) {
            if self.app.owner != Owner::Nobody {
                self.app.owner = Owner::Session(made.clone());
            }
            self.key = made;
        }
    }

    /// The hooks of our own run tell us nothing, so a new session's transcript has to be looked for.
    fn discover(&self) -> Result<Session> {
        let session = self.session()?;
        if session.conversation().is_none() || session.settings().transcript.is_some() {
            return Ok(session);
        }
        let mut found = session.settings().clone();
        harness::adapter(self.key.harness).discover(self.key.id(), &mut found);
        self.app.transact(|tx| {
            let mut settings = Box::new(tx.session(&self.key)?.settings().clone());
            settings.transcript = found.transcript;
            tx.apply(Input::Describe {
                key: self.key.clone(),
                settings,
                presence: Presence::Headless(tx.cx.now),
            })?;
            tx.session(&self.key).cloned()
        })
    }

    /// Our files go under the state lock, before a runner for the job's next attempt can be announced.
    fn report_last(&self, report: &Delivery) -> Result<()> {
        let started = Instant::now();
        loop {
            let saved = self.app.transact(|tx| {
                tx.apply(Input::Delivery(self.key.clone(), report.clone()))?;
                tx.after_saving({
                    let inbox = self.inbox.clone();
                    move || inbox.clear()
                });
                Ok(())
            });
            match saved {
                Err(_) if started.elapsed() < KEEP_TRYING && self.app.store.has(&self.key) => {
                    thread::sleep(Duration::from_secs(2))
                }
                saved => return saved,
            }
        }
    }
}

/// Whether the process is one of ours that was started from within the run. A hook may be what
/// ended the job, and must still start the resumers that follow from that.
fn is_ours(process: u32) -> bool {
    let arguments = os::arguments_of(process).unwrap_or_default();
    let is_our_program = arguments.first().is_some_and(|it| {
        it.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with("auto-continue"))
    });
    is_our_program
        && matches!(
            arguments.get(1).map(String::as_str),
            Some("hook" | "resume" | "run" | "notify" | "patrol" | "sweep")
        )
}
