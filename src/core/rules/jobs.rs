//! Making jobs, giving them up, and what the user can do to one.

use jiff::Timestamp;

use super::{Caller, Reply, stops};
use crate::core::{
    Cancel, Context, Hold, Job, JobId, JobState, Session, SessionKey, Work, World, messages,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobAction {
    Cancel,
    Hold,
    Release,
    Now,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    All,
    /// The jobs of the session in which the command was typed.
    Here,
    /// The job whose id begins so.
    Id(String),
}

impl JobAction {
    pub fn named(verb: &str) -> Option<Self> {
        [Self::Cancel, Self::Hold, Self::Release, Self::Now]
            .into_iter()
            .find(|it| it.verb() == verb)
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::Cancel => "cancel",
            Self::Hold => "hold",
            Self::Release => "release",
            Self::Now => "now",
        }
    }

    fn applies_to(self, job: &Job) -> bool {
        match self {
            Self::Cancel => !job.is_finished(),
            Self::Hold => job.is_waiting() || job.state == JobState::Sent,
            Self::Release => job.hold().is_some(),
            Self::Now => job.is_waiting(),
        }
    }
}

impl Target {
    pub fn named(word: &str) -> Self {
        match word.trim().to_lowercase() {
            word if word == "all" => Self::All,
            word => Self::Id(word),
        }
    }
}

pub fn add<'a>(session: &'a mut Session, work: Work, due: Timestamp, cx: &Context) -> &'a mut Job {
    let ids = (0..).map(|n| JobId::from_seed(&format!("{} {} {n}", session.key, cx.now)));
    let id = ids.into_iter().find(|id| session.job(id).is_none()).expect("the range is endless");
    session.jobs.push(Job::new(id, work, due, cx.now));
    session.jobs.last_mut().expect("a job was just pushed")
}

/// Ends a job badly. The prompts behind it counted on its work, so they are held.
pub fn give_up(session: &mut Session, id: &JobId, state: JobState, cx: &Context) {
    for job in &mut session.jobs {
        if job.id == *id {
            job.set(state.clone(), cx.now);
        } else if job.is_prompt() && job.is_waiting() && job.hold() != Some(&Hold::User) {
            job.forced = false;
            job.set(JobState::Held(Hold::AfterFailure(id.clone())), cx.now);
        }
    }
}

impl World {
    pub fn jobs(&self) -> impl Iterator<Item = (&Session, &Job)> {
        self.sessions
            .values()
            .flat_map(|session| session.jobs.iter().map(move |job| (session, job)))
    }

    /// The one job whose id begins with `prefix`. Pending jobs are looked at first.
    pub fn find_job(&self, prefix: &str) -> Result<(&Session, &Job), String> {
        let prefix = prefix.trim().to_lowercase();
        let fits = |job: &Job| !prefix.is_empty() && job.id.as_str().starts_with(&prefix);
        let mut found: Vec<_> = self.jobs().filter(|(_, job)| fits(job)).collect();
        if found.iter().any(|(_, job)| !job.is_finished()) {
            found.retain(|(_, job)| !job.is_finished());
        }
        match found.as_slice() {
            [one] => Ok(*one),
            [] => Err(format!("No job has the id \"{}\".", messages::excerpt(&prefix, 40))),
            several => {
                let ids: Vec<_> = several.iter().map(|(_, job)| job.id.as_str()).collect();
                Err(format!("\"{prefix}\" could be any of {}.", ids.join(", ")))
            }
        }
    }

    /// Cancels, holds, releases or forces jobs. `here` is the session in which the user typed.
    pub fn act(
        &mut self,
        action: JobAction,
        target: &Target,
        here: Option<&SessionKey>,
        caller: Caller,
        cx: &Context,
    ) -> Result<Reply, String> {
        let chosen = self.choose(action, target, here, caller, cx)?;
        for (key, id) in &chosen {
            self.sessions
                .get_mut(key)
                .into_iter()
                .for_each(|session| apply(session, id, action, cx));
        }
        // With nothing of ours pending, what the user wants cancelled is the harness's own wait.
        let whole =
            here.filter(|_| action == JobAction::Cancel && !matches!(target, Target::Id(_)));
        let session = whole.and_then(|key| self.sessions.get_mut(key));
        let own_wait = session.filter(|session| session.harness_will_continue()).map(|session| {
            stops::decline(session, Cancel::User, cx);
            messages::own_wait_blocked(session.key.harness)
        });
        self.settle(cx);

        let jobs = chosen.iter().filter_map(|(key, id)| {
            let session = self.sessions.get(key)?;
            Some(messages::job_line(self, session, session.job(id)?, caller.command, cx))
        });
        let lines: Vec<_> = jobs.chain(own_wait).collect();
        let text = if lines.is_empty() { messages::nothing_to(action) } else { lines.join("\n") };
        Ok(Reply { text, prompt: None })
    }

    fn choose(
        &self,
        action: JobAction,
        target: &Target,
        here: Option<&SessionKey>,
        caller: Caller,
        cx: &Context,
    ) -> Result<Vec<(SessionKey, JobId)>, String> {
        let ids = |(session, job): (&Session, &Job)| (session.key.clone(), job.id.clone());
        let possible = self.jobs().filter(|(_, job)| action.applies_to(job));
        match (target, action) {
            (Target::Id(prefix), _) => {
                let (session, job) = self.find_job(prefix)?;
                if action.applies_to(job) || action == JobAction::Release && job.is_waiting() {
                    return Ok(vec![ids((session, job))]);
                }
                let state = messages::job_line(self, session, job, caller.command, cx);
                Err(format!("Too late for \"{}\". {state}", action.verb()))
            }
            (Target::All, JobAction::Now) => Err("\"now\" takes one job's id.".to_owned()),
            (Target::Here, JobAction::Now) => {
                let session = here.and_then(|key| self.sessions.get(key));
                Ok(session
                    .and_then(|it| Some(ids((it, it.queue().first()?))))
                    .into_iter()
                    .collect())
            }
            (Target::Here, _) => {
                Ok(possible.filter(|(it, _)| Some(&it.key) == here).map(ids).collect())
            }
            (Target::All, _) => Ok(possible.map(ids).collect()),
        }
    }
}

fn apply(session: &mut Session, id: &JobId, action: JobAction, cx: &Context) {
    let Some(job) = session.job_mut(id) else { return };
    match action {
        JobAction::Cancel
            if job.is_continuation() && !matches!(job.state, JobState::Running { .. }) =>
        {
            stops::decline(session, Cancel::User, cx);
        }
        JobAction::Cancel if job.is_in_flight() => {
            give_up(session, id, JobState::Cancelled(Cancel::User), cx)
        }
        JobAction::Cancel => job.set(JobState::Cancelled(Cancel::User), cx.now),
        JobAction::Hold => {
            job.forced = false;
            job.set(JobState::Held(Hold::User), cx.now);
        }
        JobAction::Release => release(session, id, cx),
        JobAction::Now => {
            (job.forced, job.any_size, job.due) = (true, true, job.due.min(cx.now));
            release(session, id, cx);
        }
    }
}

/// Lifts a job's hold, and the guard behind it for as long as this stop lasts.
fn release(session: &mut Session, id: &JobId, cx: &Context) {
    let left_to_harness = session.harness_will_continue();
    session.headless |= !session.is_open();
    let Some(job) = session.job_mut(id) else { return };
    let was_handed_off = job.hold() == Some(&Hold::HandOff);
    job.any_size |= job.hold() == Some(&Hold::LargeContext);
    job.asked = cx.now;
    job.set(JobState::Scheduled, cx.now);
    // If we have already blocked the harness's continuation, only ours can stand for it.
    if job.work == Work::StandIn && (job.forced || !left_to_harness) {
        job.work = Work::Continuation;
    }
    let is_continuation = job.is_continuation();
    if let Some(stop) = &mut session.stop {
        stop.affirmed = Some(cx.now);
        if is_continuation {
            stop.reopen(cx.now);
        }
        if is_continuation || was_handed_off {
            stop.release_hand_off();
        }
    }
}
