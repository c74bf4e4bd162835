//! `list`.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use anyhow::Result;

use crate::app::App;
use crate::cli::view::{Listing, line, terminal};
use crate::store::Partition;

#[derive(clap::Args)]
pub struct List {
    /// Include unarmed sessions and finished jobs
    #[arg(long)]
    all: bool,
    /// Keep the list live
    #[arg(long)]
    watch: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print one line for a status bar, and nothing if nothing is pending
    #[arg(long, conflicts_with_all = ["all", "watch", "json"])]
    line: bool,
}

impl List {
    pub fn run(self, app: &App) -> Result<()> {
        if self.line {
            let jobs: Vec<_> = app.store.job_marks().collect();
            return line::render(&jobs, || app.context()).map_or(Ok(()), |it| terminal::print(&it));
        } else if !self.watch {
            return terminal::print(&self.render(app)?);
        }
        let mut shown = String::new();
        loop {
            let text = self.render(app)?;
            if text != shown && std::io::stdout().is_terminal() {
                // Home, and erase below: clearing the whole screen would fill the scrollback.
                std::io::stdout().write_all(b"\x1b[H\x1b[J")?;
            }
            if text != shown && !terminal::offer(&text)? {
                return Ok(());
            }
            shown = text;
            app.reap();
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    fn render(&self, app: &App) -> Result<String> {
        let idle = self.all.then(|| app.store.keys(Partition::Idle));
        let overview = app.patrol(idle.into_iter().flatten())?;
        let listing = Listing::of(&overview, &app.store, self.all);
        if self.json {
            terminal::json(&listing.with_prompts(&app.store))
        } else {
            Ok(listing.render(&overview.cx))
        }
    }
}
