//! What to tell the user about a change. Rules only change state; every message follows from that.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lines::{capped, footer, job_line, outcome_line, resuming};
use super::names::{self, SHELL};
use crate::core::{
    Cancel, Context, DelayCause, Harness, Hold, Job, JobId, JobKind, JobState, NativeWait, Session,
    Standing, State, Stop,
};

#[derive(Debug, Default, PartialEq)]
pub struct News {
    /// Lines for the session's window.
    pub notices: Vec<String>,
    /// The window's new footer, if it changed.
    pub footer: Option<Option<String>>,
    /// The harness must be told to abort its turn: a wait to retry, or a cancelled job's.
    pub abort: bool,
    pub alerts: Vec<Alert>,
    /// Lines for the jobs' logs.
    pub log: Vec<(JobId, String)>,
}

/// A notification. `notify_command` gets it as JSON on stdin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Alert {
    pub event: AlertKind,
    pub title: String,
    pub message: String,
    pub harness: Harness,
    pub session: String,
    pub job: Option<JobId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    Resumed,
    Held,
    Failed,
    NeedsApproval,
    Capped,
    /// A late job is giving its five minutes' notice.
    Late,
    /// A session's queue has come to its end.
    Done,
    /// A fallback was taken, skipped or refused.
    Fallback,
    /// The user asked `doctor` for one.
    Test,
}

/// One session, before and after a change.
struct Change<'a> {
    state: &'a State,
    old: Option<&'a Session>,
    new: &'a Session,
    cx: &'a Context,
    news: News,
}

/// The news of `session`. `old` is what it was before the change, if it existed.
pub fn news(
    before: &State,
    old: Option<&Session>,
    after: &State,
    session: &Session,
    cx: &Context,
) -> News {
    if session.queue().jobs().is_empty()
        && session.stop().is_none()
        && old.and_then(Session::stop).is_none()
    {
        return News::default();
    }
    let cx = &cx.within(session.settings());
    let mut change = Change { state: after, old, new: session, cx, news: News::default() };
    change.tell_of_jobs();
    change.tell_of_stop();
    change.tell_of_fallbacks();
    let mut news = change.news;
    let aborts =
        |it: &Session| it.native_wait() == NativeWait::Aborting || it.aborts_cancelled_turn();
    news.abort = aborts(session) && !old.is_some_and(aborts);
    let shown = footer(after, session, cx);
    let same_window = old.filter(|old| old.settings().process == session.settings().process);
    news.footer = (shown != same_window.and_then(|old| footer(before, old, cx))).then_some(shown);
    news
}

/// A provisional stop's time is rough, so it is announced only once that is settled.
fn settled(stop: Option<&Stop>) -> Option<&Stop> {
    stop.filter(|stop| stop.standing() != Standing::Provisional)
}

impl<'a> Change<'a> {
    fn old_stop(&self) -> Option<&'a Stop> {
        settled(self.old.and_then(Session::last_stop))
    }

    fn fresh_stop(&self) -> Option<&'a Stop> {
        settled(self.new.stop())
            .filter(|stop| self.old_stop().is_none_or(|old| old.at() != stop.at()))
    }

    fn line(&self, job: &Job, prefix: &str) -> String {
        job_line(self.state, self.new, job, prefix, self.cx)
    }

    fn alert(&mut self, event: AlertKind, job: Option<&Job>, message: String) {
        let key = self.new.key();
        let (title, job) = (names::session(self.new), job.map(|job| job.id().clone()));
        self.news.alerts.push(Alert {
            event,
            title,
            message,
            harness: key.harness,
            session: key.id().to_owned(),
            job,
        });
    }

    fn tell_of_jobs(&mut self) {
        let prefix = self.new.key().harness.command();
        let old_jobs = self.old.into_iter().flat_map(|old| old.queue().jobs());
        let old_jobs: BTreeMap<_, _> = old_jobs.map(|job| (job.id(), job)).collect();
        for job in self.new.queue().jobs() {
            let was = old_jobs.get(job.id()).copied();
            let progress = |it: &'a Job| {
                (
                    it.state(),
                    it.delay(),
                    it.due(),
                    it.fallback(),
                    it.digest().filter(|_| it.is_prompt()),
                )
            };
            let changed = was.is_none_or(|was| progress(was) != progress(job));
            if changed {
                self.news.log.push((job.file_id().clone(), self.line(job, SHELL)));
            }
            if was.is_some_and(Job::needs_measuring) && !job.needs_measuring() {
                self.tell_of_outcome(job);
            }
            // When one cause holds a whole queue, the first job speaks for it.
            let event = changed.then(|| alert_kind(was, job)).flatten();
            if let Some(event) =
                event.filter(|event| self.news.alerts.iter().all(|it| it.event != *event))
            {
                self.alert(event, Some(job), self.line(job, SHELL));
                if !matches!(event, AlertKind::Resumed | AlertKind::NeedsApproval) {
                    self.news.notices.push(self.line(job, prefix));
                }
            } else if job.is_scheduled() && job.is_continuation() && self.fresh_stop().is_some() {
                self.news.notices.push(resuming(self.state, self.new, job, prefix, self.cx));
            } else if changed && *job.kind() == JobKind::Continuation && is_worth_a_notice(was, job)
            {
                self.news.notices.push(self.line(job, prefix));
            }
        }
    }

    fn tell_of_outcome(&mut self, job: &Job) {
        let Some(outcome) = outcome_line(job) else { return };
        self.news.log.push((job.file_id().clone(), outcome.clone()));
        let is_last = self.new.queue().pending().all(|it| it.repeat().is_some());
        if is_last && *job.state() == JobState::Done {
            self.alert(AlertKind::Done, Some(job), format!("{} {outcome}", self.line(job, SHELL)));
        }
    }

    fn tell_of_stop(&mut self) {
        let is_capped = settled(self.new.stop()).is_some_and(Stop::is_capped);
        if is_capped
            && (self.fresh_stop().is_some() || !self.old_stop().is_some_and(Stop::is_capped))
        {
            self.news.notices.push(capped());
            self.alert(AlertKind::Capped, None, capped());
        } else if let Some(stop) = self
            .fresh_stop()
            .filter(|it| it.is_limit() && it.is_open() && !self.new.queue().has_pending())
        {
            let harness = self.new.key().harness;
            let menu = if harness.traits().prompts_itself && stop.is_far() {
                "close any menu with Esc and "
            } else {
                ""
            };
            self.news.notices.push(format!(
                "To resume this session after the reset, {menu}type {} on",
                harness.command()
            ));
            self.news.notices.extend(
                self.cx.broken.as_ref().map(|why| format!("The settings are broken: {why}")),
            );
        }
    }

    fn tell_of_fallbacks(&mut self) {
        let Some((stop, job)) = settled(self.new.stop()).zip(self.new.queue().continuation())
        else {
            return;
        };
        let is_news = self
            .old_stop()
            .is_none_or(|old| old.fallbacks() != stop.fallbacks() || self.fresh_stop().is_some());
        if stop.fallbacks().tried > 0 && is_news {
            let notice = self.line(job, self.new.key().harness.command());
            if !self.news.notices.contains(&notice) {
                self.news.notices.push(notice);
            }
            self.alert(AlertKind::Fallback, Some(job), self.line(job, SHELL));
        }
    }
}

/// A command's own reply says what it cancelled, and a message that is refused brings a new
/// continuation at once. Other changes to a continuation happen in passing.
fn is_worth_a_notice(was: Option<&Job>, job: &Job) -> bool {
    matches!(
        job.state(),
        JobState::Cancelled(Cancel::WaitCancelled | Cancel::Left | Cancel::MovedOn)
    ) || job.is_scheduled()
        && was.and_then(Job::hold) == Some(&Hold::HandOff)
        && job.asked() < job.since()
}

fn alert_kind(was: Option<&Job>, job: &Job) -> Option<AlertKind> {
    let entered = was.is_none_or(|was| was.state() != job.state());
    match job.state() {
        JobState::Scheduled => {
            job.delay().filter(|it| it.cause == DelayCause::Late).map(|_| AlertKind::Late)
        }
        _ if !entered => None,
        JobState::Held(Hold::User | Hold::Behind(_) | Hold::Capped | Hold::Editing(_)) => None,
        JobState::Held(_) => Some(AlertKind::Held),
        JobState::Running { approval: Some(_) } => Some(AlertKind::NeedsApproval),
        JobState::Running { .. } => {
            (!was.is_some_and(Job::is_running) && !job.is_warmup()).then_some(AlertKind::Resumed)
        }
        JobState::Failed(_) => Some(AlertKind::Failed),
        JobState::Sent | JobState::Done | JobState::CutShort | JobState::Cancelled(_) => None,
    }
}
