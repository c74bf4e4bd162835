//! Whether a session's work is done, and what in it needs the user. `wait`, `list` and `report` all
//! ask here, so they agree.

use jiff::Timestamp;

use crate::core::{
    Cancel, ContinuationStatus, End, HandOff, Job, JobId, JobState, Session, Stop, Turn,
};

pub enum Trouble<'a> {
    /// It is held, has failed, or waits for approval.
    Job(&'a Job),
    Capped,
    /// Nothing is going to continue this stop, and the user has not said to leave it.
    Unresumed(&'a Stop),
    /// The session's own turn ended on this error.
    TurnFailed(&'a str),
}

/// What needs the user, leaving out failures from before `since`.
pub fn troubles(session: &Session, since: Timestamp) -> Vec<Trouble<'_>> {
    let queue = session.queue();
    let was_transferred = session.stop().is_some_and(Stop::is_transferred);
    let was_retried = |job: &Job| {
        job.is_continuation()
            && queue.jobs().iter().any(|it| it.is_continuation() && it.asked() > job.since())
    };
    let needs_user = |job: &&Job| match job.state() {
        JobState::Held(_) => !(was_transferred && job.is_continuation()),
        _ if job.is_open_failure() => job.since() >= since && !was_retried(job),
        _ => job.needs_approval(),
    };
    let mut troubles: Vec<_> = queue.jobs().iter().filter(needs_user).map(Trouble::Job).collect();
    let is_at_rest = session.live_turn().is_none() && queue.continuation().is_none();
    match (session.stop(), session.turn().and_then(Turn::ended)) {
        (Some(stop), _) if stop.is_capped() => troubles.push(Trouble::Capped),
        (Some(stop), _)
            if is_at_rest
                && stop.is_open()
                && !stop.is_handed_off()
                && stop.timing().ready_at >= since =>
        {
            troubles.push(Trouble::Unresumed(stop));
        }
        (_, Some((at, End::Failed(why))))
            if at >= since
                && session.armed().is_some()
                && session.turn().and_then(Turn::job).is_none() =>
        {
            troubles.push(Trouble::TurnFailed(why));
        }
        _ => {}
    }
    troubles
}

/// How a wait stands.
pub struct Verdict<'a> {
    /// The jobs that it is about.
    pub jobs: Vec<&'a Job>,
    /// `None` while something is still going to happen without the user.
    pub done: Option<bool>,
}

/// How a wait that began at `since` stands, for one job and its continuations or else for the session.
pub fn verdict<'a>(session: &'a Session, id: Option<&JobId>, since: Timestamp) -> Verdict<'a> {
    let queue = session.queue();
    // A daily job is waited for until it has had one run.
    let run_of = |id: &JobId| {
        queue.jobs().iter().find(|it| it.id() != id && it.file_id() == id && it.since() >= since)
    };
    let jobs: Vec<_> = match id {
        Some(id) => {
            std::iter::successors(run_of(id).or(queue.job(id)), |job| queue.sequel(job.id()))
                .collect()
        }
        None => jobs_of_late(session, since)
            .into_iter()
            .filter(|job| run_of(job.id()).is_none())
            .collect(),
    };
    let is_deciding = session.turn().and_then(Turn::unconfirmed_failure).is_some()
        || session.stop().is_some_and(|it| matches!(it.hand_off(), HandOff::Lifting(..)));
    if is_deciding || jobs.iter().any(|job| job.is_moving()) {
        return Verdict { jobs, done: None };
    }
    let is_done = |job: &&Job| match job.state() {
        JobState::Done => true,
        // Something else took its place, and only a wait for the whole session sees how that went.
        JobState::Cancelled(Cancel::Replaced | Cancel::LeftToHarness) => id.is_none(),
        JobState::CutShort => queue.sequel(job.id()).is_some(),
        _ => false,
    };
    let is_unfinished = session.stop().is_some_and(|it| it.status() != ContinuationStatus::TakenUp)
        || matches!(session.turn().and_then(Turn::ended), Some((_, End::Failed(_))));
    let done = jobs.iter().all(is_done)
        && (id.is_some() && !jobs.is_empty() || id.is_none() && !is_unfinished);
    Verdict { jobs, done: Some(done) }
}

/// The jobs that are pending or have ended since the wait began. Failing those, the one that ended
/// last, unless the session has had a turn since.
fn jobs_of_late(session: &Session, since: Timestamp) -> Vec<&Job> {
    let jobs = session.queue().jobs();
    let current: Vec<_> =
        jobs.iter().filter(|job| !job.is_finished() || job.since() >= since).collect();
    let latest = jobs.iter().max_by_key(|job| job.since()).filter(|_| current.is_empty());
    let latest = latest.filter(|job| session.turn().is_none_or(|turn| job.since() > turn.since()));
    current.into_iter().chain(latest).collect()
}
