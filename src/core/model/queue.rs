//! A session's jobs, in the order in which they go.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::{Due, Job, JobId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Queue {
    /// The waiting prompts among these are in the order in which they go.
    jobs: Vec<Job>,
    /// Our own headless run, from its claim until its process is gone.
    run: Option<Run>,
    /// Until when a resumer was there and chose to wait. A job is late only for time after this.
    #[schemars(with = "String")]
    watched_to: Timestamp,
    /// When the next job began to leave a free slot to a job that ranks higher.
    #[schemars(with = "Option<String>")]
    gave_way_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub job: JobId,
    /// The harness's process, once it has started.
    pub process: Option<u32>,
}

/// Where to move a prompt, beside another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

impl Queue {
    pub fn new(now: Timestamp) -> Self {
        Self { jobs: Vec::new(), run: None, watched_to: now, gave_way_at: None }
    }

    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    pub fn watched_to(&self) -> Timestamp {
        self.watched_to
    }

    pub fn gave_way_at(&self) -> Option<Timestamp> {
        self.gave_way_at
    }

    pub fn job(&self, id: &JobId) -> Option<&Job> {
        self.jobs.iter().find(|job| job.id() == id)
    }

    pub fn pending(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(|job| !job.is_finished())
    }

    pub fn has_pending(&self) -> bool {
        self.pending().next().is_some()
    }

    pub fn in_flight(&self) -> Option<&Job> {
        self.jobs.iter().find(|job| job.is_in_flight())
    }

    /// The continuation that is waiting to be sent. There is at most one.
    pub fn continuation(&self) -> Option<&Job> {
        self.jobs.iter().find(|job| job.is_continuation() && job.is_waiting())
    }

    /// The jobs that wait, in order: those that the user forced, the interrupted work, the rest.
    pub fn waiting(&self) -> Vec<&Job> {
        let mut waiting = Vec::new();
        for place in 0..=LAST_PLACE {
            waiting
                .extend(self.jobs.iter().filter(|it| it.is_waiting() && precedence(it) == place));
        }
        waiting
    }

    /// The job that goes next.
    pub fn head(&self) -> Option<&Job> {
        self.jobs.iter().filter(|job| job.is_scheduled()).min_by_key(|job| precedence(job))
    }

    /// The continuation that took up where job `id` was cut short.
    pub fn sequel(&self, id: &JobId) -> Option<&Job> {
        self.jobs.iter().rfind(|job| job.follows() == Some(id))
    }

    pub fn job_mut(&mut self, id: &JobId) -> Option<&mut Job> {
        self.jobs.iter_mut().find(|job| job.id() == id)
    }

    pub fn jobs_mut(&mut self) -> impl Iterator<Item = &mut Job> {
        self.jobs.iter_mut()
    }

    pub fn in_flight_mut(&mut self) -> Option<&mut Job> {
        self.jobs.iter_mut().find(|job| job.is_in_flight())
    }

    pub fn continuation_mut(&mut self) -> Option<&mut Job> {
        self.jobs.iter_mut().find(|job| job.is_continuation() && job.is_waiting())
    }

    /// Adds a job behind all that are due no later than it.
    pub fn add(&mut self, job: Job) {
        let is_later = |other: &Job| {
            let later = matches!(other.due(), Due::At(at) if at > job.due().time());
            later && other.is_waiting() && !other.is_continuation() && !job.is_continuation()
        };
        let place = self.jobs.iter().position(is_later).unwrap_or(self.jobs.len());
        self.jobs.insert(place, job);
    }

    pub fn remove(&mut self, id: &JobId) -> Option<Job> {
        let place = self.jobs.iter().position(|job| job.id() == id)?;
        Some(self.jobs.remove(place))
    }

    /// Moves a job to where its new time puts it.
    pub fn reschedule(&mut self, id: &JobId, due: Due) {
        if let Some(mut job) = self.remove(id) {
            job.set_due(due);
            self.add(job);
        }
    }

    /// Leaves a record of a daily job's run in its place, and queues the job again for `next`.
    pub fn come_round(&mut self, id: &JobId, record: JobId, next: Timestamp, now: Timestamp) {
        let Some(place) = self.jobs.iter().position(|job| job.id() == id) else { return };
        self.jobs.iter_mut().for_each(|job| job.repoint(id, &record));
        let record = self.jobs[place].come_round(record, next, now);
        let job = std::mem::replace(&mut self.jobs[place], record);
        self.add(job);
    }

    /// Moves a job next to another. If its own time does not fit there, it takes the other's.
    pub fn move_beside(&mut self, id: &JobId, side: Side, anchor: &JobId) {
        let Some(mut job) = self.remove(id) else { return };
        let at = self.jobs.iter().position(|it| it.id() == anchor).expect("the anchor is queued");
        let place = at + usize::from(side == Side::After);
        let timed = |it: &&Job| it.is_waiting() && !it.is_continuation();
        let (before, after) = self.jobs.split_at(place);
        let fits = before.iter().filter(timed).all(|it| it.due().time() <= job.due().time())
            && after.iter().filter(timed).all(|it| it.due().time() >= job.due().time());
        if !fits {
            job.set_due(self.jobs[at].due());
        }
        self.jobs.insert(place, job);
    }

    pub fn retain(&mut self, keep: impl FnMut(&Job) -> bool) {
        self.jobs.retain(keep);
    }

    pub fn set_run(&mut self, run: Option<Run>) -> Option<Run> {
        std::mem::replace(&mut self.run, run)
    }

    pub fn watch_until(&mut self, at: Timestamp) {
        self.watched_to = at;
    }

    pub fn give_way(&mut self, giving_way: bool, now: Timestamp) {
        self.gave_way_at = giving_way.then(|| self.gave_way_at.unwrap_or(now));
    }
}

const LAST_PLACE: u8 = 3;

/// Lower goes first.
fn precedence(job: &Job) -> u8 {
    match (job.is_forced(), job.is_continuation()) {
        (true, true) => 0,
        (true, false) => 1,
        (false, true) => 2,
        (false, false) => LAST_PLACE,
    }
}
