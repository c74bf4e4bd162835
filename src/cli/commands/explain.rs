//! `explain`.

use anyhow::{Context as _, Result, ensure};
use jiff::Timestamp;

use crate::app::App;
use crate::cli::view::{Explanation, explain, terminal};
use crate::core::{Context, parse};
use crate::os;

#[derive(clap::Args)]
pub struct Explain {
    /// When the message was printed [default: now]
    #[arg(long, value_name = "RFC3339")]
    now: Option<Timestamp>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Explain {
    pub fn run(self, app: &App) -> Result<()> {
        let input = os::read_stdin(32 << 20)?.context("The message is larger than 32 MiB.")?;
        let cx = app.context();
        let cx = Context { now: self.now.unwrap_or(cx.now), ..cx };
        ensure!(
            crate::core::Moment::from_epoch(cx.now.as_second()).is_some(),
            "--now must lie in this century."
        );
        let failure = parse::failure(&String::from_utf8_lossy(&input), cx.now, &cx.zone());
        terminal::print(&match self.json {
            true => terminal::json(&Explanation::of(&failure))?,
            false => explain::render(&failure, &cx),
        })
    }
}
