//! `report`.

use anyhow::{Error, Result};

use crate::app::App;
use crate::core::parse;
use crate::view::{self, report::Night};

#[derive(clap::Args)]
pub struct Report {
    /// How far back to look: 8h, 10pm, or RFC 3339
    #[arg(long, value_name = "TIME", default_value = "24h")]
    since: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Report {
    pub fn run(self, app: &App) -> Result<()> {
        let cx = app.context();
        let since = parse::moment_before(&self.since, cx.now, &(cx.zone)()).map_err(Error::msg)?;
        let idle = app.store.idle_since(since);
        let night = app.transact(|tx| {
            idle.iter().for_each(|key| drop(tx.load(key)));
            Ok(Night::of(&tx.world, since, &tx.cx))
        })?;
        view::print(&if self.json { view::json(&night)? } else { night.render(&cx) })
    }
}
