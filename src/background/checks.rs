//! What must hold before a claimed job leaves: the right text, the right account, the same rights.

use crate::core::{Job, JobId, Session};
use crate::harness::{self, Undelivered, launch};
use crate::store::Store;

/// Checks the account and the text. Returns the job and its text.
pub fn before_any_send<'a>(
    store: &Store,
    session: &'a Session,
    id: &JobId,
) -> Result<(&'a Job, String), Undelivered> {
    let job = session
        .queue()
        .job(id)
        .ok_or(Undelivered::NotSent("it is no longer in the queue".to_owned()))?;
    let settings = session.settings();
    let sign_ins =
        settings.launch.sign_in.clone().and_then(|then| {
            Some((then, harness::adapter(session.key().harness).sign_in(settings)?))
        });
    if sign_ins.is_some_and(|(then, now)| then != now) {
        let label = session.key().harness.label();
        let why = format!(
            "{label} is signed in to another account now; sign back in, or write in the session to use this one"
        );
        return Err(Undelivered::NotSent(why));
    }
    Ok((job, store.verified_prompt(job)?))
}

pub fn before_a_run(session: &Session) -> Result<(), Undelivered> {
    let (settings, adapter) = (session.settings(), harness::adapter(session.key().harness));
    let why = if !settings.directory.is_dir() {
        format!("its directory, {}, is gone", settings.directory)
    } else if let Some(obstacle) = &settings.launch.obstacle {
        obstacle.clone()
    } else if let Some(name) = launch::lacking_credential(&settings.launch, |name| {
        adapter.needs_credential(settings, name)
    }) {
        format!("its resumer lacks the session's {name}; release it from a shell that has it")
    } else {
        return Ok(());
    };
    Err(Undelivered::NotSent(why))
}
