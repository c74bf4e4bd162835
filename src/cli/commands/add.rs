//! `add`.

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::{Context as _, Error, Result, anyhow, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use super::wait;
use crate::app::{App, Owner};
use crate::cli::shell::{self, Choices};
use crate::cli::view::terminal;
use crate::cli::{prompt, which::Which};
use crate::core::{
    Command, Context, Harness, Input, JobId, NewSession, Request, Session, SessionKey, When,
    messages, parse,
};
use crate::harness::worktree;
use crate::os;

#[derive(clap::Args)]
pub struct Add {
    #[command(flatten)]
    which: Which,
    /// When to send it: 3pm, +90m, "tomorrow 9am", or reset for the account's next reset
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// Repeat it every day at that time
    #[arg(long)]
    daily: bool,
    /// Read the prompt from a file, now
    #[arg(long, value_name = "PATH")]
    file: Option<Utf8PathBuf>,
    /// Start a new session for it, headless, on this shell's account
    #[arg(long)]
    new: bool,
    /// The new session's directory [default: this one]
    #[arg(long, value_name = "PATH")]
    dir: Option<Utf8PathBuf>,
    #[command(flatten)]
    choices: Choices,
    /// Block until this job ends or is held; exit 0 only if it is done
    #[arg(long)]
    wait: bool,
    /// The prompt, after a time such as "at 3pm" if it is for later. "-" reads it from stdin
    #[arg(allow_hyphen_values = true, value_name = "[at TIME] PROMPT")]
    words: Vec<String>,
}

/// The reply to the user, and the job with its session.
type Queued = (String, Option<(SessionKey, JobId)>);

impl Add {
    pub fn run(mut self, app: &mut App) -> Result<ExitCode> {
        shell::check_variables()?;
        let cx = app.context();
        let is_escaped =
            std::env::args_os().rev().nth(self.words.len()).is_some_and(|it| it == "--");
        let (when, typed) =
            if is_escaped { self.escaped_words(&cx)? } else { self.plain_words(&cx)? };
        let when = match (&self.at, when) {
            (Some(at), When::Now) => parse::when(at, cx.now, &cx.zone()).map_err(Error::msg)?,
            (Some(_), _) => bail!("The prompt is given two times. {}", parse::SEND_ANYWAY),
            (None, when) => when,
        };
        let request =
            Request { when, daily: self.daily, new_session: self.new, text: self.text(typed)? };
        let (reply, queued) = match self.new {
            true => self.queue_for_new_session(app, request, &cx)?,
            false => self.queue(app, request)?,
        };
        terminal::prose(&reply);
        if !self.wait {
            return Ok(ExitCode::SUCCESS);
        }
        let (key, id) = queued.context("no job was queued")?;
        wait::for_job(app, key, id, cx.now)
    }

    fn queue(&self, app: &mut App, request: Request) -> Result<Queued> {
        ensure!(
            self.dir.is_none() && self.choices.mode.is_none() && self.choices.model.is_none(),
            "--dir, --mode and --model are for a new session. Add --new, or leave them out."
        );
        let found = self.which.find(app)?;
        app.owner = Owner::Session(found.key.clone());
        app.transact(|tx| {
            found.load(tx)?;
            let reply = found.command(tx, Command::Queue(request))?;
            Ok((reply, newest_prompt(tx.session(&found.key)?)))
        })
    }

    fn text(&self, typed: String) -> Result<String> {
        match (&self.file, typed.as_str()) {
            (Some(path), "") => prompt::from_file(path),
            (Some(_), _) => bail!("Give a prompt or --file, not both."),
            (None, "-") => prompt::from_stdin(),
            (None, "") if self.words.is_empty() && !std::io::stdin().is_terminal() => {
                prompt::from_stdin()
            }
            (None, _) => Ok(typed),
        }
    }

    /// After `--`, only `at TIME` is a time, and only if `--at` gives none.
    fn escaped_words(&self, cx: &Context) -> Result<(When, String)> {
        let line = self.words.join(" ");
        let has_time =
            line.split_whitespace().next().is_some_and(|it| it.eq_ignore_ascii_case("at"));
        if !has_time || self.at.is_some() {
            return Ok((When::Now, line));
        }
        let hint = "To send it as it is, put --at now before the --.";
        split_time(&self.words, cx)
            .map_err(|problem| anyhow!(problem.replace(parse::SEND_ANYWAY, hint)))
    }

    /// A prompt may begin with a dash, so clap gives us all that follows its first word. An option
    /// among that, or a mistyped one, must not end up as text for the model.
    fn plain_words(&mut self, cx: &Context) -> Result<(When, String)> {
        let mut words = std::mem::take(&mut self.words).into_iter();
        while let Some(word) = words.next() {
            let (name, inline) = word
                .split_once('=')
                .map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            if !name.starts_with("--") || name.contains(char::is_whitespace) {
                self.words.push(word);
                continue;
            }
            let time_so_far = split_time(&self.words, cx).ok().filter(|(_, rest)| rest.is_empty());
            let value = || {
                inline
                    .map(str::to_owned)
                    .or_else(|| words.next())
                    .with_context(|| format!("{name} lacks its value"))
            };
            match (self.take_option(name, value)?, time_so_far) {
                (false, Some((when, _))) if word == "--" => {
                    return Ok((when, words.collect::<Vec<_>>().join(" ")));
                }
                (false, Some(_)) => bail!(
                    "{name} is not an option of add. To begin a prompt with it, put -- before the prompt."
                ),
                (false, None) if word == "--" => {
                    self.words.extend([word].into_iter().chain(words.by_ref()))
                }
                (false, None) => self.words.push(word),
                (true, Some(_)) => {}
                (true, None) => ensure!(
                    matches!(name, "--session" | "--harness")
                        || words.as_slice().first().is_none_or(|it| it.starts_with("--")),
                    "{name} is in the middle of the prompt. Put it before the prompt, with its value in quotes. {}",
                    parse::SEND_ANYWAY
                ),
            }
        }
        split_time(&self.words, cx).map_err(Error::msg)
    }

    /// Returns false if `name` is not an option.
    fn take_option(&mut self, name: &str, value: impl FnOnce() -> Result<String>) -> Result<bool> {
        match name {
            "--session" => self.which.session = Some(value()?),
            "--harness" => self.which.harness = Some(value()?.parse().map_err(Error::msg)?),
            "--at" => self.at = Some(value()?),
            "--file" => self.file = Some(value()?.into()),
            "--dir" => self.dir = Some(value()?.into()),
            "--mode" => self.choices.mode = Some(value()?),
            "--model" => self.choices.model = Some(value()?),
            "--daily" => self.daily = true,
            "--new" => self.new = true,
            "--wait" => self.wait = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn queue_for_new_session(
        &self,
        app: &mut App,
        request: Request,
        cx: &Context,
    ) -> Result<Queued> {
        ensure!(self.which.session.is_none(), "--new starts a session, so it takes no --session.");
        let named = self.dir.clone().map_or_else(os::current_dir, Ok)?;
        ensure!(named.is_dir(), "{named} is not a directory.");
        let directory = os::real_path(&named);
        let harness = self.which.harness.map_or_else(|| usual_harness(app, &directory), Ok)?;
        let new = NewSession {
            harness,
            settings: self.choices.settings(harness, &directory, cx)?,
            request,
        };
        app.owner = Owner::NewSessions;
        app.transact(|tx| {
            let reply = tx.apply(Input::NewSession(Box::new(new), shell::caller()))?.reply;
            let made = tx.new_sessions().find_map(|key| tx.world().session(key));
            let lines = [made.map(messages::session), reply];
            Ok((
                lines.into_iter().flatten().collect::<Vec<_>>().join("\n"),
                made.and_then(newest_prompt),
            ))
        })
    }
}

fn newest_prompt(session: &Session) -> Option<(SessionKey, JobId)> {
    let prompts = session.queue().jobs().iter().filter(|job| job.is_prompt());
    Some((session.key().clone(), prompts.max_by_key(|job| job.asked())?.id().clone()))
}

/// The time that the words begin with, and the rest of them.
fn split_time(words: &[String], cx: &Context) -> Result<(When, String), String> {
    let line = words.join(" ");
    let (when, rest) = parse::timed(&line, cx.now, &cx.zone())?;
    // An argument that begins with spaces keeps them, though the time is split off at a space.
    let mut tails = (0..words.len().min(10)).map(|start| words[start..].join(" "));
    Ok((when, tails.find(|tail| tail.trim_start() == rest).unwrap_or_else(|| rest.to_owned())))
}

/// The harness that this shell runs inside, the one last used in `directory`, or the only one.
fn usual_harness(app: &App, directory: &Utf8Path) -> Result<Harness> {
    let able = || Harness::ALL.into_iter().filter(|it| it.traits().starts_sessions);
    let used =
        app.store.sessions_at(&worktree::of(directory).path).into_iter().map(|key| key.harness);
    let enclosing = able().filter(|it| shell::enclosing_session(*it).is_some());
    let present: Vec<_> = able().filter(|it| shell::has_program(*it)).collect();
    match (enclosing.chain(used).find(|it| present.contains(it)), present.as_slice()) {
        (Some(harness), _) | (None, &[harness]) => Ok(harness),
        _ => bail!(
            "Name the new session's harness with --harness: {}.",
            able().map(Harness::name).collect::<Vec<_>>().join(", ")
        ),
    }
}
