//! What to tell the user about a change. Rules only change state; every message follows from that.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{SHELL, capped, footer, how_to_arm, job_line, resuming};
use crate::core::{
    Cancel, Context, Delay, DelayCause, Fate, Harness, Hold, Job, JobId, JobState, Session, Stop,
    Work, World,
};

#[derive(Debug, Default, PartialEq)]
pub struct News {
    /// Lines for the session's window.
    pub notices: Vec<String>,
    /// The window's new footer, if it changed.
    pub footer: Option<Option<String>>,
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
}

/// The news of `session`, which `before` held in an earlier state or not at all.
pub fn news(before: &World, after: &World, session: &Session, cx: &Context) -> News {
    let old = before.sessions.get(&session.key);
    let mut news = News::default();
    if session.jobs.is_empty()
        && session.live_stop().is_none()
        && old.is_none_or(|it| it.live_stop().is_none())
    {
        return news;
    }
    let cx = &cx.within(session);
    let voice = session.key.harness.command();
    let alert = |event, job: Option<&Job>, message| Alert {
        event,
        title: super::session(session),
        message,
        harness: session.key.harness,
        session: session.key.id().to_owned(),
        job: job.map(|job| job.id.clone()),
    };

    // A provisional stop's time is rough, so its continuation is announced once that is settled.
    let stop = session.live_stop().filter(|stop| !stop.provisional);
    let old_stop = old.and_then(|old| old.stop.as_ref()).filter(|stop| !stop.provisional);
    let new_stop = stop.filter(|stop| old_stop.is_none_or(|old| old.at != stop.at));

    let mut previous = old.into_iter().flat_map(|old| &old.jobs).peekable();
    for job in &session.jobs {
        // Jobs keep their order, and only finished ones are dropped.
        while previous.next_if(|old| old.id != job.id).is_some() {}
        let was = previous.next();
        let changed = was
            .is_none_or(|was| (&was.state, was.delay, was.due) != (&job.state, job.delay, job.due));
        let line = |voice| job_line(after, session, job, voice, cx);
        if changed {
            news.log.push((job.id.clone(), line(SHELL)));
        }
        let event = changed.then(|| alert_kind(was, job)).flatten();
        // When one cause holds a whole queue, the first job speaks for it.
        if let Some(event) = event.filter(|event| news.alerts.iter().all(|it| it.event != *event)) {
            news.alerts.push(alert(event, Some(job), line(SHELL)));
            if !matches!(event, AlertKind::Resumed | AlertKind::NeedsApproval) {
                news.notices.push(line(voice));
            }
        } else if job.state == JobState::Scheduled && job.is_continuation() && new_stop.is_some() {
            news.notices.push(resuming(after, session, job, voice, cx));
        } else if changed && job.work == Work::Continuation && is_cancelled_in_passing(job) {
            news.notices.push(line(voice));
        }
    }

    let is_capped = |stop: &Stop| stop.fate == Fate::Capped;
    if stop.is_some_and(is_capped) && (new_stop.is_some() || !old_stop.is_some_and(is_capped)) {
        news.notices.push(capped());
        news.alerts.push(alert(AlertKind::Capped, None, capped()));
    } else if session.pending().next().is_none() {
        let unarmed = new_stop.filter(|stop| stop.is_limit() && stop.fate == Fate::Open);
        news.notices.extend(unarmed.map(|stop| how_to_arm(session.key.harness, stop)));
    }

    let shown = footer(after, session, cx);
    let same_window = old.filter(|old| old.setup.process == session.setup.process);
    news.footer = (shown != same_window.and_then(|old| footer(before, old, cx))).then_some(shown);
    news
}

/// A command's own reply says what it cancelled, and a message that is refused brings a new
/// continuation at once.
fn is_cancelled_in_passing(job: &Job) -> bool {
    matches!(job.state, JobState::Cancelled(Cancel::WaitCancelled | Cancel::Left | Cancel::MovedOn))
}

fn alert_kind(was: Option<&Job>, job: &Job) -> Option<AlertKind> {
    let entered = was.is_none_or(|was| was.state != job.state);
    let was_running = was.is_some_and(|was| matches!(was.state, JobState::Running { .. }));
    match &job.state {
        JobState::Scheduled => matches!(job.delay, Some(Delay { cause: DelayCause::Late, .. }))
            .then_some(AlertKind::Late),
        _ if !entered => None,
        JobState::Held(Hold::User | Hold::Behind(_) | Hold::Capped) => None,
        JobState::Held(_) => Some(AlertKind::Held),
        JobState::Running { approval: Some(_) } => Some(AlertKind::NeedsApproval),
        JobState::Running { .. } => {
            let is_warmup = matches!(job.work, Work::Warmup { .. });
            (!was_running && !is_warmup).then_some(AlertKind::Resumed)
        }
        JobState::Failed(_) => Some(AlertKind::Failed),
        JobState::Sent | JobState::Done | JobState::Cancelled(_) => None,
    }
}
