//! `doctor`.

mod harnesses;
mod own;

use std::process::ExitCode;
use std::thread;

use anyhow::Result;

use crate::app::App;
use crate::cli::view::findings::{self, Checkup, Section};
use crate::cli::view::terminal;
use crate::core::Harness;
use crate::harness::{self, install::VERSION};

#[derive(clap::Args)]
pub struct Doctor {
    /// Also send a test notification
    #[arg(long)]
    notify: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn run(self, app: &App) -> Result<ExitCode> {
        let (site, cx) = (&harness::site(&app.store, &app.binary), &app.context());
        // This comes first, since looking at the sessions may show that a hook was missed.
        let mut ours = own::check(app, site, cx);
        ours.extend(self.notify.then(|| own::test_notification(cx)).into_iter().flatten());
        let mut sections: Vec<_> = thread::scope(|scope| {
            let checks =
                Harness::ALL.map(|it| scope.spawn(move || harnesses::check(app, site, it, cx)));
            checks.into_iter().filter_map(|check| check.join().ok()).flatten().collect()
        });
        sections.push(Section::new(&format!("auto-continue {VERSION}"), ours));

        let code = findings::exit_code(&sections);
        terminal::print(&if self.json {
            terminal::json(&Checkup::of(sections))?
        } else {
            findings::render(&sections)
        })?;
        Ok(code)
    }
}
