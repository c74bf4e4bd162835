//! The commands, with their help.

use clap::{Parser, Subcommand};

use super::commands::{
    add, arm, config, doctor, edit, explain, install, jobs, list, log, report, show, transfer,
    uninstall, usage, wait, warmup,
};

const ABOUT: &str = "\
Resumes a coding agent's session after its usage limit resets.

Examples:
  auto-continue demo                   See it work, with no harness
  auto-continue install                Set up each harness that is present
  auto-continue on                     Arm the session in this directory
  auto-continue add at 3am run tests   Queue a prompt for it
  auto-continue list --watch           Watch what is waiting
  auto-continue report                 See what happened overnight

In a session, type /auto-continue ($auto-continue in Codex).";

/// The examples at the top of a command's help.
macro_rules! examples {
    ($($line:literal),+ $(,)?) => { concat!("Examples:", $("\n  auto-continue ", $line),+) };
}

#[derive(Parser)]
#[command(name = "auto-continue", version, about = ABOUT, max_term_width = 80)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten, next_help_heading = "Options of list, the default command")]
    pub list: list::List,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Arm a session, so that it resumes after a limit
    #[command(before_help = examples!["on", "on --all", "on --detached --priority 5"])]
    On(arm::On),
    /// Disarm a session, and cancel its continuation
    #[command(before_help = examples!["off", "off --all"])]
    Off(arm::Off),
    /// Queue a prompt, for a session or for a new one
    #[command(before_help = examples![
        "add run the tests",
        "add at tomorrow 9am write the changelog",
        "add --at reset --file prompt.md",
        "add --new --harness claude --mode acceptEdits port the tests",
        "add --daily --at 3am triage the new bug reports",
        "add - < prompt.md",
    ])]
    Add(add::Add),
    /// Show armed sessions, jobs and usage
    #[command(visible_alias = "status")]
    #[command(before_help = examples!["list --watch", "list --line", "list --all --json"])]
    List(list::List),
    /// Show one job: its prompt, settings, history and outcome
    #[command(before_help = examples!["show k3x9ab", "show k3 --json"])]
    Show(show::Show),
    /// Change a queued prompt: its text, its time or its place
    #[command(before_help = examples![
        "edit k3x9ab",
        "edit k3x9ab --at 4am",
        "edit k3x9ab --file prompt.md",
        "edit k3x9ab --before m7qd2f",
    ])]
    Edit(edit::Edit),
    /// Drop a job
    #[command(before_help = examples!["cancel k3x9ab", "cancel all"])]
    Cancel(jobs::Chosen),
    /// Pause a job
    #[command(before_help = examples!["hold k3x9ab", "hold all"])]
    Hold(jobs::Chosen),
    /// Let a held job go
    #[command(before_help = examples!["release k3x9ab", "release all"])]
    Release(jobs::Chosen),
    /// Send a job at once, past every guard
    #[command(before_help = examples!["now k3x9ab"])]
    Now(jobs::One),
    /// Block until jobs end or are held; exit 0 only if they are done
    #[command(before_help = examples!["wait && echo finished", "wait k3x9ab"])]
    Wait(wait::Wait),
    /// Show one job's log
    #[command(before_help = examples!["log k3x9ab --follow"])]
    Log(log::Log),
    /// Show what happened while you were away
    #[command(before_help = examples!["report", "report --since 10pm"])]
    Report(report::Report),
    /// Show how full each usage window is, and when it will fill
    #[command(before_help = examples!["usage", "usage --refresh --json"])]
    Usage(usage::Usage),
    /// Carry a session's work on in another harness
    #[command(before_help = examples![
        "transfer codex",
        "transfer codex --mode workspace-write",
        "transfer opencode --print",
    ])]
    Transfer(transfer::Transfer),
    /// Open a usage window early with the smallest request
    #[command(before_help = examples!["warmup 6am --daily"])]
    Warmup(warmup::Warmup),
    /// Say what an error message on stdin means
    #[command(before_help = examples!["explain < error.txt"])]
    Explain(explain::Explain),
    /// Show or change the settings
    #[command(before_help = examples![
        "config",
        "config set arm all",
        "config set quiet_hours 10pm to 7am",
        "config edit",
    ])]
    Config(config::Config),
    /// Set up harnesses: those named, or all that are present
    #[command(before_help = examples!["install", "install claude codex"])]
    Install(install::Install),
    /// Remove what install added
    #[command(before_help = examples!["uninstall codex", "uninstall --cancel-jobs"])]
    Uninstall(uninstall::Uninstall),
    /// Check the setup, and say how to mend it
    #[command(before_help = examples!["doctor", "doctor --notify"])]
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
    #[command(before_help = examples!["completions zsh > ~/.zfunc/_auto-continue"])]
    Completions { shell: clap_complete::Shell },
    /// What harnesses call, with one JSON event on stdin
    Hook { harness: Option<String> },
}
