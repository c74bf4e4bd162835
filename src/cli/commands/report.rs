//! `report`.

use anyhow::{Error, Result};

use crate::app::App;
use crate::cli::view::{Night, terminal};
use crate::core::parse;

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
        let since = parse::moment_before(&self.since, cx.now, &cx.zone()).map_err(Error::msg)?;
        let overview = app.patrol(app.store.idle_since(since))?;
        let night = Night::of(&overview, &app.store, since);
        terminal::print(&if self.json {
            terminal::json(&night)?
        } else {
            night.render(&overview.cx)
        })
    }
}
