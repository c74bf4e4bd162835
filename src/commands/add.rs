//! `add`.

use anyhow::{Context, Error, Result, bail};

use super::which::Which;
use crate::app::App;
use crate::core::{Command, MAX_PROMPT_BYTES, parse};
use crate::{os, view};

#[derive(clap::Args)]
pub struct Add {
    #[command(flatten)]
    which: Which,
    /// The prompt, after "at TIME" if it is for later. "-" reads it from stdin
    #[arg(required = true, allow_hyphen_values = true, value_name = "[at TIME] PROMPT")]
    words: Vec<String>,
}

impl Add {
    pub fn run(mut self, app: &App) -> Result<()> {
        super::check_variables()?;
        if !std::env::args_os().any(|argument| argument == "--") {
            self.take_options()?;
        }
        let line = self.words.join(" ");
        let cx = app.context();
        let (when, rest) = parse::timed(&line, cx.now, &(cx.zone)()).map_err(Error::msg)?;
        let at = match when {
            parse::When::Now => None,
            parse::When::At(at) => Some(at),
            parse::When::Reset => bail!("The reset is not known."),
        };
        // An argument that begins with spaces keeps them, though the time is split off at a space.
        let mut tails = (0..self.words.len().min(7)).map(|start| self.words[start..].join(" "));
        let text =
            match tails.find(|tail| tail.trim_start() == rest).unwrap_or_else(|| rest.to_owned()) {
                dash if dash == "-" => standard_input()?,
                text => text,
            };
        let found = self.which.find(app)?;
        let command = Command::Queue { at, text, origin: None };
        view::prose(&app.transact(|tx| super::obey(tx, &found.key, found.unknown, command))?)
    }

    /// A prompt may begin with a dash, so clap gives us all that follows its first word. An option
    /// among that, or a mistyped one, must not end up as text for the model.
    fn take_options(&mut self) -> Result<()> {
        let mut words = std::mem::take(&mut self.words).into_iter();
        while let Some(word) = words.next() {
            let (name, inline) = word
                .split_once('=')
                .map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            let mut value = || {
                inline
                    .map(str::to_owned)
                    .or_else(|| words.next())
                    .context("an option lacks its value")
            };
            match name {
                "--session" => self.which.session = Some(value()?),
                "--harness" => self.which.harness = Some(value()?.parse().map_err(Error::msg)?),
                _ if self.words.is_empty()
                    && name.starts_with("--")
                    && !name.contains(char::is_whitespace) =>
                {
                    bail!(
                        "{name} is not an option of add. To begin a prompt with it, put -- before the prompt."
                    )
                }
                _ => self.words.push(word),
            }
        }
        Ok(())
    }
}

fn standard_input() -> Result<String> {
    let bytes = os::read_stdin(MAX_PROMPT_BYTES)?
        .context("The prompt is larger than 1 MiB, which is the most.")?;
    String::from_utf8(bytes).context("The prompt on stdin is not UTF-8 text")
}
