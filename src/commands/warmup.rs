//! `warmup`.

use anyhow::{Error, Result, ensure};

use crate::app::App;
use crate::core::{Harness, Session, SessionKey, parse};
use crate::{harness, install, setup, view};

#[derive(clap::Args)]
pub struct Warmup {
    /// When to make the request, such as 6am
    #[arg(required = true)]
    time: Vec<String>,
    /// Repeat it every day at that time
    #[arg(long)]
    daily: bool,
    /// claude or codex [default: each that is present]
    #[arg(long, value_name = "NAME")]
    harness: Option<Harness>,
}

impl Warmup {
    pub fn run(self, app: &App) -> Result<()> {
        let has_windows = |harness: &Harness| harness::adapter(*harness).warmup().is_some();
        let wanted = |harness: &Harness| {
            self.harness.map_or_else(|| install::find(*harness).is_some(), |it| it == *harness)
        };
        let harnesses: Vec<_> =
            Harness::ALL.into_iter().filter(has_windows).filter(wanted).collect();
        ensure!(!harnesses.is_empty(), "A warm-up needs Claude Code or Codex.");

        let lines = app.transact(|tx| {
            let at = parse::moment(&self.time.join(" "), tx.cx.now, &(tx.cx.zone)())
                .map_err(Error::msg)?;
            let mut lines = Vec::new();
            for harness in harnesses {
                let key = SessionKey::warmup(harness);
                tx.load(&key)?;
                let session = tx
                    .world
                    .sessions
                    .entry(key.clone())
                    .or_insert(Session::new(key.clone(), tx.cx.now));
                setup::from_shell(session, &app.store.root().join("warmup"));
                let reply = tx
                    .world
                    .warm_up(&key, at, self.daily, super::caller(), &tx.cx)
                    .map_err(Error::msg)?;
                lines.push(format!("{}: {}", harness.label(), reply.text));
            }
            Ok(lines)
        })?;
        view::prose(&lines.join("\n"))
    }
}
