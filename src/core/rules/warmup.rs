//! Opening a usage window early with the smallest possible request.

use super::{Caller, Reply, jobs, orders};
use crate::core::{
    Cancel, Context, Ending, FailureKind, Job, JobId, JobState, Moment, Session, SessionKey, Work,
    World, messages, parse,
};

/// The windows that a warm-up opens last five hours. A weekly one is nearly always open.
const SHORT_WINDOW_MINUTES: u32 = 12 * 60;

impl World {
    /// Schedules a warm-up in the session that stands for them, in place of one at the same time.
    pub fn warm_up(
        &mut self,
        key: &SessionKey,
        at: Moment,
        daily: bool,
        caller: Caller,
        cx: &Context,
    ) -> Result<Reply, String> {
        orders::check_ahead(at, cx)?;
        let session = self.sessions.get_mut(key).ok_or("The session is not known.")?;
        for job in session.jobs.iter_mut().filter(|job| job.is_waiting() && job.due == at.at) {
            job.set(JobState::Cancelled(Cancel::User), cx.now);
        }
        let daily = daily.then(|| (cx.zone)().to_datetime(at.at).time());
        let id =
            jobs::add(session, Work::Warmup { daily, last_result: None }, at.at, cx).id.clone();
        self.settle(cx);
        let (session, job) = self.find_job(id.as_str())?;
        Ok(Reply { text: messages::job_line(self, session, job, caller.command, cx), prompt: None })
    }

    pub(super) fn skip_needless_warmup(&mut self, key: &SessionKey, cx: &Context) {
        let Some(session) = self.sessions.get_mut(key).filter(|_| key.is_warmup()) else { return };
        let account = self.accounts.get(&session.account());
        let open = account.and_then(|account| {
            account.open_windows(cx.now).find(|window| window.minutes <= SHORT_WINDOW_MINUTES)
        });
        let Some(window) = open else { return };
        let result =
            format!("skipped: a window was open until {}", messages::time(window.resets_at, cx));
        for job in &mut session.jobs {
            if job.state == JobState::Scheduled && job.due <= cx.now && !job.forced {
                pass(job, &result, cx);
            }
        }
    }
}

/// A warm-up is never retried: it is of use at its time or not at all.
pub fn conclude(session: &mut Session, id: &JobId, ending: &Ending, cx: &Context) {
    let Some(job) = session.job_mut(id) else { return };
    let Ending::Failed { failure, .. } = ending else {
        pass(job, "opened a window", cx);
        return;
    };
    pass(job, &format!("refused: {}", failure.message), cx);
    if job.is_finished() && failure.kind != FailureKind::UsageLimit {
        job.state = JobState::Failed(failure.message.clone());
    }
}

/// If `job` is a warm-up, notes its result and ends it or moves it to the next day.
pub fn pass(job: &mut Job, result: &str, cx: &Context) -> bool {
    let Work::Warmup { daily, last_result } = &mut job.work else { return false };
    *last_result = Some(result.to_owned());
    match daily.and_then(|time| parse::next_occurrence(time, cx.now, &(cx.zone)())) {
        Some(next) => {
            (job.due, job.attempts) = (next, 0);
            job.set(JobState::Scheduled, cx.now);
        }
        None => job.set(JobState::Done, cx.now),
    }
    true
}
