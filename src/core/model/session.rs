//! One conversation in a harness, with its jobs.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Fate, Hold, Job, JobId, JobState, OwnWait, SessionKey, Setup, Stop, Timeline};
use crate::core::{Failure, TurnId, hours};

/// The most continuations with no user message between them.
pub const CAP: u8 = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Session {
    pub key: SessionKey,
    #[schemars(with = "String")]
    pub created: Timestamp,
    pub setup: Setup,
    /// When the harness let go of it. Absent while it is open.
    #[schemars(with = "Option<String>")]
    pub closed: Option<Timestamp>,
    pub arming: Arming,
    /// The user acted on it while it was closed, or our own run has carried it on. Until it is next
    /// opened, it may be continued headless.
    pub headless: bool,
    /// The latest turn.
    pub turn: Option<Turn>,
    /// A few turns before that, so that a late or repeated event is known for what it is.
    pub past_turns: Vec<String>,
    /// The latest stop.
    pub stop: Option<Stop>,
    /// Continuations since the user was last heard from.
    pub streak: u8,
    /// Limits in a row that named no reset time.
    pub blind_waits: u8,
    /// About how many tokens its next request will read.
    pub tokens: Option<u64>,
    pub jobs: Vec<Job>,
    /// Our own headless run, from its claim until its process is gone.
    pub run: Option<Run>,
    /// The time of the last ending taken from the transcript.
    #[schemars(with = "String")]
    pub read_to: Timestamp,
    /// Until when a resumer was there and chose to wait. A job is late only for time after this.
    #[schemars(with = "String")]
    pub watched_to: Timestamp,
    pub timeline: Timeline,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Arming {
    /// Off, unless the settings or `AC_ARM` say otherwise.
    Unset,
    Off,
    On(Armed),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Armed {
    pub detached: bool,
    pub priority: i32,
    pub message: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Turn {
    pub id: TurnId,
    #[schemars(with = "String")]
    pub since: Timestamp,
    /// When it was last known to be running.
    #[schemars(with = "String")]
    pub active_at: Timestamp,
    #[schemars(with = "Option<String>")]
    pub ended: Option<Timestamp>,
    /// Whether we saw its prompt.
    pub prompted: bool,
    pub job: Option<JobId>,
    /// The harness began it with a notice of its own, such as a background task's end.
    pub aside: bool,
    /// It is a continuation, and counts towards the cap.
    pub counted: bool,
    pub worked: bool,
    /// The session's stop is this turn's.
    pub stopped: bool,
    pub report: Option<Report>,
}

/// A failure that a hook reported and the transcript has not yet borne out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub failure: Failure,
    pub ends_turn: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub job: JobId,
    pub process: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SessionState {
    Off,
    On,
    Scheduled,
    Capped,
}

impl Session {
    pub fn new(key: SessionKey, now: Timestamp) -> Self {
        Self {
            key,
            created: now,
            setup: Setup::default(),
            closed: Some(Timestamp::UNIX_EPOCH),
            arming: Arming::Unset,
            headless: false,
            turn: None,
            past_turns: Vec::new(),
            stop: None,
            streak: 0,
            blind_waits: 0,
            tokens: None,
            jobs: Vec::new(),
            run: None,
            read_to: Timestamp::UNIX_EPOCH,
            watched_to: now,
            timeline: Timeline::default(),
        }
    }

    /// The name shared by all sessions that draw on one quota.
    pub fn account(&self) -> String {
        let Setup { launch, profile, .. } = &self.setup;
        let provider = profile.provider.as_ref().map(|name| format!(" ({name})"));
        format!("{} {}{}", self.key.harness, launch.config_dir, provider.unwrap_or_default())
    }

    pub fn is_open(&self) -> bool {
        self.closed.is_none()
    }

    pub fn armed(&self) -> Option<&Armed> {
        match &self.arming {
            Arming::On(armed) => Some(armed),
            Arming::Unset | Arming::Off => None,
        }
    }

    pub fn expects_a_send(&self) -> bool {
        self.armed().is_some() || self.pending().next().is_some()
    }

    pub fn may_go_headless(&self) -> bool {
        self.headless || self.armed().is_some_and(|armed| armed.detached)
    }

    pub fn state(&self) -> SessionState {
        if self.streak >= CAP && self.live_stop().is_some_and(|stop| stop.fate == Fate::Capped) {
            SessionState::Capped
        } else if self.continuation().is_some_and(|job| job.work == super::Work::Continuation) {
            SessionState::Scheduled
        } else if self.armed().is_some() {
            SessionState::On
        } else {
            SessionState::Off
        }
    }

    /// The latest stop, unless a healthy turn has shown that it is over.
    pub fn live_stop(&self) -> Option<&Stop> {
        self.stop.as_ref().filter(|stop| !stop.lifted)
    }

    pub fn running_turn(&self) -> Option<&Turn> {
        self.turn.as_ref().filter(|turn| turn.ended.is_none())
    }

    pub fn report(&self) -> Option<&Report> {
        self.turn.as_ref()?.report.as_ref()
    }

    pub fn job(&self, id: &JobId) -> Option<&Job> {
        self.jobs.iter().find(|job| job.id == *id)
    }

    pub fn job_mut(&mut self, id: &JobId) -> Option<&mut Job> {
        self.jobs.iter_mut().find(|job| job.id == *id)
    }

    pub fn pending(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(|job| !job.is_finished())
    }

    pub fn in_flight(&self) -> Option<&Job> {
        self.jobs.iter().find(|job| job.is_in_flight())
    }

    /// The continuation that is waiting to be sent. There is at most one.
    pub fn continuation(&self) -> Option<&Job> {
        self.jobs.iter().find(|job| job.is_continuation() && job.is_waiting())
    }

    pub fn continuation_mut(&mut self) -> Option<&mut Job> {
        self.jobs.iter_mut().find(|job| job.is_continuation() && job.is_waiting())
    }

    /// The jobs that wait, in the order in which they go. The sort is stable, so jobs with one due
    /// time keep the order of queueing.
    pub fn queue(&self) -> Vec<&Job> {
        let mut queue: Vec<_> = self.jobs.iter().filter(|job| job.is_waiting()).collect();
        queue.sort_by_key(|job| (!job.forced, !job.is_continuation(), job.due));
        queue
    }

    /// The earliest that `job` may go: its own time, any delay, and the reset of a limit.
    pub fn due(&self, job: &Job) -> Timestamp {
        // A time that the user chose after the stop outranks our guess at an unnamed reset.
        let chosen =
            |stop: &Stop| stop.reset().is_none() && stop.at < job.asked && job.asked < job.due;
        let limit =
            self.live_stop().filter(|stop| stop.is_limit() && !(job.is_prompt() && chosen(stop)));
        let waits = [limit.map(|stop| stop.timing.ready_at), job.delay.map(|delay| delay.until)];
        waits.into_iter().flatten().filter(|_| !job.forced).fold(job.due, Timestamp::max)
    }

    /// The stop whose end `job` is waiting for, as opposed to a later time of its own.
    pub fn stop_before(&self, job: &Job) -> Option<&Stop> {
        self.live_stop().filter(|stop| job.is_continuation() || job.due <= stop.timing.ready_at)
    }

    /// The scheduled prompts that are waiting for the stop to end.
    pub fn prompts_after_stop(&self) -> impl Iterator<Item = &Job> {
        let scheduled =
            self.jobs.iter().filter(|job| job.is_prompt() && job.state == JobState::Scheduled);
        scheduled.filter(|job| self.stop_before(job).is_some())
    }

    /// Since when the harness has been free to take up `job`, which it is not while a turn runs.
    pub fn free_since(&self, job: &Job, now: Timestamp) -> Timestamp {
        self.turn.as_ref().map_or(job.since, |turn| turn.ended.unwrap_or(now).max(job.since))
    }

    /// Whether `id` is that of the turn which is running.
    pub fn is_mid_turn(&self, id: &TurnId) -> bool {
        id.is_some()
            && self.running_turn().is_some_and(|turn| turn.id == *id && turn.report.is_none())
    }

    /// The job that goes next.
    pub fn head(&self) -> Option<&Job> {
        self.queue().into_iter().find(|job| job.state == JobState::Scheduled)
    }

    /// Whether the harness will prompt the session by itself, unless we block it.
    pub fn harness_will_continue(&self) -> bool {
        let waits = |stop: &Stop| stop.own_wait == OwnWait::Prompt && stop.fate == Fate::Open;
        self.is_open() && self.live_stop().is_some_and(waits)
    }

    pub fn needs_resumer(&self) -> bool {
        let watched = |job: &Job| match &job.state {
            JobState::Held(hold) => matches!(hold, Hold::NoWayIn(_) | Hold::BrokenSettings(_)),
            _ => !job.is_finished(),
        };
        self.run.is_some()
            || self.report().is_some()
            || self.continuation().is_some() && self.stop.as_ref().is_some_and(Stop::needs_survey)
            || self.jobs.iter().any(|job| watched(job) || job.needs_withdrawing())
    }

    /// Whether other sessions' rules, or a plain `list`, have any business with it. Every hook
    /// loads the active sessions, and no others.
    pub fn is_active(&self, now: Timestamp) -> bool {
        let recent = |at: Timestamp| now.duration_since(at) < hours(24);
        let last_heard = self.turn.as_ref().map_or(self.created, |turn| turn.active_at);
        self.needs_resumer()
            || self.jobs.iter().any(|job| !job.is_finished() || job.is_news(now))
            || self.armed().is_some()
                && (self.is_open()
                    || self.may_go_headless() && recent(last_heard.max(self.watched_to)))
            || self.harness_will_continue()
                && self.stop.as_ref().is_some_and(|stop| recent(stop.timing.ready_at))
    }
}

impl Job {
    /// Whether it has ended in a way that the user should still be shown.
    pub fn is_news(&self, now: Timestamp) -> bool {
        let worth_showing = match self.state {
            JobState::Failed(_) => true,
            JobState::Done => matches!(self.work, super::Work::Warmup { .. }),
            _ => false,
        };
        worth_showing && now.duration_since(self.since) < hours(24)
    }
}
