//! The command line.

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::app::App;
use crate::commands::{
    add, arm, demo, doctor, explain, install, jobs, list, log, recovery, report, uninstall, wait,
    warmup,
};
use crate::core::JobAction;
use crate::store::Store;
use crate::{hook, resumer, view};

const EXAMPLES: &str = "\
Resumes a coding agent's session after its usage limit resets.

Examples:
  auto-continue demo                   See it work, with no harness
  auto-continue install                Set up each harness that is present
  auto-continue on                     Arm the session in this directory
  auto-continue add at 3am run tests   Queue a prompt for it
  auto-continue list --watch           Watch what is waiting
  auto-continue report                 See what happened overnight

In a session, type /auto-continue ($auto-continue in Codex).";

#[derive(Parser)]
#[command(name = "auto-continue", version, about = EXAMPLES, max_term_width = 80)]
#[command(args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten, next_help_heading = "Options of list, the default command")]
    list: list::List,
}

#[derive(Subcommand)]
enum Command {
    /// Arm a session, so that it resumes after a limit
    #[command(
        before_help = "Examples:\n  auto-continue on\n  auto-continue on --all\n  auto-continue on --detached --priority 5"
    )]
    On(arm::On),
    /// Disarm a session, and cancel its continuation
    #[command(before_help = "Examples:\n  auto-continue off\n  auto-continue off --all")]
    Off(arm::Off),
    /// Queue a prompt for a session
    #[command(
        before_help = "Examples:\n  auto-continue add run the tests\n  auto-continue add at tomorrow 9am write the changelog\n  auto-continue add - < prompt.md"
    )]
    Add(add::Add),
    /// Show armed sessions, jobs and usage
    #[command(
        visible_alias = "status",
        before_help = "Examples:\n  auto-continue list --watch\n  auto-continue list --all --json"
    )]
    List(list::List),
    /// Drop a job
    Cancel(jobs::Chosen),
    /// Pause a job
    Hold(jobs::Chosen),
    /// Let a held job go
    Release(jobs::Chosen),
    /// Send a job at once, past every guard
    Now(jobs::One),
    /// Block until jobs end or are held; exit 0 only if they are done
    #[command(
        before_help = "Example:\n  AC_ARM=detached claude -p 'port the tests'; auto-continue wait"
    )]
    Wait(wait::Wait),
    /// Show one job's log
    Log(log::Log),
    /// Show what happened while you were away
    #[command(
        before_help = "Examples:\n  auto-continue report\n  auto-continue report --since 10pm"
    )]
    Report(report::Report),
    /// Open a usage window early with the smallest request
    #[command(before_help = "Example:\n  auto-continue warmup 6am --daily")]
    Warmup(warmup::Warmup),
    /// Say what an error message on stdin means
    #[command(
        before_help = "Example:\n  echo \"You've hit your limit · resets 3pm (UTC)\" | auto-continue explain"
    )]
    Explain(explain::Explain),
    /// Set up harnesses: those named, or all that are present
    #[command(
        before_help = "Examples:\n  auto-continue install\n  auto-continue install claude codex"
    )]
    Install(install::Install),
    /// Remove what install added
    Uninstall(uninstall::Uninstall),
    /// Check the setup, and say how to mend it
    Doctor(doctor::Doctor),
    /// Print the folder that holds the plugin files
    Root,
    /// Revive waiting jobs at each login
    EnableRecovery,
    /// Stop doing so
    DisableRecovery,
    /// See a limit and a resume, with a simulated agent
    Demo,
    /// Print shell completions
    #[command(before_help = "Example:\n  auto-continue completions zsh > ~/.zfunc/_auto-continue")]
    Completions { shell: clap_complete::Shell },
    /// What harnesses call, with one JSON event on stdin
    Hook { harness: Option<String> },
}

pub fn run() -> ExitCode {
    let cli = Cli::parse();
    dispatch(cli.command.unwrap_or(Command::List(cli.list))).unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        view::complain(&error);
        ExitCode::FAILURE
    })
}

fn dispatch(command: Command) -> Result<ExitCode> {
    let app = App::new(Store::locate()?)?;
    if matches!(
        command,
        Command::On(_) | Command::Add(_) | Command::Release(_) | Command::Now(_) | Command::Wait(_)
    ) {
        resumer::restart_with_our_credentials(&app)?;
    }
    match command {
        Command::On(it) => it.run(&app)?,
        Command::Off(it) => it.run(&app)?,
        Command::Add(it) => it.run(&app)?,
        Command::List(it) => it.run(&app)?,
        Command::Cancel(it) => jobs::act(&app, JobAction::Cancel, &it.job)?,
        Command::Hold(it) => jobs::act(&app, JobAction::Hold, &it.job)?,
        Command::Release(it) => jobs::act(&app, JobAction::Release, &it.job)?,
        Command::Now(it) => jobs::act(&app, JobAction::Now, &it.job)?,
        Command::Wait(it) => return it.run(&app),
        Command::Log(it) => it.run(&app)?,
        Command::Report(it) => it.run(&app)?,
        Command::Warmup(it) => it.run(&app)?,
        Command::Explain(it) => it.run(&app)?,
        Command::Install(it) => return it.run(&app),
        Command::Uninstall(it) => return it.run(&app),
        Command::Doctor(it) => return it.run(&app),
        Command::Root => install::root(&app)?,
        Command::EnableRecovery => recovery::enable(&app)?,
        Command::DisableRecovery => recovery::disable(&app)?,
        Command::Demo => demo::run(&app)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "auto-continue", &mut script);
            view::print(String::from_utf8_lossy(&script).trim_end())?;
        }
        Command::Hook { harness } => return Ok(hook::run(harness.as_deref())),
    }
    Ok(ExitCode::SUCCESS)
}
