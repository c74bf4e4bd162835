//! Claiming a job, and hearing from the resumer how the send went.

use super::{jobs, presence, prompts, stops, warmup};
use crate::core::{
    Cancel, Context, Delay, DelayCause, Ending, Fate, Hold, Job, JobId, JobState, Record, Run,
    Session, SessionKey, Survey, Work, World, messages, prompt_digest, seconds,
};

/// How long a harness may go on holding a session whose window has gone.
const LINGERS: jiff::SignedDuration = seconds(70);

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub job: JobId,
    /// What to send, unless it is a queued prompt, whose text is already on disk.
    pub text: Option<String>,
    pub headless: bool,
}

/// What came of a [`Step`](super::Step).
#[derive(Clone, Debug, PartialEq)]
pub enum Delivery {
    /// `window` is false if the window seems to have gone, though the harness holds the session.
    Surveyed {
        worktree: Option<String>,
        window: bool,
    },
    /// The send was not attempted, for a reason that the user can mend.
    NotSent(JobId, String),
    /// The harness will not take the job, now or later.
    Rejected(JobId, String),
    Launched(JobId, u32),
    /// Our headless run has exited. The ending is judged from its exit code and output.
    Exited(Ending, Option<Box<Record>>),
    Withdrawn {
        job: JobId,
        succeeded: bool,
    },
}

pub fn claim(session: &mut Session, id: &JobId, headless: bool, cx: &Context) -> Option<Order> {
    let text = match session.job(id)?.work {
        Work::Continuation | Work::StandIn => Some(messages::continuation(session)),
        Work::Warmup { .. } => Some(messages::WARMUP_PROMPT.to_owned()),
        Work::Prompt { .. } => None,
    };
    let tokens = session.tokens;
    let job = session.job_mut(id)?;
    job.set(JobState::Sent, cx.now);
    job.attempts += 1;
    job.digest = text.as_deref().map(prompt_digest).or(job.digest.take());
    (job.forced, job.delay, job.tokens, job.withdrawn) = (false, None, tokens, false);
    job.copies += u8::from(!headless);
    if let Some(stop) = session.stop.as_mut().filter(|stop| stop.can_continue()) {
        stop.fate = Fate::Claimed;
    }
    if headless {
        session.run = Some(Run { job: id.clone(), process: None });
        session.headless = true;
    }
    Some(Order { job: id.clone(), text, headless })
}

/// A headless run's start is its receipt.
pub fn launch(session: &mut Session, id: &JobId, cx: &Context) {
    if session.job(id).is_some_and(|job| job.state == JobState::Sent) {
        presence::drop_turn(session, cx);
        prompts::begin_turn(session, None, cx.now).prompted = true;
        prompts::run_job(session, id, cx);
    }
}

impl World {
    pub fn hear(&mut self, key: &SessionKey, delivery: Delivery, cx: &Context) {
        let Some((session, within)) = self.enter(key, cx) else { return };
        match delivery {
            Delivery::Surveyed { worktree, window } => surveyed(session, worktree, window, cx),
            Delivery::NotSent(id, why) => {
                if let Some(job) = unclaim(session, &id) {
                    job.attempts -= 1;
                    if !warmup::pass(job, &format!("not sent: {why}"), cx) {
                        job.set(JobState::Held(Hold::CannotSend(why)), cx.now);
                    }
                }
            }
            Delivery::Rejected(id, why) => {
                if unclaim(session, &id).is_some() {
                    jobs::give_up(session, &id, JobState::Failed(why), cx);
                    stops::decline(session, Cancel::NotALimit, cx);
                }
            }
            Delivery::Launched(job, process) => {
                launch(session, &job, cx);
                session.run = Some(Run { job, process: Some(process) });
            }
            Delivery::Exited(ending, record) => {
                self.finish_run(key, ending, record.map(|it| *it), &within)
            }
            Delivery::Withdrawn { job, succeeded } => {
                if let Some(job) = session.job_mut(&job) {
                    job.withdrawn = true;
                    job.copies = if succeeded { 0 } else { job.copies };
                }
            }
        }
        self.settle(cx);
    }

    fn finish_run(
        &mut self,
        key: &SessionKey,
        judged: Ending,
        record: Option<Record>,
        cx: &Context,
    ) {
        let Some(session) = self.sessions.get_mut(key) else { return };
        let Some(run) = session.run.take() else { return };
        let Some(turn) = session.running_turn().filter(|turn| turn.job.as_ref() == Some(&run.job))
        else {
            return;
        };
        if session.in_flight().is_none() {
            return presence::drop_turn(session, cx);
        }
        // The transcript has the exact reset, and knows whether any work was done.
        let record = record.filter(|record| record.active_at >= turn.since - seconds(1));
        let record = record.filter(|record| record.active_at > session.read_to).unwrap_or_default();
        session.tokens = record.tokens.or(session.tokens);
        session.read_to = session.read_to.max(record.active_at);
        let ending = match (judged, record.ending) {
            (Ending::Failed { .. }, Some(recorded @ Ending::Failed { .. })) => recorded,
            (judged, _) => judged,
        };
        self.end_turn(key, None, ending, cx);
    }
}

fn surveyed(session: &mut Session, latest: Option<String>, window: bool, cx: &Context) {
    if let Some(stop) = &mut session.stop {
        let first = stop.worktree.take().map_or_else(|| latest.clone(), |it| it.first);
        stop.worktree = Some(Survey { first, latest, at: cx.now });
    }
    let is_due = session.continuation().is_some_and(|job| session.due(job) <= cx.now);
    let in_doubt = !window && is_due && session.is_open() && !session.may_go_headless();
    let doubt = Delay { until: cx.now + LINGERS, cause: DelayCause::NoWindow };
    let not_yet_delayed = |job: &&mut Job| job.delay.is_none_or(|delay| delay.cause != doubt.cause);
    if let Some(job) = session.continuation_mut().filter(not_yet_delayed).filter(|_| in_doubt) {
        job.delay = Some(doubt);
    }
}

/// Undoes the claim of a job that never left. Returns the job, unless the user has dealt with it.
fn unclaim<'a>(session: &'a mut Session, id: &JobId) -> Option<&'a mut Job> {
    let was_headless = session.run.take().is_some();
    let job = session.job_mut(id)?;
    job.copies = job.copies.saturating_sub(u8::from(!was_headless));
    (job.state == JobState::Sent).then_some(job)
}
