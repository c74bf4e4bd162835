//! `install` and `root`.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;

use crate::app::App;
use crate::core::Harness;
use crate::install::{self, Finding, Site};
use crate::view::{self, findings::Section};
use crate::{harness, os, store};

#[derive(clap::Args)]
pub struct Install {
    /// claude, codex, opencode or cursor
    #[arg(value_name = "HARNESS")]
    harnesses: Vec<Harness>,
}

impl Install {
    pub fn run(mut self, app: &App) -> Result<ExitCode> {
        if self.harnesses.is_empty() {
            self.harnesses
                .extend(Harness::ALL.into_iter().filter(|it| install::find(*it).is_some()));
        }
        let programs = Harness::ALL.map(|it| harness::adapter(it).environment().program).join(", ");
        ensure!(
            !self.harnesses.is_empty(),
            "No harness is on PATH ({programs}). To see it work without one: auto-continue demo"
        );
        let site = Site::of(app);
        site.write_files()?;
        // Jobs that were waiting before an upgrade may have lost their resumers.
        app.transact(|_| Ok(()))?;

        let set_up = |harness: &Harness| {
            let findings = match harness::adapter(*harness).install(&site) {
                Ok(left) => vec![
                    Finding::ok(format!("installed the plugin, {}", install::VERSION)),
                    Finding::note(left, None),
                ],
                Err(error) => vec![Finding::reinstall(format!("{error:#}"), *harness)],
            };
            Section::new(harness.label(), findings)
        };
        let mut sections: Vec<_> = self.harnesses.iter().map(set_up).collect();
        let mut shell = vec![
            link_short_name(&site)
                .unwrap_or_else(|error| Finding::note(format!("{error:#}"), None)),
        ];
        shell.extend(super::recovery::advice(app));
        sections.push(Section::new("Shell", shell));
        view::print(&view::findings::render(&sections))?;
        Ok(view::findings::exit_code(&sections))
    }
}

pub fn root(app: &App) -> Result<()> {
    let site = Site::of(app);
    site.write_files()?;
    view::print(site.root.as_str())
}

/// Where `ac` belongs, and whether what is there is ours.
pub fn short_name(site: &Site) -> (Utf8PathBuf, bool) {
    let link = site.binary.with_file_name("ac");
    let is_ours =
        link.read_link_utf8().is_ok_and(|target| target.file_name() == site.binary.file_name());
    (link, is_ours)
}

fn link_short_name(site: &Site) -> Result<Finding> {
    ensure!(
        cfg!(unix),
        "there is no short name here, since ac is PowerShell's own for Add-Content"
    );
    let (link, is_ours) = short_name(site);
    ensure!(
        is_ours || !link.is_symlink() && !link.exists(),
        "{link} is another program, so there is no short name"
    );
    store::remove(&link)?;
    os::link(&site.binary, &link)
        .with_context(|| format!("could not add the short name {link}"))?;
    Ok(match which::which("ac") {
        Ok(first) if first != link => Finding::note(
            format!("linked {link}, but {} comes first on PATH", first.display()),
            None,
        ),
        Ok(_) => Finding::ok("ac is short for auto-continue"),
        Err(_) => Finding::note(format!("linked {link}, but its folder is not on PATH"), None),
    })
}
