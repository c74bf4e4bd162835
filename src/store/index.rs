//! The index: empty files whose names say which sessions an input concerns.
//!
//! ```text
//! jobs/JOB.STAGE.DUE.SESSION      each pending job
//! stopped/WORKTREE/SESSION        sessions that a hand-off could hold
//! queued/WORKTREE/SESSION         sessions with pending jobs
//! lines/ACCOUNT/TICKET.SESSION    sessions that take a slot, or will want one
//! ```
//!
//! It only says what to load, and the sessions decide. A mark is made before its session is saved
//! and removed after, so a crash can leave one too many, but never one too few.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8PathBuf;
use jiff::Timestamp;
use strum::{Display, EnumString};

use super::directory::Store;
use super::files::{self, entries};
use crate::core::{Job, JobId, Session, SessionKey, Ticket, Worktree, digest};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    pub session: SessionKey,
    /// Its path within the index.
    path: Utf8PathBuf,
}

/// What the index says of a pending job.
pub struct JobMark {
    pub id: JobId,
    pub stage: Stage,
    pub due: Timestamp,
    pub session: SessionKey,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Scheduled,
    Held,
    Running,
    /// Running, and waiting for approval.
    Asking,
}

/// A worktree is found by its path, and after a rename by its id.
fn names(worktree: &Worktree) -> impl Iterator<Item = String> {
    [Some(digest(worktree.path.as_str())), worktree.id.clone()].into_iter().flatten()
}

impl Mark {
    /// The marks that a session should have.
    pub fn all_of(session: &Session) -> BTreeSet<Self> {
        let (key, worktree) = (session.key(), &session.settings().worktree);
        let of_job = |job: &Job| {
            let stage = match () {
                () if job.needs_approval() => Stage::Asking,
                () if job.is_in_flight() => Stage::Running,
                () if job.is_scheduled() => Stage::Scheduled,
                () => Stage::Held,
            };
            let due = if stage == Stage::Scheduled { session.earliest(job).as_second() } else { 0 };
            format!("jobs/{}.{stage}.{due}.{key}", job.id())
        };
        let mut paths: Vec<_> = session.queue().pending().map(of_job).collect();
        if !paths.is_empty() {
            paths.push(format!("queued/{}/{key}", digest(worktree.path.as_str())));
        }
        if session.awaits_hand_off() {
            paths.extend(names(worktree).map(|name| format!("stopped/{name}/{key}")));
        }
        paths.extend(Ticket::of(session).map(|ticket| {
            let ticket = match ticket {
                Ticket::Running => "running".to_owned(),
                Ticket::Waiting { priority, asked, due } => {
                    format!("{priority}_{}_{}", asked.as_microsecond(), due.as_microsecond())
                }
            };
            format!("lines/{}/{ticket}.{key}", digest(session.account()))
        }));
        paths.into_iter().map(|path| Self { session: key.clone(), path: path.into() }).collect()
    }
}

fn ticket(text: &str) -> Option<Ticket> {
    if text == "running" {
        return Some(Ticket::Running);
    }
    let mut numbers = text.split('_').map(|number| number.parse::<i64>().ok());
    let priority = numbers.next()??.try_into().ok()?;
    let mut time = || Timestamp::from_microsecond(numbers.next()??).ok();
    Some(Ticket::Waiting { priority, asked: time()?, due: time()? })
}

impl Store {
    pub fn index_dir(&self) -> Utf8PathBuf {
        self.root().join("index")
    }

    /// The marks in a folder, each with the `count` fields of its name that come before the session.
    fn marks(&self, folder: String, count: usize) -> impl Iterator<Item = (Mark, String)> + use<> {
        entries(&self.index_dir().join(&folder)).filter_map(move |path| {
            let name = path.file_name()?;
            let key = name.splitn(count + 1, '.').nth(count)?;
            let mark = Mark { session: key.parse().ok()?, path: format!("{folder}/{name}").into() };
            Some((mark, name[..name.len() - key.len()].trim_end_matches('.').to_owned()))
        })
    }

    pub fn job_marks(&self) -> impl Iterator<Item = JobMark> + use<> {
        entries(&self.index_dir().join("jobs")).filter_map(|path| {
            let mut fields = path.file_name()?.splitn(4, '.');
            Some(JobMark {
                id: fields.next()?.parse().ok()?,
                stage: fields.next()?.parse().ok()?,
                due: Timestamp::from_second(fields.next()?.parse().ok()?).ok()?,
                session: fields.next()?.parse().ok()?,
            })
        })
    }

    pub fn stopped_in(&self, worktree: &Worktree) -> Vec<Mark> {
        names(worktree)
            .flat_map(|name| self.marks(format!("stopped/{name}"), 0))
            .map(|(mark, _)| mark)
            .collect()
    }

    pub fn queued_in(&self, worktree: &Worktree) -> Vec<Mark> {
        self.marks(format!("queued/{}", digest(worktree.path.as_str())), 0)
            .map(|(mark, _)| mark)
            .collect()
    }

    pub fn line_of(&self, account: &str) -> Vec<(Ticket, Mark)> {
        let marks = self.marks(format!("lines/{}", digest(account)), 1);
        marks.filter_map(|(mark, fields)| Some((ticket(&fields)?, mark))).collect()
    }

    pub fn all_marks(&self) -> BTreeSet<Mark> {
        let within = |kind: &'static str, count| {
            let folders = entries(&self.index_dir().join(kind));
            folders.flat_map(move |it| {
                self.marks(format!("{kind}/{}", it.file_name().unwrap_or_default()), count)
            })
        };
        let all = self
            .marks("jobs".to_owned(), 3)
            .chain(within("stopped", 0))
            .chain(within("queued", 0))
            .chain(within("lines", 1));
        all.map(|(mark, _)| mark).collect()
    }

    pub fn add_mark(&self, mark: &Mark) -> Result<()> {
        files::touch(&self.index_dir().join(&mark.path))
    }

    pub fn remove_mark(&self, mark: &Mark) {
        let _ = files::remove(&self.index_dir().join(&mark.path));
    }

    /// The folders that hold the marks of one worktree or account. They stay when they are empty,
    /// since making and removing a folder costs more than all else that a mark needs.
    pub fn mark_folders(&self) -> impl Iterator<Item = Utf8PathBuf> {
        ["stopped", "queued", "lines"]
            .into_iter()
            .flat_map(|it| entries(&self.index_dir().join(it)))
    }
}
