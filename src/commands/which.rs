//! Which session a shell command means. When several fit, it lists them rather than guess.

use anyhow::{Error, Result, bail};

use crate::app::App;
use crate::core::{Harness, Session, SessionKey, messages};
use crate::store::Shelf;
use crate::{harness, os, setup, worktree};

#[derive(clap::Args)]
pub struct Which {
    /// The harness: claude, codex, opencode or cursor
    #[arg(long, value_name = "NAME")]
    pub harness: Option<Harness>,
    /// The session's id, or its start or end [default: this directory's session]
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
}

pub struct Found {
    pub key: SessionKey,
    /// What could be learned of it, if no hook has reported it.
    pub unknown: Option<Session>,
}

impl Which {
    pub fn find(&self, app: &App) -> Result<Found> {
        if let Some(found) = self.named(app)? {
            return Ok(found);
        }
        let here = self.here(app)?;
        let is_live = |it: &&Session| {
            it.is_open() || it.live_stop().is_some() || it.pending().next().is_some()
        };
        let live: Vec<_> = here.iter().filter(is_live).collect();
        let key = only(if live.is_empty() { here.iter().collect() } else { live })?;
        Ok(Found { key, unknown: None })
    }

    fn harnesses(&self) -> impl Iterator<Item = Harness> {
        Harness::ALL
            .into_iter()
            .filter(|harness| self.harness.is_none_or(|named| named == *harness))
    }

    /// The session that an option or a variable names.
    pub fn named(&self, app: &App) -> Result<Option<Found>> {
        if let Some(id) = self.session.clone().or_else(|| os::variable("AC_SESSION")) {
            return self.by_id(app, id.trim()).map(Some);
        }
        let own = self.harnesses().find_map(|harness| {
            let id = os::variable(harness::adapter(harness).environment().session_variable?)?;
            Some((Self { harness: Some(harness), session: None }, id))
        });
        own.map(|(which, id)| which.by_id(app, &id)).transpose()
    }

    fn by_id(&self, app: &App, id: &str) -> Result<Found> {
        let keys = self.harnesses().map(|harness| SessionKey::new(harness, id).map_err(Error::msg));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let mut known: Vec<_> = keys.iter().filter(|key| app.store.has(key)).cloned().collect();
        if known.is_empty() {
            let all = app.store.keys(Shelf::Active).chain(app.store.keys(Shelf::Idle));
            let fits = |key: &SessionKey| {
                key.id().starts_with(id) || id.len() >= 4 && key.id().ends_with(id)
            };
            known.extend(all.filter(|key| {
                self.harnesses().any(|it| it == key.harness) && fits(key) && !key.is_warmup()
            }));
        }
        match known.as_slice() {
            [] => self.discover(app, keys),
            [key] => Ok(Found { key: key.clone(), unknown: None }),
            several => {
                let sessions = app.transact(|tx| {
                    several
                        .iter()
                        .take(20)
                        .map(|key| Ok(tx.load(key)?.cloned()))
                        .collect::<Result<Vec<_>>>()
                })?;
                Ok(Found { key: only(sessions.iter().flatten().collect())?, unknown: None })
            }
        }
    }

    /// Looks for a session that no hook has reported in the files of each harness that it may be of.
    fn discover(&self, app: &App, keys: Vec<SessionKey>) -> Result<Found> {
        let (cx, directory) = (app.context(), os::current_dir()?);
        let id = keys.first().map(|key| key.id().to_owned()).unwrap_or_default();
        for key in keys {
            let mut session = Session::new(key.clone(), cx.now);
            setup::from_shell(&mut session, &directory);
            let blank = session.setup.clone();
            let has_own_send = cx.within(&session).settings.send.contains_key(&key.harness);
            harness::adapter(key.harness).discover(&mut session);
            if self.harness.is_some() || has_own_send || session.setup != blank {
                return Ok(Found { key, unknown: Some(session) });
            }
        }
        bail!("No session has the id \"{id}\". If it is right, name its harness with --harness.")
    }

    /// The sessions recorded for this worktree, with any that has vanished known as closed.
    pub fn here(&self, app: &App) -> Result<Vec<Session>> {
        let place = worktree::place_of(&os::current_dir()?);
        app.transact(|tx| {
            let mut keys = tx.locked.sessions_at(&place)?;
            keys.extend(
                tx.world
                    .sessions
                    .keys()
                    .filter(|key| !keys.contains(key))
                    .cloned()
                    .collect::<Vec<_>>(),
            );
            let mut here = Vec::new();
            for key in keys
                .iter()
                .filter(|key| self.harnesses().any(|it| it == key.harness) && !key.is_warmup())
            {
                let Some(session) = tx.load(key)?.filter(|session| session.setup.place == place)
                else {
                    continue;
                };
                if session.is_open() {
                    tx.look(key)?;
                }
                here.push(tx.world.sessions[key].clone());
            }
            Ok(here)
        })
    }
}

pub fn only(sessions: Vec<&Session>) -> Result<SessionKey> {
    match sessions.as_slice() {
        [one] => Ok(one.key.clone()),
        [] => bail!(
            "No session is recorded for this directory. Start one with the plugin installed, or name one with \
             --harness and --session."
        ),
        several => {
            let line = |it: &&Session| {
                let state = if it.is_open() { "open" } else { "closed" };
                format!("\n--session {}\n  {}, {state}", it.key.id(), messages::session(it))
            };
            bail!(
                "Several sessions fit, so nothing was done. Name one:{}",
                several.iter().map(line).collect::<String>()
            )
        }
    }
}
