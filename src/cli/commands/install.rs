//! `install` and `root`.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;

use super::recovery;
use crate::app::App;
use crate::cli::view::findings::{self, Section};
use crate::cli::view::terminal;
use crate::cli::{accounts, shell};
use crate::core::{ArmMode, Harness};
use crate::harness::install::{Finding, Site, VERSION};
use crate::store::{self, Installation};
use crate::{harness, os};

#[derive(clap::Args)]
pub struct Install {
    /// [default: each that is present]
    #[arg(value_name = "HARNESS")]
    harnesses: Vec<Harness>,
}

impl Install {
    pub fn run(mut self, app: &App) -> Result<ExitCode> {
        if self.harnesses.is_empty() {
            self.harnesses.extend(Harness::ALL.into_iter().filter(|it| shell::has_program(*it)));
        }
        let programs = Harness::ALL.map(|it| harness::adapter(it).program().name).join(", ");
        ensure!(
            !self.harnesses.is_empty(),
            "No harness is on PATH ({programs}). To see it work without one: auto-continue demo"
        );
        let site = harness::site(&app.store, &app.binary);
        site.write_files()?;
        // Jobs that were waiting before an upgrade may have lost their resumers.
        let arm = app.patrol([])?.cx.settings.arm;

        let all = self.harnesses.iter().flat_map(|it| accounts::of(app, *it));
        let mut sections: Vec<_> = all.map(|account| set_up(app, &site, &account)).collect();
        let short_name = link_short_name(&site)
            .unwrap_or_else(|error| Finding::note(format!("{error:#}"), None));
        sections.push(Section::new(
            "Shell",
            [short_name].into_iter().chain(recovery::advice(app)).collect(),
        ));
        terminal::tell(&findings::render(&sections));
        terminal::prose(match arm {
            ArmMode::All => "\nEvery session is armed from its start, since arm is set to all.",
            ArmMode::Manual => {
                "\nTo arm every session from its start: auto-continue config set arm all"
            }
        });
        Ok(findings::exit_code(&sections))
    }
}

fn set_up(app: &App, site: &Site, account: &Installation) -> Section {
    let installed = harness::adapter(account.harness).install(&accounts::site(site, account));
    let findings = match installed
        .and_then(|left| app.store.note_installation(account, true).map(|()| left))
    {
        Ok(left) => {
            vec![Finding::ok(format!("installed the plugin, {VERSION}")), Finding::note(left, None)]
        }
        Err(error) => vec![Finding::reinstall(format!("{error:#}"), account.harness)],
    };
    Section::new(&accounts::heading(account), findings)
}

pub fn root(app: &App) -> Result<()> {
    let site = harness::site(&app.store, &app.binary);
    site.write_files()?;
    terminal::print(site.root.as_str())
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
