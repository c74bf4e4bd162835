//! `warmup`.

use anyhow::{Error, Result, ensure};

use crate::app::{App, Owner};
use crate::cli::shell;
use crate::cli::view::terminal;
use crate::core::{Harness, Input, SessionKey, parse};
use crate::harness::{self, Source};
use crate::os;
use crate::transaction::settings;

#[derive(clap::Args)]
pub struct Warmup {
    /// When to make the request, such as 6am
    #[arg(required = true)]
    time: Vec<String>,
    /// Repeat it every day at that time
    #[arg(long)]
    daily: bool,
    /// claude or codex [default: each that is present]
    #[arg(long, value_name = "NAME", hide_possible_values = true)]
    harness: Option<Harness>,
}

impl Warmup {
    pub fn run(self, app: &mut App) -> Result<()> {
        shell::check_variables()?;
        let is_wanted = |it: &Harness| {
            harness::adapter(*it).warmup().is_some()
                && self.harness.map_or_else(|| shell::has_program(*it), |named| named == *it)
        };
        let harnesses: Vec<_> = Harness::ALL.into_iter().filter(is_wanted).collect();
        ensure!(!harnesses.is_empty(), "A warm-up needs Claude Code or Codex.");
        let cx = app.context();
        let at = parse::moment(&self.time.join(" "), cx.now, &cx.zone()).map_err(Error::msg)?;

        for harness in harnesses {
            let mut settings =
                Box::new(settings::from_shell(harness, &app.store.warmup_dir(), Source::Warmup));
            // Each configuration directory is an account, with a queue of its own.
            let usual = os::home()?.join(harness::adapter(harness).program().config.1);
            let other = Some(&settings.launch.config_dir).filter(|it| **it != usual);
            let key = SessionKey::warmup(harness, other.map(|it| it.as_str()));
            settings.title = other.map(ToString::to_string);
            app.owner = Owner::Session(key.clone());
            let input = Input::Warmup {
                key,
                settings,
                at: at.clone(),
                daily: self.daily,
                caller: shell::caller(),
            };
            let reply = app.transact(|tx| tx.apply(input))?.reply.unwrap_or_default();
            terminal::prose(&format!("{}: {reply}", harness.label()));
        }
        Ok(())
    }
}
