//! The process that takes a job to a closed session, or to a new one.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::process::Command;

use fs4::FileExt;

use super::checks;
use crate::core::{JobId, Session, Settings};
use crate::harness::{self, Headless, Judgement, Send, Undelivered, launch};
use crate::os;
use crate::store::Store;

pub enum Plan {
    Run {
        command: Box<Command>,
        /// The id that the command gives a new session.
        new_session: Option<String>,
    },
    Call(fn(&Session) -> anyhow::Result<Judgement>),
}

pub fn plan(
    store: &Store,
    session: &Session,
    id: &JobId,
    user: &Settings,
) -> Result<Plan, Undelivered> {
    let (key, settings) = (session.key(), session.settings());
    let adapter = harness::adapter(key.harness);
    if key.is_warmup() {
        let _ = os::create_private_dir(&settings.directory);
    }
    let (job, text) = checks::before_any_send(store, session, id)?;
    checks::before_a_run(session)?;

    let (mut input, mut new_session) = (None, None);
    // The user's own command is told a session's id, so it can only serve one that exists.
    let mut command = if let Some(script) =
        user.send.get(&key.harness).filter(|_| session.conversation().is_some())
    {
        let mut command = os::shell(script, &[key.id(), store.prompt_path(id).as_str()]);
        launch::prepare(&mut command, &settings.launch, adapter.program())
            .current_dir(&settings.directory);
        command
    } else {
        let mut command = launch::command(&settings.launch, adapter.program(), &settings.directory)
            .map_err(Undelivered::NotSent)?;
        let extra = user.headless_args.get(&key.harness).map_or(&[][..], Vec::as_slice);
        let headless = match adapter.warmup().filter(|_| key.is_warmup()) {
            Some(arguments) => Headless::run(arguments(settings)?),
            None => adapter.headless(&Send { session, job, text: &text, extra })?,
        };
        match headless {
            Headless::Call(call) => return Ok(Plan::Call(call)),
            Headless::Run { arguments, input: text, new_session: id } => {
                command.args(arguments);
                (input, new_session) = (text, id);
            }
        }
        launch::lend_hidden_credential(&mut command, settings, adapter.program());
        command
    };
    let stdin = standard_input(store, id, input)
        .map_err(|error| Undelivered::NotSent(format!("could not open its text: {error}")))?;
    command.stdin(stdin).env(harness::OWN_RUN, key.to_string()).env("PWD", &settings.directory);
    Ok(Plan::Run { command: Box::new(command), new_session })
}

fn standard_input(store: &Store, job: &JobId, instead: Option<String>) -> io::Result<File> {
    if let Some(text) = instead {
        let mut file = tempfile::tempfile_in(store.run_dir())?;
        file.write_all(text.as_bytes())?;
        return file.rewind().map(|()| file);
    }
    // The lock lasts as long as the harness has the file open, which shows a run that has outlived
    // its runner. On Windows a lock would keep the harness out.
    let prompt = File::open(store.prompt_path(job))?;
    if cfg!(unix) {
        let _ = FileExt::try_lock(&prompt);
    }
    Ok(prompt)
}
