//! Loading and saving sessions. Anyone may read one; only the holder of the state lock may write.

use std::fs::File;
use std::time::Duration;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::directory::Store;
use super::files::{self, Durability, entries, modified};
use super::format::{self, Damaged, Read};
use super::migration;
use crate::core::{Accounts, Session, SessionKey, digest};

/// How many of a worktree's sessions a shell command may choose from.
const MOST_PER_WORKTREE: usize = 20;

/// Which folder a session's file is in. Keeping history apart keeps it from costing `list` anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partition {
    Active,
    Idle,
}

/// How long to wait for the state lock.
#[derive(Clone, Copy, Debug)]
pub enum Patience {
    /// Someone is waiting for us.
    Upto(Duration),
    /// Nobody is. Such processes line up at a gate first, so that however many there are, a hook
    /// competes for the lock with one.
    Endless,
}

/// What a save does to a session's jobs, which decides how much care it gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobChange {
    None,
    /// The save must outlast a power cut.
    Added,
    /// So must this one, and it replaces the earlier saves. Going back to one of them could undo a
    /// claim or a cancellation.
    Moved,
}

/// A session as it is on disk.
pub struct Saved {
    pub session: Session,
    pub partition: Partition,
    /// Its file is in an older format, or its last save was cut short.
    pub is_outdated: bool,
}

pub struct Locked<'a> {
    store: &'a Store,
    _locks: (File, Option<File>),
}

impl Store {
    pub fn lock(&self, patience: Patience) -> Result<Locked<'_>> {
        let take = |name: &str, limit| {
            let path = self.root().join(name);
            files::lock(&path, limit).with_context(|| format!("could not lock {path}"))
        };
        let (gate, limit) = match patience {
            Patience::Upto(limit) => (None, Some(limit)),
            Patience::Endless => (Some(take("gate", None)?), None),
        };
        Ok(Locked { store: self, _locks: (take("lock", limit)?, gate) })
    }

    pub fn partition(&self, partition: Partition) -> Utf8PathBuf {
        self.root().join(if partition == Partition::Active { "active" } else { "idle" })
    }

    pub fn session_path(&self, partition: Partition, key: &SessionKey) -> Utf8PathBuf {
        self.partition(partition).join(format!("{key}.json"))
    }

    pub fn keys(&self, partition: Partition) -> impl Iterator<Item = SessionKey> + use<> {
        entries(&self.partition(partition))
            .filter_map(|path| path.file_name()?.strip_suffix(".json")?.parse().ok())
    }

    /// The idle sessions in which something has happened since `at`.
    pub fn idle_since(&self, at: Timestamp) -> Vec<SessionKey> {
        let changed =
            |key: &SessionKey| modified(&self.session_path(Partition::Idle, key)) >= Some(at);
        self.keys(Partition::Idle).filter(changed).collect()
    }

    pub fn has(&self, key: &SessionKey) -> bool {
        [Partition::Active, Partition::Idle]
            .into_iter()
            .any(|it| self.session_path(it, key).exists())
    }

    /// Reads a session without the lock. It may be moving between the folders just then, so the
    /// first is tried again.
    pub fn peek(&self, key: &SessionKey) -> Result<Option<Saved>> {
        let partitions = [Partition::Active, Partition::Idle, Partition::Active];
        find(key, &partitions, |partition| {
            format::read(&self.session_path(partition, key), migration::session)
        })
    }

    pub fn peek_accounts(&self) -> Accounts {
        let read = format::read(&self.accounts_path(), migration::accounts);
        read.ok().flatten().map(|it| it.state).unwrap_or_default()
    }

    fn accounts_path(&self) -> Utf8PathBuf {
        self.root().join("accounts.json")
    }

    pub fn places_dir(&self) -> Utf8PathBuf {
        self.root().join("places")
    }

    fn place_path(&self, worktree: &Utf8Path) -> Utf8PathBuf {
        self.places_dir().join(format!("{}.json", digest(worktree.as_str())))
    }

    /// The sessions last opened in a worktree, latest first.
    pub fn sessions_at(&self, worktree: &Utf8Path) -> Vec<SessionKey> {
        read_place(&self.place_path(worktree)).unwrap_or_default()
    }
}

pub fn read_place(path: &Utf8Path) -> Option<Vec<SessionKey>> {
    Some(format::read(path, migration::unchanged).ok()??.state)
}

fn find(
    key: &SessionKey,
    partitions: &[Partition],
    read: impl Fn(Partition) -> Result<Option<Read<Session>>>,
) -> Result<Option<Saved>> {
    for &partition in partitions {
        if let Some(read) = read(partition)?.filter(|it| it.state.key() == key) {
            let is_outdated = read.migrated || read.is_torn;
            return Ok(Some(Saved { session: read.state, partition, is_outdated }));
        }
    }
    Ok(None)
}

impl Locked<'_> {
    /// Reads a state file. One that is damaged is set aside and reported, and then counts as absent.
    fn read<T: DeserializeOwned>(
        &self,
        path: &Utf8Path,
        migrate: fn(Value) -> Value,
    ) -> Result<Option<Read<T>>> {
        let problem = match format::read(path, migrate).map_err(anyhow::Error::downcast) {
            Ok(read) => {
                if read.as_ref().is_some_and(|it| it.is_torn) {
                    self.store.log_failure(&format!(
                        "{path} was cut short, so its last whole save is in use"
                    ));
                }
                return Ok(read);
            }
            Err(Ok(Damaged(problem))) => problem,
            Err(Err(other)) => return Err(other),
        };
        let name =
            format!("{}.{}", path.file_name().unwrap_or_default(), Timestamp::now().as_second());
        let aside = self.store.damaged_dir().join(name);
        files::rename(path, &aside)?;
        self.store.log_failure(&format!("{path} was damaged ({problem}), and is now {aside}"));
        Ok(None)
    }

    pub fn load(&self, key: &SessionKey) -> Result<Option<Saved>> {
        let partitions = [Partition::Active, Partition::Idle];
        find(key, &partitions, |partition| {
            self.read(&self.store.session_path(partition, key), migration::session)
        })
    }

    /// At no moment is the session in both folders, or active and in the idle one.
    pub fn save(
        &self,
        session: &Session,
        from: Option<Partition>,
        to: Partition,
        change: JobChange,
    ) -> Result<()> {
        let path = |partition| self.store.session_path(partition, session.key());
        match (from, to) {
            (Some(Partition::Active), Partition::Idle) => {
                write_session(&path(Partition::Active), session, change)?;
                files::rename(&path(Partition::Active), &path(Partition::Idle))
            }
            (Some(Partition::Idle), Partition::Active) => {
                files::rename(&path(Partition::Idle), &path(Partition::Active))?;
                write_session(&path(Partition::Active), session, change)
            }
            (Some(_), _) => write_session(&path(to), session, change),
            (None, _) => format::write(&path(to), session, durability_of_rewrite(session)),
        }
    }

    pub fn delete(&self, key: &SessionKey, from: Partition) -> Result<()> {
        files::remove(&self.store.session_path(from, key)).map(drop)
    }

    /// What is known of accounts can be learned again, so a file that cannot be read stops nothing.
    pub fn accounts(&self) -> Result<Accounts> {
        match self.read(&self.store.accounts_path(), migration::accounts) {
            Err(error) if error.is::<format::Newer>() => Err(error),
            read => Ok(read.ok().flatten().map(|it| it.state).unwrap_or_default()),
        }
    }

    pub fn save_accounts(&self, accounts: &Accounts) -> Result<()> {
        save_lightly(&self.store.accounts_path(), accounts)
    }

    /// Makes the session the latest of its worktree.
    pub fn note_place(&self, session: &Session) -> Result<()> {
        let worktree = &session.settings().worktree.path;
        let mut keys = self.store.sessions_at(worktree);
        if keys.first() == Some(session.key()) {
            return Ok(());
        }
        keys.retain(|key| key != session.key());
        keys.insert(0, session.key().clone());
        keys.truncate(MOST_PER_WORKTREE);
        save_lightly(&self.store.place_path(worktree), &keys)
    }
}

fn write_session(path: &Utf8Path, session: &Session, change: JobChange) -> Result<()> {
    let appended = match change {
        JobChange::None => format::append(path, session, Durability::Atomic)?,
        JobChange::Added => format::append(path, session, Durability::Synced)?,
        JobChange::Moved => return format::write(path, session, Durability::Synced),
    };
    if appended { Ok(()) } else { format::write(path, session, durability_of_rewrite(session)) }
}

/// On some file systems a power cut empties a file that was replaced and not synced.
fn durability_of_rewrite(session: &Session) -> Durability {
    if session.queue().has_pending() { Durability::Synced } else { Durability::Atomic }
}

/// For state that can be learned again.
fn save_lightly<T: Serialize>(path: &Utf8Path, state: &T) -> Result<()> {
    if format::append(path, state, Durability::Atomic)? {
        return Ok(());
    }
    format::write(path, state, Durability::Atomic)
}
