//! Loading and saving sessions, which is possible only while the state lock is held.

use std::fs::File;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;

use super::files::{self, Durability};
use super::{Store, entries, modified};
use crate::core::{Accounts, Session, SessionKey, digest};

/// How many of a worktree's sessions a shell command may choose from.
const MOST_PER_PLACE: usize = 20;

/// Where a session's file is. Keeping history apart keeps a hook's cost from growing with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shelf {
    Active,
    Idle,
}

pub struct Locked<'a> {
    store: &'a Store,
    _lock: File,
}

impl Store {
    pub(super) fn shelf(&self, shelf: Shelf) -> Utf8PathBuf {
        self.root.join(if shelf == Shelf::Active { "active" } else { "idle" })
    }

    fn session_path(&self, shelf: Shelf, key: &SessionKey) -> Utf8PathBuf {
        self.shelf(shelf).join(format!("{key}.json"))
    }

    pub fn keys(&self, shelf: Shelf) -> impl Iterator<Item = SessionKey> + use<> {
        entries(&self.shelf(shelf))
            .filter_map(|path| path.file_name()?.strip_suffix(".json")?.parse().ok())
    }

    /// The idle sessions in which something has happened since `at`.
    pub fn idle_since(&self, at: Timestamp) -> Vec<SessionKey> {
        let changed = |key: &SessionKey| modified(&self.session_path(Shelf::Idle, key)) >= Some(at);
        self.keys(Shelf::Idle).filter(changed).collect()
    }

    pub fn has(&self, key: &SessionKey) -> bool {
        [Shelf::Active, Shelf::Idle].into_iter().any(|shelf| self.session_path(shelf, key).exists())
    }
}

impl<'a> Locked<'a> {
    pub(super) fn new(store: &'a Store, lock: File) -> Self {
        Self { store, _lock: lock }
    }

    pub fn load(&self, shelf: Shelf, key: &SessionKey) -> Result<Option<Session>> {
        files::read(self.store, &self.store.session_path(shelf, key))
    }

    /// Saves a session to the shelf `to`. At no moment is it on both shelves, or active and on the
    /// idle one.
    pub fn save(
        &self,
        session: &Session,
        from: Option<Shelf>,
        to: Shelf,
        durability: Durability,
    ) -> Result<()> {
        let path = |shelf| self.store.session_path(shelf, &session.key);
        match (from, to) {
            (Some(Shelf::Active), Shelf::Idle) => {
                files::write(&path(Shelf::Active), session, durability)?;
                files::rename(&path(Shelf::Active), &path(Shelf::Idle))
            }
            (Some(Shelf::Idle), Shelf::Active) => {
                files::rename(&path(Shelf::Idle), &path(Shelf::Active))?;
                files::write(&path(Shelf::Active), session, durability)
            }
            _ => files::write(&path(to), session, durability),
        }
    }

    fn accounts_path(&self) -> Utf8PathBuf {
        self.store.root.join("accounts.json")
    }

    pub fn accounts(&self) -> Result<Accounts> {
        Ok(files::read(self.store, &self.accounts_path())?.unwrap_or_default())
    }

    pub fn save_accounts(&self, accounts: &Accounts) -> Result<()> {
        files::write(&self.accounts_path(), accounts, Durability::Atomic)
    }

    fn place_path(&self, place: &Utf8Path) -> Utf8PathBuf {
        self.store.root.join("places").join(format!("{}.json", digest(place.as_str())))
    }

    /// The sessions last opened in a worktree, latest first.
    pub fn sessions_at(&self, place: &Utf8Path) -> Result<Vec<SessionKey>> {
        Ok(files::read(self.store, &self.place_path(place))?.unwrap_or_default())
    }

    pub fn note_place(&self, session: &Session) -> Result<()> {
        let mut keys = self.sessions_at(&session.setup.place)?;
        keys.retain(|key| *key != session.key);
        keys.insert(0, session.key.clone());
        keys.truncate(MOST_PER_PLACE);
        files::write(&self.place_path(&session.setup.place), &keys, Durability::Atomic)
    }
}
