//! A user's desk: sessions by name, a clock to turn, and resumers to ask.

use auto_continue::core::*;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

pub struct Desk {
    pub world: World,
    pub cx: Context,
    /// What resumers see of open sessions.
    pub reach: Reach,
    turns: u32,
}

/// A time on the day that every test begins, at 01:00 UTC.
pub fn at(clock: &str) -> Timestamp {
    format!("2027-01-04T{clock}Z").parse().unwrap()
}

pub fn span(text: &str) -> SignedDuration {
    parse::duration(text).unwrap()
}

/// Names that begin with `x` are Codex's, and the rest Claude Code's.
pub fn key(name: &str) -> SessionKey {
    SessionKey::new(if name.starts_with('x') { Harness::Codex } else { Harness::Claude }, name)
        .unwrap()
}

pub fn context(settings: &str) -> Context {
    Context {
        now: at("01:00"),
        zone: || TimeZone::UTC,
        settings: Settings::parse(settings).0,
        broken: None,
    }
}

impl Desk {
    pub fn new() -> Self {
        Self::with("")
    }

    pub fn with(settings: &str) -> Self {
        Self {
            world: World::default(),
            cx: context(settings),
            reach: Reach::Inside { idle: false },
            turns: 0,
        }
    }

    /// Session `a`, armed, and stopped on a limit that resets at 03:00.
    pub fn stopped(settings: &str) -> Self {
        let mut desk = Self::with(settings);
        desk.stop_armed("a");
        desk
    }

    pub fn stop_armed(&mut self, name: &str) {
        self.types(name, "on");
        self.writes(name);
        self.limit(name, Some("03:00"), true);
    }

    /// The session, which is opened in a worktree of its own if it is new.
    pub fn session(&mut self, name: &str) -> &mut Session {
        let setup = Setup { place: format!("/{name}").into(), attended: true, ..Setup::default() };
        let new = Session { setup, closed: None, ..Session::new(key(name), self.cx.now) };
        self.world.sessions.entry(key(name)).or_insert(new)
    }

    fn tick(&mut self, name: &str) -> SessionKey {
        self.cx.now += SignedDuration::from_millis(1);
        self.session(name).key.clone()
    }

    pub fn go_to(&mut self, clock: &str) {
        self.cx.now = at(clock);
    }

    pub fn pass(&mut self, time: &str) {
        self.cx.now += span(time);
    }

    pub fn event(&mut self, name: &str, event: Event) -> Response {
        let key = self.tick(name);
        self.world.observe(&key, event, &self.cx)
    }

    pub fn types(&mut self, name: &str, arguments: &str) -> String {
        let key = self.tick(name);
        self.world.obey_typed(&key, arguments, None, false, &self.cx).text
    }

    pub fn prompt(&mut self, name: &str, author: Author, text: &str) -> Response {
        self.turns += 1;
        self.event(
            name,
            Event::Prompt(Prompt {
                turn: Some(self.turns.to_string()),
                author,
                text: text.to_owned(),
            }),
        )
    }

    pub fn writes(&mut self, name: &str) -> Response {
        self.prompt(name, Author::Person, "work")
    }

    /// Whether the harness's own continuation gets through.
    pub fn own_continuation(&mut self, name: &str) -> bool {
        self.prompt(name, Author::Harness, "continue").block.is_none()
    }

    pub fn ends(&mut self, name: &str, ending: Ending) {
        let key = self.tick(name);
        if self.session(name).run.is_some() {
            self.world.hear(&key, Delivery::Exited(ending, None), &self.cx);
        } else {
            self.event(name, Event::Ended { turn: None, ending });
        }
    }

    pub fn failure(&self, kind: FailureKind, reset: Option<Timestamp>) -> Failure {
        Failure {
            kind,
            reset: reset.map(Moment::exact),
            message: "the cause".to_owned(),
            at: self.cx.now,
        }
    }

    pub fn fails(&mut self, name: &str, kind: FailureKind, reset: Option<Timestamp>, worked: bool) {
        self.ends(name, Ending::Failed { failure: self.failure(kind, reset), worked });
    }

    pub fn limit(&mut self, name: &str, reset: Option<&str>, worked: bool) {
        self.fails(name, FailureKind::UsageLimit, reset.map(at), worked);
    }

    pub fn sight(&mut self, name: &str) -> Sight {
        let (open, running) = (self.session(name).is_open(), self.session(name).run.is_some());
        let run =
            if running { RunSight::Alive { last_output: self.cx.now } } else { RunSight::Absent };
        Sight { record: None, reach: if open { self.reach.clone() } else { Reach::Closed }, run }
    }

    /// The resumer's next step, past any survey or withdrawal.
    pub fn step(&mut self, name: &str) -> Step {
        let (key, sight) = (self.tick(name), self.sight(name));
        let chore = match self.world.next_step(&key, &sight, &self.cx) {
            Step::Survey => Delivery::Surveyed { worktree: None, window: true },
            Step::Withdraw(job) => Delivery::Withdrawn { job, succeeded: false },
            step => return step,
        };
        self.world.hear(&key, chore, &self.cx);
        self.step(name)
    }

    /// What the resumer sends now, if anything, which the harness takes up.
    pub fn sends(&mut self, name: &str) -> Option<String> {
        let Step::Send(order) = self.step(name) else { return None };
        let text =
            order.text.unwrap_or_else(|| match &self.session(name).job(&order.job).unwrap().work {
                Work::Prompt { preview, .. } => preview.clone(),
                work => panic!("{work:?} has no text"),
            });
        if order.headless {
            self.world.hear(&key(name), Delivery::Launched(order.job, 7), &self.cx);
        } else {
            assert_eq!(self.prompt(name, Author::Person, &text).block, None);
        }
        Some(text)
    }

    /// Goes to the moment when the next job is due, and sends it.
    #[track_caller]
    pub fn resumes(&mut self, name: &str) -> String {
        self.cx.now = self.due(name).max(self.cx.now);
        self.sends(name).expect("a job is sent")
    }

    #[track_caller]
    pub fn due(&mut self, name: &str) -> Timestamp {
        let session = self.session(name);
        session.due(session.head().expect("a job is scheduled"))
    }

    /// How long from now the next job is due, in whole seconds.
    #[track_caller]
    pub fn wait(&mut self, name: &str) -> SignedDuration {
        self.due(name).duration_since(self.cx.now).round(jiff::Unit::Second).unwrap()
    }

    pub fn states(&mut self, name: &str) -> Vec<JobState> {
        self.session(name).jobs.iter().map(|job| job.state.clone()).collect()
    }

    /// The id of the session's latest job.
    pub fn id(&mut self, name: &str) -> JobId {
        self.session(name).jobs.last().unwrap().id.clone()
    }

    pub fn why(&mut self, name: &str) -> String {
        let session = &self.world.sessions[&key(name)];
        messages::reason(&self.world, session, session.jobs.last().unwrap(), &self.cx)
            .unwrap_or_default()
    }

    /// What the user is told of whatever `change` does to the session.
    pub fn news(&mut self, name: &str, change: impl FnOnce(&mut Self)) -> messages::News {
        let before = self.world.clone();
        change(self);
        messages::news(&before, &self.world, &self.world.sessions[&key(name)], &self.cx)
    }
}
