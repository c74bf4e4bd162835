//! Catching up with what no hook told us, from the transcript and the harness's processes.

use jiff::{SignedDuration, Timestamp};

use super::{endings, presence, prompts, stops};
use crate::core::{
    Author, Context, Ending, Event, Hold, Job, JobState, Leaving, OwnWait, Prompt, Record, Session,
    SessionKey, World, seconds,
};

/// How long the transcript has to bear out a hook's report.
const REPORT_WAIT: SignedDuration = seconds(2);

/// How long a hook has to report an ending, and a harness to let go of a closed session.
pub const GRACE: SignedDuration = seconds(5);

/// What can be seen of a session from outside.
#[derive(Clone, Debug, PartialEq)]
pub struct Sight {
    pub record: Option<Record>,
    pub reach: Reach,
    pub run: RunSight,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    Closed,
    /// Open, with a way in. `idle` is set if the harness says that no turn is running.
    Inside {
        idle: bool,
    },
    /// Open, with no way in at present, for this reason.
    Blocked(String),
    /// Open in a harness that has no way in at all. Only `now` goes, and goes headless.
    Sealed,
}

/// The process of our own headless run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunSight {
    Absent,
    Alive { last_output: Timestamp },
}

impl Session {
    /// Whether the transcript could hold something that bears on `event`. A healthy hook does not
    /// read it.
    pub fn needs_record_before(&self, event: &Event) -> bool {
        let is_unsettled = self.running_turn().is_some()
            || self.pending().next().is_some()
            || self.harness_will_continue();
        is_unsettled
            && matches!(event, Event::Prompt(_) | Event::Closed(_) | Event::OwnContinuation)
    }
}

impl World {
    pub fn look(&mut self, key: &SessionKey, sight: &Sight, cx: &Context) {
        if let Some(record) = &sight.record {
            self.read_record(key, record, cx);
        }
        let Some((session, within)) = self.enter(key, cx) else { return };
        let silent = session.report().is_some_and(|it| cx.elapsed(it.failure.at, REPORT_WAIT));
        let idle = sight.reach == Reach::Inside { idle: true } && session.report().is_none();
        let gone_quiet =
            idle && session.running_turn().is_some_and(|it| cx.elapsed(it.active_at, GRACE));
        if session.run.is_some() {
            if sight.run == RunSight::Absent {
                self.lose_run(key, sight.record.as_ref(), &within);
            }
        } else if sight.reach == Reach::Closed {
            if session.is_open() {
                self.close(key, Leaving::Vanished, &within);
            }
        } else if session.closed.is_some_and(|at| cx.elapsed(at, GRACE)) {
            presence::open(session, false, &within);
        } else if gone_quiet {
            self.end_turn(key, None, Ending::Interrupted, &within);
        }
        if silent {
            self.accept_report(key, &within);
        }
        self.settle(cx);
    }

    /// Takes from the transcript's latest turn whatever we have not heard.
    pub fn read_record(&mut self, key: &SessionKey, record: &Record, cx: &Context) {
        let Some((session, within)) = self.enter(key, cx) else { return };
        session.tokens = record.tokens.or(session.tokens);
        session.read_to = session.read_to.min(cx.now + GRACE);
        let account = session.account();
        if session.run.is_none() {
            if let Some(ending) = unheard_ending(session, record, &within) {
                session.read_to = record.active_at;
                self.end_turn(key, None, ending, &within);
            }
            self.sessions
                .get_mut(key)
                .into_iter()
                .for_each(|it| notice_cancelled_wait(it, record, cx));
        }
        if !record.usage.is_empty() {
            self.accounts.entry(account).or_default().learn(&record.usage, record.active_at);
        }
        self.settle(cx);
    }

    /// The run's process is gone, and its resumer died without seeing how it ended.
    fn lose_run(&mut self, key: &SessionKey, record: Option<&Record>, cx: &Context) {
        let Some(session) = self.sessions.get_mut(key) else { return };
        let Some(run) = session.run.take() else { return };
        let Some(sent) =
            session.job(&run.job).filter(|job| job.is_in_flight()).map(|job| job.since)
        else {
            return presence::drop_turn(session, cx);
        };
        let own = record.filter(|it| it.prompt.as_ref().is_some_and(|(at, ..)| *at >= sent));
        match own.and_then(|record| record.ending.clone()) {
            Some(ending) => {
                super::sending::launch(session, &run.job, cx);
                self.end_turn(key, None, ending, cx);
            }
            None => {
                presence::drop_turn(session, cx);
                let job = session.job_mut(&run.job);
                job.into_iter().for_each(|job| job.set(JobState::Held(Hold::MaybeSent), cx.now));
            }
        }
    }
}

/// Makes the record's turn the session's latest if it is news, and returns its ending if that is.
fn unheard_ending(session: &mut Session, record: &Record, cx: &Context) -> Option<Ending> {
    let same_id =
        record.turn.is_some() && session.turn.as_ref().is_some_and(|it| it.id == record.turn);
    let unread = record.active_at > session.read_to;
    if let (Some(report), Some(Ending::Failed { failure, .. })) = (session.report(), &record.ending)
    {
        let fresh = unread && record.active_at >= report.failure.at - GRACE;
        if same_id || fresh && failure.message == report.failure.message {
            return record.ending.clone();
        }
    }
    let anonymous = record.turn.is_none() && record.prompt.is_none();
    if !same_id && !anonymous {
        replay_prompt(session, record, cx)?;
    }
    let turn = session
        .turn
        .as_mut()
        .filter(|turn| turn.ended.is_none() && record.active_at >= turn.since)?;
    turn.active_at = turn.active_at.max(record.active_at);
    turn.worked |= record.worked;
    let approved = |job: &Job| matches!(job.state, JobState::Running { approval: Some(at) } if record.active_at > at + seconds(1));
    if session.jobs.iter().any(approved) {
        endings::approval(session, false, cx);
    }
    // After a healthy ending the harness's hooks have their say, and one may keep the turn going.
    let settled =
        |ending: &Ending| *ending != Ending::Healthy || cx.elapsed(record.active_at, GRACE);
    record.ending.clone().filter(|ending| unread && settled(ending))
}

/// Begins the record's turn, if it is later than all we know and so its hook never reached us.
fn replay_prompt(session: &mut Session, record: &Record, cx: &Context) -> Option<()> {
    let unseen = || (record.active_at, Author::Machine, String::new());
    let (at, author, text) = record.prompt.clone().unwrap_or_else(unseen);
    let known_to = session.turn.as_ref().map(|turn| turn.ended.unwrap_or(turn.since));
    let past = record.turn.as_ref().is_some_and(|id| session.past_turns.contains(id));
    if past || Some(at) <= known_to || at > cx.now {
        return None;
    }
    let prompt = Prompt { turn: record.turn.clone(), author, text };
    let then = Context { now: at, ..cx.clone() };
    let job = prompts::echoed_job(session, &prompt);
    if job.is_none_or(|id| prompts::receive(session, &id, &prompt.turn, &then).is_err()) {
        prompts::take_message(session, &prompt, at, cx);
        if prompt.author == Author::Harness {
            super::own_continuation::take_over(session, cx);
        }
    }
    Some(())
}

fn notice_cancelled_wait(session: &mut Session, record: &Record, cx: &Context) {
    let waiting = session.live_stop().filter(|stop| stop.own_wait == OwnWait::Prompt);
    if waiting.is_some_and(|stop| record.wait_cancelled >= stop.affirmed.max(Some(stop.at))) {
        stops::cancel_own_wait(session, cx);
    }
}
