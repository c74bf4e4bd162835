//! `transfer`.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Context, Error, Result, ensure};

use crate::app::{App, Owner};
use crate::cli::lookup;
use crate::cli::shell::{self, Choices};
use crate::cli::view::terminal;
use crate::cli::which::{self, Found, Which};
use crate::core::{self, Conversation, Harness, Input, Presence, Session, TransferRoute};
use crate::harness::{self, brief, launch};
use crate::os;

#[derive(clap::Args)]
pub struct Transfer {
    /// Where the work goes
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
        let write_brief = || brief::write(harness::adapter(old.key().harness), &old);
        if self.print {
            return terminal::print(write_brief().trim_end()).map(|()| ExitCode::SUCCESS);
        }
        // This also refuses a mode, a model or a harness that could not work, before anything changes.
        let settings = self.choices.settings(self.to, &old.settings().directory, &cx)?;
        if self.choices.mode.is_some() {
            let (settings, brief) = (Box::new(settings), write_brief());
            app.owner = Owner::NewSessions;
            self.hand_over(
                app,
                &found,
                TransferRoute::Headless { settings, brief, automatic: false },
            )?;
            return Ok(ExitCode::SUCCESS);
        }

        ensure!(
            io::stdin().is_terminal() && io::stdout().is_terminal(),
            "With no terminal, the new session runs headless. Say what it may do with --mode."
        );
        let adapter = harness::adapter(self.to);
        let prompt = app.leave_brief(&write_brief())?;
        self.hand_over(app, &found, TransferRoute::ByHand)?;
        let mut command = launch::command(&settings.launch, adapter.program(), &settings.directory)
            .map_err(Error::msg)?;
        let status = os::run_in_foreground(
            command.args(adapter.open_on(&prompt, self.choices.model.as_deref())),
        );
        let status = status.with_context(|| format!("could not run {}", adapter.program().name))?;
        Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn hand_over(&self, app: &App, found: &Found, route: TransferRoute) -> Result<()> {
        let transfer =
            Box::new(core::Transfer { from: found.key.clone(), harness: self.to, route });
        terminal::prose(&app.transact(|tx| {
            found.load(tx)?;
            let reply = tx.apply(Input::Transfer(transfer, shell::caller()))?.reply;
            Ok(format!("{}\n{}", which::name(tx.session(&found.key)?), reply.unwrap_or_default()))
        })?);
        Ok(())
    }
}
