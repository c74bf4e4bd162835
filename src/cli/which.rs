//! Which session a shell command means. When several fit, it lists them rather than guess.

use anyhow::{Error, Result, bail};

use super::{lookup, shell};
use crate::app::{App, Owner};
use crate::core::{Command, Harness, Input, Presence, RunSettings, Session, SessionKey, messages};
use crate::harness::{self, Source, worktree};
use crate::os;
use crate::store::Partition;
use crate::transaction::{Transaction, settings};

#[derive(clap::Args)]
pub struct Which {
    /// The session's harness
    #[arg(long, value_name = "NAME")]
    pub harness: Option<Harness>,
    /// The session's id, or its start or end [default: this directory's session]
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
}

pub struct Found {
    pub key: SessionKey,
    /// What could be learned of it, if no hook has reported it.
    pub unknown: Option<RunSettings>,
}

impl Found {
    pub fn known(key: SessionKey) -> Self {
        Self { key, unknown: None }
    }

    /// Loads the session with this shell's `AC_*` variables, and brings it up to date.
    pub fn load(&self, tx: &mut Transaction) -> Result<()> {
        let saved = tx.load(&self.key)?.map(Session::settings).cloned();
        let mut wanted = saved.clone().or(self.unknown.clone());
        wanted.iter_mut().for_each(settings::take_variables);
        if let Some(wanted) = wanted.filter(|it| Some(it) != saved.as_ref()) {
            let presence = Presence::Closed(tx.cx.now);
            tx.apply(Input::Describe {
                key: self.key.clone(),
                settings: Box::new(wanted),
                presence,
            })?;
        }
        tx.reconcile(&self.key)
    }

    /// Carries out a command for the loaded session. The reply begins by naming it.
    pub fn command(&self, tx: &mut Transaction, command: Command) -> Result<String> {
        let (key, caller) = (self.key.clone(), shell::caller());
        let reply = tx.apply(Input::Command { key, command, turn: None, caller })?.reply;
        Ok(format!("{}\n{}", name(tx.session(&self.key)?), reply.unwrap_or_default()))
    }

    /// Carries out a command that names this session, and so may lend it this shell's environment.
    pub fn obey(&self, app: &mut App, command: Command) -> Result<String> {
        app.owner = Owner::Session(self.key.clone());
        app.transact(|tx| self.load(tx).and_then(|()| self.command(tx, command)))
    }
}

/// The session as a person would know it, with enough of its id to type.
pub fn name(session: &Session) -> String {
    let id = session.settings().title.as_ref().map(|_| format!(" ({})", session.key().short()));
    messages::session(session) + &id.unwrap_or_default()
}

impl Which {
    pub fn find(&self, app: &App) -> Result<Found> {
        if let Some(found) = self.named(app)? {
            return Ok(found);
        }
        let mut here = self.here(app)?;
        here.retain(|it| it.conversation().is_some());
        let is_live =
            |it: &&Session| it.is_open() || it.stop().is_some() || it.queue().has_pending();
        let live: Vec<_> = here.iter().filter(is_live).collect();
        only(if live.is_empty() { here.iter().collect() } else { live }).map(Found::known)
    }

    pub fn allows(&self, harness: Harness) -> bool {
        self.harness.is_none_or(|named| named == harness)
    }

    fn harnesses(&self) -> impl Iterator<Item = Harness> {
        Harness::ALL.into_iter().filter(|it| self.allows(*it))
    }

    /// The session that an option or a variable names.
    pub fn named(&self, app: &App) -> Result<Option<Found>> {
        if let Some(id) = self.session.clone().or_else(|| os::variable("AC_SESSION")) {
            return self.by_id(app, id.trim()).map(Some);
        }
        let own = self.harnesses().find_map(|it| Some((it, shell::enclosing_session(it)?)));
        own.map(|(it, id)| Self { harness: Some(it), session: None }.by_id(app, &id)).transpose()
    }

    fn by_id(&self, app: &App, id: &str) -> Result<Found> {
        let keys = self.harnesses().map(|harness| SessionKey::new(harness, id).map_err(Error::msg));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let mut known: Vec<_> = keys.iter().filter(|key| app.store.has(key)).cloned().collect();
        if known.is_empty() {
            let all = app.store.keys(Partition::Active).chain(app.store.keys(Partition::Idle));
            let fits = |key: &SessionKey| {
                key.id().starts_with(id) || id.len() >= 4 && key.id().ends_with(id)
            };
            known.extend(
                all.filter(|key| self.allows(key.harness) && fits(key) && !key.is_warmup()),
            );
        }
        match known.as_slice() {
            [] => self.discover(app, keys, id),
            [key] => Ok(Found::known(key.clone())),
            _ => only(lookup::peek(app, known).take(20).collect::<Vec<_>>().iter().collect())
                .map(Found::known),
        }
    }

    /// Looks for a session that no hook has reported in the files of each harness that it may be of.
    fn discover(&self, app: &App, keys: Vec<SessionKey>, id: &str) -> Result<Found> {
        let (cx, directory) = (app.context(), os::current_dir()?);
        for key in keys {
            let blank = settings::from_shell(key.harness, &directory, Source::Shell);
            let mut learned = blank.clone();
            harness::adapter(key.harness).discover(id, &mut learned);
            let has_own_send = cx.within(&blank).settings.send.contains_key(&key.harness);
            if self.harness.is_some() || has_own_send || learned != blank {
                return Ok(Found { key, unknown: Some(learned) });
            }
        }
        bail!("No session has the id \"{id}\". If it is right, name its harness with --harness.")
    }

    /// The sessions of this worktree, latest first, with any that has vanished known as closed.
    pub fn here(&self, app: &App) -> Result<Vec<Session>> {
        let (store, place) = (&app.store, worktree::of(&os::current_dir()?));
        let mut keys = store.sessions_at(&place.path);
        for mark in store.queued_in(&place).into_iter().chain(store.stopped_in(&place)) {
            if !keys.contains(&mark.session) {
                keys.push(mark.session);
            }
        }
        keys.retain(|key| self.allows(key.harness) && !key.is_warmup());
        let is_here = |it: &Session| it.settings().worktree.is_same(&place);
        let up_to_date = |session: Session| match session.is_open() {
            true => app.transact(|tx| {
                tx.reconcile(session.key()).and_then(|()| tx.session(session.key()).cloned())
            }),
            false => Ok(session),
        };
        lookup::peek(app, keys).filter(is_here).map(up_to_date).collect()
    }
}

pub fn only(sessions: Vec<&Session>) -> Result<SessionKey> {
    match sessions.as_slice() {
        [one] => Ok(one.key().clone()),
        [] => bail!(
            "No session is recorded for this directory. Start one with the plugin installed, or \
             name one with --harness and --session."
        ),
        several => {
            let line = |it: &&Session| {
                let state = match it.conversation() {
                    None => "not started",
                    Some(_) if it.is_open() => "open",
                    Some(_) => "closed",
                };
                format!("\n--session {}\n  {}, {state}", it.key().id(), messages::session(it))
            };
            let choices: String = several.iter().map(line).collect();
            bail!("Several sessions fit, so nothing was done. Name one:{choices}")
        }
    }
}
