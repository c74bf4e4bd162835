//! A user's desk: sessions by name, a clock to turn, and resumers to ask.

use auto_continue::core::parse::Typed;
use auto_continue::core::*;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

pub const PERSON: Caller = Caller { command_prefix: "/auto-continue", is_person: true };

pub struct Desk {
    pub world: World,
    pub cx: Context,
    /// What resumers see of open sessions.
    pub reach: Reach,
    /// The jobs that are open in an editor.
    pub in_editor: Vec<JobId>,
    turns: u32,
}

/// A time on the day that every test begins, at 01:00 UTC.
pub fn at(clock: &str) -> Timestamp {
    format!("2027-01-04T{clock}Z").parse().unwrap()
}

/// A moment that is known only to the minute.
pub fn rough(at: Timestamp) -> Moment {
    Moment { at, exact: false }
}

pub fn span(text: &str) -> SignedDuration {
    parse::duration(text).unwrap()
}

/// Names that begin with `x` are Codex's, with `o` OpenCode's, and the rest Claude Code's.
pub fn key(name: &str) -> SessionKey {
    let harness = match name.chars().next() {
        Some('x') => Harness::Codex,
        Some('o') => Harness::OpenCode,
        _ => Harness::Claude,
    };
    name.parse().or_else(|_| SessionKey::new(harness, name)).unwrap()
}

pub fn context(settings: &str) -> Context {
    let (settings, problems) = Settings::parse(settings);
    assert!(problems.is_empty(), "{problems:?}");
    Context { now: at("01:00"), find_zone: |_| TimeZone::UTC, tz: None, settings, broken: None }
}

pub fn in_worktree(name: &str) -> RunSettings {
    let worktree = Worktree { path: format!("/{name}").into(), id: None };
    RunSettings { worktree, host: Host::Terminal, ..RunSettings::default() }
}

impl Desk {
    pub fn new() -> Self {
        Self::with("")
    }

    pub fn with(settings: &str) -> Self {
        let (world, in_editor) = Default::default();
        let reach = Reach::Inside(Activity::Unknown);
        Self { world, cx: context(settings), reach, in_editor, turns: 0 }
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

    pub fn try_input(&mut self, input: Input) -> Result<Response, String> {
        self.cx.now += SignedDuration::from_millis(1);
        self.world.apply(input, &self.cx)
    }

    #[track_caller]
    pub fn input(&mut self, input: Input) -> Response {
        self.try_input(input).unwrap()
    }

    /// The session, which is opened in a worktree of its own if it is new.
    pub fn session(&mut self, name: &str) -> &Session {
        if self.world.session(&key(name)).is_none() {
            self.describe(name, in_worktree(name));
        }
        self.world.session(&key(name)).unwrap()
    }

    fn describe(&mut self, name: &str, settings: RunSettings) {
        let settings = Box::new(settings);
        self.input(Input::Describe { key: key(name), settings, presence: Presence::Open });
    }

    pub fn set_up(&mut self, name: &str, change: impl FnOnce(&mut RunSettings)) {
        let mut settings = self.session(name).settings().clone();
        change(&mut settings);
        self.describe(name, settings);
    }

    pub fn beside_a(&mut self, name: &str) {
        self.set_up(name, |it| it.worktree.path = "/a".into());
    }

    /// The name of the queue that waits for its new session.
    #[track_caller]
    pub fn awaiting(&self) -> String {
        let mut awaiting = self.world.sessions().filter(|it| it.key().is_awaiting());
        awaiting.find(|it| it.queue().has_pending()).expect("a job awaits").key().to_string()
    }

    pub fn go_to(&mut self, clock: &str) {
        self.cx.now = at(clock);
    }

    pub fn pass(&mut self, time: &str) {
        self.cx.now += span(time);
    }

    pub fn event(&mut self, name: &str, event: Event) -> Response {
        self.session(name);
        self.input(Input::Event(key(name), event))
    }

    pub fn delivers(&mut self, name: &str, delivery: Delivery) {
        self.input(Input::Delivery(key(name), delivery));
    }

    pub fn reads(&mut self, name: &str, tail: TranscriptTail) {
        self.input(Input::Transcript(key(name), Box::new(tail)));
    }

    /// The reply to a command, or its refusal.
    pub fn command(&mut self, name: &str, command: Command, caller: Caller) -> String {
        self.session(name);
        self.reply(Input::Command { key: key(name), command, turn: None, caller })
    }

    pub fn reply(&mut self, input: Input) -> String {
        self.try_input(input).map_or_else(|refusal| refusal, |it| it.reply.unwrap())
    }

    #[track_caller]
    pub fn request(&self, line: &str) -> Request {
        match parse::command(line, self.cx.now, &TimeZone::UTC) {
            Ok(Typed::Queue(request)) => request,
            other => panic!("{other:?} is no prompt"),
        }
    }

    #[track_caller]
    pub fn types(&mut self, name: &str, arguments: &str) -> String {
        let session = self.session(name).clone();
        match Intent::read(arguments, &session, &None, &self.cx).unwrap() {
            Intent::Input(input) => self.reply(input),
            Intent::Transfer { harness, .. } => self.transfers(name, harness, false),
        }
    }

    pub fn transfers(&mut self, name: &str, harness: Harness, automatic: bool) -> String {
        let settings = Box::new(self.session(name).settings().clone());
        let route = TransferRoute::Headless { settings, brief: "the brief".to_owned(), automatic };
        self.reply(Input::Transfer(Box::new(Transfer { from: key(name), harness, route }), PERSON))
    }

    pub fn prompt(&mut self, name: &str, author: Author, text: &str) -> Response {
        self.turns += 1;
        let turn = Some(self.turns.to_string());
        self.event(name, Event::Prompt(Prompt { turn, author, text: text.to_owned() }))
    }

    pub fn writes(&mut self, name: &str) -> Response {
        self.prompt(name, Author::Person, "work")
    }

    /// A person's whole turn, in which the model gets this far.
    pub fn has_turn(&mut self, name: &str, progress: Progress) {
        self.writes(name);
        self.event(name, Event::Progress(progress));
        self.ends(name, Ending::Healthy);
    }

    /// Whether the harness's own continuation gets through.
    pub fn native_continuation(&mut self, name: &str) -> bool {
        self.prompt(name, Author::Native, "continue").block.is_none()
    }

    pub fn ends(&mut self, name: &str, ending: Ending) {
        if self.session(name).queue().run().is_some() {
            self.delivers(name, Delivery::Exited { ending, last_message: None, tail: None });
        } else {
            self.event(name, Event::Ended { turn: None, ending });
        }
    }

    pub fn failure(&self, kind: FailureKind, reset: Option<Timestamp>) -> Failure {
        Failure::new(kind, reset.map(Moment::exact), "the cause", self.cx.now)
    }

    pub fn fails(&mut self, name: &str, kind: FailureKind, reset: Option<Timestamp>, worked: bool) {
        self.fails_with(name, self.failure(kind, reset), worked);
    }

    pub fn fails_with(&mut self, name: &str, failure: Failure, worked: bool) {
        self.ends(name, Ending::Failed { failure, worked: Some(worked) });
    }

    pub fn limit(&mut self, name: &str, reset: Option<&str>, worked: bool) {
        self.fails(name, FailureKind::UsageLimit, reset.map(at), worked);
    }

    /// A limit that resets at 03:00, on one model or on the whole account.
    pub fn limit_on(&self, model: Option<&str>) -> Failure {
        let scope = model.map_or(Scope::Account, |it| Scope::Model(it.to_owned()));
        Failure { scope, ..self.failure(FailureKind::UsageLimit, Some(at("03:00"))) }
    }

    /// Arms a session that runs on Opus, and stops it on `limit_on(limited)`.
    pub fn stop_on_opus(&mut self, name: &str, limited: Option<&str>) {
        self.set_up(name, |it| it.profile.model = Some("claude-opus-5".to_owned()));
        self.types(name, "on");
        self.writes(name);
        self.fails_with(name, self.limit_on(limited), true);
    }

    pub fn snapshot(&mut self, name: &str) -> SessionSnapshot {
        let session = self.session(name);
        let (open, running) = (session.is_open(), session.queue().run().is_some());
        SessionSnapshot {
            tail: None,
            reach: if open { self.reach.clone() } else { Reach::Closed },
            run_active_at: running.then_some(self.cx.now),
            in_editor: self.in_editor.clone(),
        }
    }

    pub fn wake(&mut self, name: &str, snapshot: SessionSnapshot) -> Step {
        self.input(Input::Wake(key(name), Box::new(snapshot))).step.unwrap()
    }

    /// The resumer's next step, past any chore.
    pub fn step(&mut self, name: &str) -> Step {
        let snapshot = self.snapshot(name);
        match self.wake(name, snapshot) {
            Step::Survey => {
                self.delivers(name, Delivery::Surveyed { worktree: None, window: true })
            }
            Step::Withdraw(job) => {
                self.delivers(name, Delivery::Withdrawn { job, succeeded: false })
            }
            Step::Measure(job) => self.delivers(name, Delivery::Measured { job, diffstat: None }),
            Step::AskUsage => {}
            step => return step,
        }
        self.step(name)
    }

    /// What the resumer sends now, if anything, which the harness takes up.
    pub fn sends(&mut self, name: &str) -> Option<String> {
        let Step::Send(send) = self.step(name) else { return None };
        let text = send.text.unwrap_or_else(|| {
            match self.session(name).queue().job(&send.job).unwrap().kind() {
                JobKind::Prompt { preview, .. } => preview.clone(),
                _ => "the brief".to_owned(),
            }
        });
        if send.headless {
            self.delivers(name, Delivery::Launched(send.job, 7));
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

    /// Sends the job that waits for a new session, which gets this name.
    #[track_caller]
    pub fn starts(&mut self, name: &str) -> String {
        let awaiting = self.awaiting();
        let text = self.resumes(&awaiting);
        self.delivers(&awaiting, Delivery::SessionMade(key(name)));
        text
    }

    #[track_caller]
    pub fn due(&mut self, name: &str) -> Timestamp {
        let session = self.session(name);
        session.earliest(session.queue().head().expect("a job is scheduled"))
    }

    /// How long from now the next job is due, in whole seconds.
    #[track_caller]
    pub fn wait(&mut self, name: &str) -> SignedDuration {
        self.due(name).duration_since(self.cx.now).round(jiff::Unit::Second).unwrap()
    }

    pub fn states(&mut self, name: &str) -> Vec<JobState> {
        self.session(name).queue().jobs().iter().map(|job| job.state().clone()).collect()
    }

    /// The id of the job that is last in the session's queue.
    pub fn id(&mut self, name: &str) -> JobId {
        self.session(name).queue().jobs().last().unwrap().id().clone()
    }

    pub fn why(&mut self, name: &str) -> String {
        let session = self.world.session(&key(name)).unwrap();
        let job = session.queue().jobs().last().unwrap();
        messages::reason(&self.world, session, job, &self.cx).unwrap_or_default()
    }

    /// What the user is told of whatever `change` does to the session.
    pub fn news(&mut self, name: &str, change: impl FnOnce(&mut Self)) -> messages::News {
        let (key, before) = (key(name), self.world.clone());
        change(self);
        let session = self.world.session(&key).unwrap();
        messages::news(&before, before.session(&key), &self.world, session, &self.cx)
    }
}
