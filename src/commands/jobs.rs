//! `cancel`, `hold`, `release` and `now`.

use anyhow::{Error, Result};

use crate::app::App;
use crate::core::{JobAction, Target};
use crate::view;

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

pub fn act(app: &App, action: JobAction, job: &str) -> Result<()> {
    let target = Target::named(job);
    let reply = app.transact(|tx| {
        if let Target::Id(prefix) = &target {
            let (key, _) = super::find_job(tx, prefix)?;
            tx.look(&key)?;
        }
        tx.world.act(action, &target, None, super::caller(), &tx.cx).map_err(Error::msg)
    })?;
    view::prose(&reply.text)
}
