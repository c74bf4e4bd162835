//! Sending a job to a closed session, by running its harness with the prompt on standard input.

use std::fs::{self, File};
use std::io;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, OnceLock};
use std::thread;

use fs4::FileExt;

use crate::core::{Delivery, Ending, JobId, RunSight, Session, Settings};
use crate::harness::{self, Undelivered};
use crate::store::{self, Post, Store};
use crate::{launch, os};

pub struct Run {
    pub process: u32,
    job: JobId,
    /// Where this attempt's output begins in the job's log.
    log_start: u64,
    exit: Arc<OnceLock<io::Result<ExitStatus>>>,
}

impl Run {
    pub fn start(
        store: &Store,
        session: &Session,
        job: &JobId,
        text: &str,
        settings: &Settings,
    ) -> Result<Self, Undelivered> {
        let mut command = command(store, session, job, text, settings)?;
        let mut spawn = || {
            // The lock lasts as long as the harness has the file open, so a later resumer can tell
            // whether the run outlived this one. On Windows a lock would keep the harness out.
            let prompt = File::open(store.prompt_path(job))?;
            if cfg!(unix) {
                let _ = FileExt::try_lock(&prompt);
            }
            let log = store.open_log(job)?;
            let log_start = log.metadata()?.len();
            command.stdin(prompt).stdout(log.try_clone()?).stderr(log);
            io::Result::Ok((os::detach(&mut command).spawn()?, log_start))
        };
        let (mut child, log_start) = spawn().map_err(|error| {
            Undelivered::NotSent(format!("could not start the harness: {error}"))
        })?;

        let run = Self { process: child.id(), job: job.clone(), log_start, exit: Arc::default() };
        let (exit, post) = (Arc::clone(&run.exit), store.resumer(&session.key));
        thread::spawn(move || {
            exit.get_or_init(|| child.wait());
            post.ring();
        });
        Ok(run)
    }

    pub fn has_exited(&self) -> bool {
        self.exit.get().is_some()
    }

    pub fn outcome(self, store: &Store, session: &Session) -> Delivery {
        let start = self.log_start.saturating_sub(store.trim_log(&self.job));
        let log = store.read_log(&self.job, 0).unwrap_or_default();
        let redact = |bytes| launch::redact(session, &String::from_utf8_lossy(bytes));
        let (earlier, output) = log.split_at(log.len().min(start as usize));
        let (earlier, output) = (redact(earlier), redact(output));
        let ending = if output.is_empty() || output.ends_with('\n') { "" } else { "\n" };
        let _ = fs::write(store.log_path(&self.job), format!("{earlier}{output}{ending}"));

        // Our own lines about the job lie among the harness's.
        let ours = format!("Z {} (", self.job);
        let output: Vec<_> = output.lines().filter(|line| !line.contains(&ours)).collect();
        let status = self.exit.get().and_then(|exit| exit.as_ref().ok());
        let adapter = harness::adapter(session.key.harness);
        let mut ending = adapter.judge(status.is_some_and(ExitStatus::success), &output.join("\n"));
        if let (Ending::Failed { failure, .. }, Some(status)) = (&mut ending, status)
            && failure.message.is_empty()
        {
            failure.message = format!("the harness printed nothing and ended with {status}");
        }
        Delivery::Exited(ending, adapter.record(session).map(Box::new))
    }
}

fn command(
    store: &Store,
    session: &Session,
    job: &JobId,
    text: &str,
    settings: &Settings,
) -> Result<Command, Undelivered> {
    let (harness, setup) = (session.key.harness, &session.setup);
    let adapter = harness::adapter(harness);
    if session.key.is_warmup() {
        let _ = os::create_private_dir(&setup.directory);
    }
    if !setup.directory.is_dir() {
        return Err(Undelivered::NotSent(format!("its directory, {}, is gone", setup.directory)));
    }
    launch::check_credentials(session).map_err(Undelivered::NotSent)?;

    let mut command;
    if let Some(script) = settings.send.get(&harness).filter(|_| !session.key.is_warmup()) {
        command = os::shell(script, &[session.key.id(), store.prompt_path(job).as_str()]);
        launch::prepare(&mut command, &setup.launch, harness).current_dir(&setup.directory);
    } else {
        command = launch::command(&setup.launch, harness, &setup.directory)
            .map_err(Undelivered::NotSent)?;
        launch::lend_hidden_credential(&mut command, session);
        match adapter.warmup().filter(|_| session.key.is_warmup()) {
            Some(arguments) => command.args(arguments(session)?),
            None => {
                let extra = settings.headless_args.get(&harness).map_or(&[][..], Vec::as_slice);
                command.args(adapter.headless(session, text, extra)?)
            }
        };
    }
    command.env(harness::OWN_RUN, session.key.to_string()).env("PWD", &setup.directory);
    Ok(command)
}

/// Whether the session's headless run is alive: our own child, or one that outlived its resumer.
pub fn sight(store: &Store, session: &Session, own: Option<&mut Run>) -> RunSight {
    let Some(run) = &session.run else { return RunSight::Absent };
    if own.is_none() && !Post::is_locked(&store.prompt_path(&run.job)) {
        return RunSight::Absent;
    }
    let dropped = store.trim_log(&run.job);
    if let Some(own) = own {
        own.log_start = own.log_start.saturating_sub(dropped);
    }
    RunSight::Alive { last_output: store::modified(&store.log_path(&run.job)).unwrap_or_default() }
}
