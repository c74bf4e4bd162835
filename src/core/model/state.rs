//! The sessions and accounts that have been loaded.

use std::collections::BTreeMap;

use crate::core::{Account, Accounts, Job, Session, SessionKey, text};

const UNKNOWN: &str = "The session is not known.";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    sessions: BTreeMap<SessionKey, Session>,
    accounts: Accounts,
    /// How many jobs are pending in the sessions that have not been loaded.
    pending_elsewhere: usize,
}

impl State {
    pub fn new(accounts: Accounts) -> Self {
        Self { accounts, ..Self::default() }
    }

    pub fn session(&self, key: &SessionKey) -> Option<&Session> {
        self.sessions.get(key)
    }

    /// The session that a command is for, or the command's refusal.
    pub fn known(&self, key: &SessionKey) -> Result<&Session, &'static str> {
        self.session(key).ok_or(UNKNOWN)
    }

    pub fn sessions(&self) -> impl Iterator<Item = &Session> + Clone {
        self.sessions.values()
    }

    pub fn accounts(&self) -> &Accounts {
        &self.accounts
    }

    pub fn account_of(&self, session: &Session) -> Option<&Account> {
        self.accounts.get(&session.account())
    }

    pub fn jobs(&self) -> impl Iterator<Item = (&Session, &Job)> {
        self.sessions().flat_map(|it| it.queue().jobs().iter().map(move |job| (it, job)))
    }

    pub fn pending_jobs(&self) -> usize {
        self.pending_elsewhere + self.jobs().filter(|(_, job)| !job.is_finished()).count()
    }

    /// The one job whose id begins with `prefix`. Pending jobs are looked at first.
    pub fn find_job(&self, prefix: &str) -> Result<(&Session, &Job), String> {
        let prefix = prefix.trim().to_lowercase();
        let fits = |job: &Job| !prefix.is_empty() && job.id().as_str().starts_with(&prefix);
        let mut found: Vec<_> = self.jobs().filter(|(_, job)| fits(job)).collect();
        if found.iter().any(|(_, job)| !job.is_finished()) {
            found.retain(|(_, job)| !job.is_finished());
        }
        match found.as_slice() {
            [one] => Ok(*one),
            [] => Err(format!("No job has the id \"{}\".", text::excerpt(&prefix, 40))),
            several => {
                let ids: Vec<_> = several.iter().map(|(_, job)| job.id().as_str()).collect();
                Err(format!("\"{prefix}\" could be any of {}.", ids.join(", ")))
            }
        }
    }

    pub fn set_pending_elsewhere(&mut self, count: usize) {
        self.pending_elsewhere = count;
    }

    pub fn insert(&mut self, session: Session) {
        self.sessions.insert(session.key().clone(), session);
    }

    pub fn remove(&mut self, key: &SessionKey) -> Option<Session> {
        self.sessions.remove(key)
    }

    pub fn session_mut(&mut self, key: &SessionKey) -> Option<&mut Session> {
        self.sessions.get_mut(key)
    }

    pub fn known_mut(&mut self, key: &SessionKey) -> Result<&mut Session, &'static str> {
        self.session_mut(key).ok_or(UNKNOWN)
    }

    pub fn sessions_mut(&mut self) -> impl Iterator<Item = &mut Session> {
        self.sessions.values_mut()
    }

    pub fn account_mut(&mut self, name: String) -> &mut Account {
        self.accounts.entry(name).or_default()
    }

    pub fn split_mut(&mut self) -> (impl Iterator<Item = &mut Session>, &mut Accounts) {
        (self.sessions.values_mut(), &mut self.accounts)
    }
}
