//! `show`.

use anyhow::{Error, Result};

use crate::app::App;
use crate::cli::lookup;
use crate::cli::view::{JobDetails, terminal};
use crate::core::Need;

#[derive(clap::Args)]
pub struct Show {
    /// The job's id, or a unique start of it
    #[arg(value_name = "ID")]
    job: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Show {
    pub fn run(self, app: &App) -> Result<()> {
        let (key, id) = lookup::peek_job(app, &self.job)?;
        let (world, cx) = app.transact(|tx| {
            let key = lookup::follow(tx, &key, &id)?;
            tx.reconcile(&key)?;
            // The reason that it waits may lie with another session.
            let session = tx.session(&key)?;
            let worktree =
                key.is_awaiting().then(|| Need::Queued(session.settings().worktree.clone()));
            [Need::Line(session.account())]
                .into_iter()
                .chain(worktree)
                .try_for_each(|need| tx.meet(need))?;
            Ok((tx.world().clone(), tx.cx.clone()))
        })?;
        let (session, job) = world.find_job(id.as_str()).map_err(Error::msg)?;
        let details = JobDetails::of(&world, session, job, &app.store, &cx);
        terminal::print(&if self.json { terminal::json(&details)? } else { details.render(&cx) })
    }
}
