//! `list`.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use anyhow::Result;

use crate::app::App;
use crate::store::Shelf;
use crate::view::{self, list::Listing};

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
}

impl List {
    pub fn run(self, app: &App) -> Result<()> {
        if !self.watch {
            return view::print(&self.render(app)?);
        }
        let mut shown = String::new();
        loop {
            let text = self.render(app)?;
            if text != shown && std::io::stdout().is_terminal() {
                // Home, and erase below: clearing the whole screen would fill the scrollback.
                std::io::stdout().write_all(b"\x1b[H\x1b[J")?;
            }
            if text != shown {
                view::print(&text)?;
            }
            shown = text;
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    fn render(&self, app: &App) -> Result<String> {
        let (world, cx) = app.transact(|tx| {
            if self.all {
                tx.load_shelf(Shelf::Idle)?;
            }
            Ok((tx.world.clone(), tx.cx.clone()))
        })?;
        let listing = Listing::of(&world, self.all, &cx);
        if self.json {
            view::json(&listing.with_prompts(&app.store))
        } else {
            Ok(listing.render(&cx))
        }
    }
}
