//! Running the command that was typed.

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use super::arguments::{Cli, Command};
use super::commands::{demo, install, jobs, recovery};
use super::view::terminal;
use crate::app::App;
use crate::core::JobAction;
use crate::hook;
use crate::store::Store;

pub fn run() -> ExitCode {
    let cli = Cli::parse();
    dispatch(cli.command.unwrap_or(Command::List(cli.list))).unwrap_or_else(|error| {
        terminal::complain(&error);
        ExitCode::FAILURE
    })
}

fn dispatch(command: Command) -> Result<ExitCode> {
    let app = &mut App::new(Store::locate()?)?;
    match command {
        Command::On(it) => it.run(app)?,
        Command::Off(it) => it.run(app)?,
        Command::Add(it) => return it.run(app),
        Command::List(it) => it.run(app)?,
        Command::Show(it) => it.run(app)?,
        Command::Edit(it) => it.run(app)?,
        Command::Cancel(it) => jobs::act(app, JobAction::Cancel, &it.job)?,
        Command::Hold(it) => jobs::act(app, JobAction::Hold, &it.job)?,
        Command::Release(it) => jobs::act(app, JobAction::Release, &it.job)?,
        Command::Now(it) => jobs::act(app, JobAction::Now, &it.job)?,
        Command::Wait(it) => return it.run(app),
        Command::Log(it) => it.run(app)?,
        Command::Report(it) => it.run(app)?,
        Command::Usage(it) => return it.run(app),
        Command::Transfer(it) => return it.run(app),
        Command::Warmup(it) => it.run(app)?,
        Command::Explain(it) => it.run(app)?,
        Command::Config(it) => it.run(app)?,
        Command::Install(it) => return it.run(app),
        Command::Uninstall(it) => return it.run(app),
        Command::Doctor(it) => return it.run(app),
        Command::Root => install::root(app)?,
        Command::EnableRecovery => recovery::enable(app)?,
        Command::DisableRecovery => recovery::disable(app)?,
        Command::Demo => demo::run(app)?,
        Command::Hook { harness } => return Ok(hook::run(harness.as_deref())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "auto-continue", &mut script);
            terminal::print(String::from_utf8_lossy(&script).trim_end())?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
