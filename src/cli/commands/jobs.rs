//! `cancel`, `hold`, `release` and `now`.

use anyhow::Result;

use crate::app::{App, Owner};
use crate::cli::view::terminal;
use crate::cli::{lookup, shell};
use crate::core::{Input, JobAction, Target};

#[derive(clap::Args)]
pub struct Chosen {
    /// The job's id, a unique start of it, or "all"
    #[arg(value_name = "ID|all")]
    pub job: String,
}

#[derive(clap::Args)]
pub struct One {
    /// The job's id, or a unique start of it
    #[arg(value_name = "ID")]
    pub job: String,
}

pub fn act(app: &mut App, action: JobAction, job: &str) -> Result<()> {
    terminal::prose(&match Target::named(job) {
        Target::Id(prefix) => act_on_one(app, action, &prefix)?,
        _ => act_on_all(app, action)?,
    });
    Ok(())
}

fn act_on_one(app: &mut App, action: JobAction, prefix: &str) -> Result<String> {
    let (key, id) = lookup::peek_job(app, prefix)?;
    app.owner = Owner::Session(key.clone());
    app.transact(|tx| {
        let key = lookup::follow(tx, &key, &id)?;
        tx.reconcile(&key)?;
        let input = Input::Act(action, Target::Id(id.to_string()), shell::caller());
        Ok(tx.apply(input)?.reply.unwrap_or_default())
    })
}

/// One transaction a session, so that no hook waits long for the lock.
fn act_on_all(app: &App, action: JobAction) -> Result<String> {
    let input = || Input::Act(action, Target::All, shell::caller());
    let for_none = app.transact(|tx| tx.apply_to_loaded(input()))?.reply;
    let mut replies = Vec::new();
    for session in lookup::busy_sessions(app) {
        let response = app.transact(|tx| {
            tx.load(session.key())?;
            tx.apply_to_loaded(input())
        })?;
        replies.extend(response.reply.filter(|it| Some(it) != for_none.as_ref()));
    }
    replies.reverse();
    Ok(if replies.is_empty() { for_none.unwrap_or_default() } else { replies.join("\n") })
}
