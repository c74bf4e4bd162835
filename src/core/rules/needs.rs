//! Which other sessions an input concerns, and the small facts by which they are found without
//! loading them all.

use jiff::Timestamp;

use super::schedule::{self, Rank};
use super::{hand_off, transfer};
use crate::core::{
    Author, Command, Context, Delivery, Event, HandOff, Input, JobKind, Origin, Session,
    SessionKey, State, Target, TranscriptTail, Turn, Worktree,
};

/// Sessions that must be loaded before an input is applied.
#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    Session(SessionKey),
    /// The one that has the job whose id begins so.
    Job(String),
    /// Those in this worktree that a hand-off could hold or let go.
    Stopped(Worktree),
    /// Those in this worktree that have jobs pending.
    Queued(Worktree),
    /// Those of this account that take a slot, and the first few that wait for one.
    Line(String),
    AllActive,
    /// No session, but the number of jobs that are pending in all.
    JobCount,
}

/// A session's place among those of its account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ticket {
    Running,
    Waiting { priority: i32, asked: Timestamp, due: Timestamp },
}

impl Ticket {
    pub fn of(session: &Session) -> Option<Self> {
        if let Some(job) = session.queue().in_flight() {
            return (!job.needs_approval()).then_some(Self::Running);
        }
        let job = session.queue().head().filter(|_| session.live_turn().is_none())?;
        let priority = session.priority();
        Some(Self::Waiting { priority, asked: job.asked(), due: session.earliest(job) })
    }

    /// Where it stands in line at `now`. `None` if it is running, or not yet due.
    pub fn rank(self, now: Timestamp) -> Option<Rank> {
        match self {
            Self::Waiting { priority, asked, due } if due <= now => {
                Some(schedule::rank_of(priority, asked, due, now))
            }
            _ => None,
        }
    }

    pub fn is_in_play(self, now: Timestamp) -> bool {
        self == Self::Running || self.rank(now).is_some()
    }
}

impl Session {
    /// Whether [`Need::Stopped`] includes it.
    pub fn awaits_hand_off(&self) -> bool {
        hand_off::is_undecided(self)
            || self.stop().is_some_and(|stop| matches!(stop.hand_off(), HandOff::Tentative(_)))
    }

    /// Whether its next job waits for nothing but its turn among the account's.
    pub fn is_in_line(&self, state: &State, cx: &Context) -> bool {
        schedule::is_in_line(state, self, cx)
    }
}

/// What `input` concerns, as far as the loaded sessions show. Its own session comes first, and the
/// question is asked again until the answer brings nothing new.
pub fn needs(state: &State, input: &Input, cx: &Context) -> Vec<Need> {
    let mut needs = match input {
        Input::Command { command: Command::Status | Command::Act(_, Target::All), .. }
        | Input::Act(_, Target::All, _) => vec![Need::AllActive],
        Input::Command { command: Command::Act(_, Target::Id(id)), .. }
        | Input::Act(_, Target::Id(id), _) => {
            let moved_to = state.find_job(id).map(|(it, _)| transfer::successors(state, it.key()));
            let mut needs = vec![Need::Job(id.clone())];
            needs.extend(moved_to.unwrap_or_default().into_iter().map(Need::Session));
            needs
        }
        Input::Edit(id, ..) => vec![Need::Job(id.to_string())],
        Input::Command { command: Command::Queue(_), .. } => vec![Need::JobCount],
        Input::NewSession(new, _) => {
            vec![Need::JobCount, Need::Queued(new.settings.worktree.clone())]
        }
        Input::Delivery(_, Delivery::SessionMade(made)) => {
            vec![Need::Session(made.clone())]
        }
        _ => Vec::new(),
    };
    let Some(session) = input.key().and_then(|key| state.session(key)) else { return needs };
    let worktree = || session.settings().worktree.clone();
    let may_hand_off = match input {
        Input::Event(_, Event::Prompt(prompt)) => {
            prompt.author == Author::Person || shows_a_person_at_work(session, None)
        }
        Input::Event(
            _,
            Event::Progress(_)
            | Event::Finishing { .. }
            | Event::Ended { .. }
            | Event::NativeRetry(_)
            | Event::Closed(_),
        ) => session.turn().is_some_and(|turn| turn.origin() == Origin::Person),
        Input::Transcript(_, tail) => shows_a_person_at_work(session, Some(tail)),
        Input::Reconcile(_, snapshot) | Input::Wake(_, snapshot) => {
            shows_a_person_at_work(session, snapshot.tail.as_ref())
        }
        _ => false,
    };
    needs.extend(may_hand_off.then(|| Need::Stopped(worktree())));
    needs.extend(transfer::successors(state, session.key()).into_iter().map(Need::Session));
    needs.extend(session.queue().pending().filter_map(|job| match job.kind() {
        JobKind::Transfer { from, .. } => Some(Need::Session(from.clone())),
        _ => None,
    }));
    let is_due = session.queue().head().is_some_and(|job| session.earliest(job) <= cx.now);
    let may_send = matches!(input, Input::Wake(..))
        && session.queue().head().is_some()
        && session.queue().run().is_none();
    // The snapshot may end a turn or lift a limit, and so make a job due.
    if may_send && (is_due || session.stop().is_some())
        || matches!(input, Input::Wake(..))
            && session.queue().waiting().iter().any(|job| job.hold().is_some())
    {
        needs.push(Need::Line(session.account()));
    }
    if may_send && is_due && session.conversation().is_none()
        || matches!(input, Input::Transfer(..))
    {
        needs.push(Need::Queued(worktree()));
    }
    needs
}

/// Whether a person's turn is running, or the transcript has one that no hook told us of.
fn shows_a_person_at_work(session: &Session, tail: Option<&TranscriptTail>) -> bool {
    let known_to = session.turn().map(Turn::active_at);
    let prompt = tail.and_then(|tail| tail.prompt.as_ref());
    session.live_turn().is_some_and(|turn| turn.origin() == Origin::Person)
        || prompt.is_some_and(|(at, author, _)| *author == Author::Person && Some(*at) > known_to)
}
