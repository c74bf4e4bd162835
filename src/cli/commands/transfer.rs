//! `transfer`.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Context, Error, Result, ensure};

use crate::app::{App, Owner};
use crate::cli::lookup;
use crate::cli::shell::{self, Choices};
use crate::cli::view::terminal;
use crate::cli::which::{self, Found, Which};
use crate::core::continuation::MARKER;
use crate::core::{
    self, Conversation, Harness, Input, Presence, RunSettings, Session, TransferRoute,
};
use crate::harness::{self, brief, launch};
use crate::store::{self, Durability};

#[derive(clap::Args)]
pub struct Transfer {
    /// Where the work goes: claude, codex or opencode
    #[arg(value_name = "HARNESS")]
    to: Harness,
    #[command(flatten)]
    choices: Choices,
    /// Only print the brief that the new session would get
    #[arg(long)]
    print: bool,
    #[command(flatten, next_help_heading = "The session whose work it is")]
    which: Which,
}

impl Transfer {
    pub fn run(self, app: &mut App) -> Result<ExitCode> {
        shell::check_variables()?;
        let (cx, found) = (app.context(), self.which.find(app)?);
        let unknown = found.unknown.clone().map(|settings| {
            Session::new(
                found.key.clone(),
                settings,
                Some(Conversation::new(Presence::Closed(cx.now))),
                cx.now,
            )
        });
        let old = unknown.or_else(|| lookup::peek(app, [found.key.clone()]).next());
        let old = old.context("the session's state could not be read")?;
        let brief = brief::write(harness::adapter(old.key().harness), &old);
        if self.print {
            return terminal::print(brief.trim_end()).map(|()| ExitCode::SUCCESS);
        }

        let mut settings = self.choices.settings(self.to, &old.settings().directory, &cx)?;
        settings.title.clone_from(&old.settings().title);
        if self.choices.mode.is_none() {
            ensure!(
                io::stdin().is_terminal() && io::stdout().is_terminal(),
                "With no terminal, the new session runs headless. Say what it may do with --mode."
            );
            self.hand_over(app, &found, TransferRoute::ByHand)?;
            return self.open(app, &old, &settings, &brief);
        }
        app.owner = Owner::NewSessions;
        let route =
            TransferRoute::Headless { settings: Box::new(settings), brief, automatic: false };
        self.hand_over(app, &found, route).map(|()| ExitCode::SUCCESS)
    }

    fn hand_over(&self, app: &App, found: &Found, route: TransferRoute) -> Result<()> {
        let transfer =
            Box::new(core::Transfer { from: found.key.clone(), harness: self.to, route });
        terminal::prose(&app.transact(|tx| {
            found.load(tx)?;
            let reply = tx.apply(Input::Transfer(transfer, shell::caller()))?.reply;
            Ok(format!("{}\n{}", which::name(tx.session(&found.key)?), reply.unwrap_or_default()))
        })?)
    }

    /// Runs the harness's own interface. Anyone can read a command line, so that only names the brief.
    fn open(
        &self,
        app: &App,
        old: &Session,
        settings: &RunSettings,
        brief: &str,
    ) -> Result<ExitCode> {
        let adapter = harness::adapter(self.to);
        let path = app.store.run_dir().join(format!("{}.brief", old.key()));
        store::replace(&path, brief.as_bytes(), Durability::Atomic)?;
        let prompt = format!("{MARKER} Take over the work that is described in the brief {path}");
        let mut command = launch::command(&settings.launch, adapter.program(), &settings.directory)
            .map_err(Error::msg)?;
        let status = command.args(adapter.open_on(&prompt, self.choices.model.as_deref())).status();
        let status = status.with_context(|| format!("could not run {}", adapter.program().name))?;
        Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
