//! One night: the clock, the provider, the harnesses and the resumers.

use std::collections::{BTreeMap, BTreeSet};

use auto_continue::core::*;
use fastrand::Rng;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::witness::Witness;

pub enum Happening {
    User,
    Hook(usize, Event),
    Wake(usize, u32),
    /// A job that was sent into an open session reaches the front of the harness's queue.
    Arrival(usize, JobId),
    TurnEnds(usize, String),
    OwnWait(usize, u32),
}

pub struct LiveTurn {
    pub id: String,
    pub job: Option<JobId>,
    pub is_continuation: bool,
    /// A background task's notice began it.
    pub aside: bool,
    pub refused: bool,
    pub headless: bool,
    /// The user typed `off` during it.
    pub disowned: bool,
}

/// A conversation as its harness knows it.
pub struct Chat {
    pub key: SessionKey,
    pub place: u8,
    pub open: bool,
    pub turn: Option<LiveTurn>,
    pub transcript: Option<Record>,
    /// Which of its own waits is still armed, and which of our resumer's sleeps is the present one.
    pub own_wait: u32,
    pub sleep: u32,
    pub resumer_alive: bool,
    /// Whether the present resumer is the parent of the headless run.
    pub owns_run: bool,
    pub witness: Witness,
}

pub struct Night {
    seed: u64,
    aloud: bool,
    pub rng: Rng,
    pub cx: Context,
    pub world: World,
    pub chats: Vec<Chat>,
    /// The reset that each harness's provider names, and the one that it keeps.
    limits: BTreeMap<Harness, (Timestamp, Timestamp)>,
    pub agenda: BTreeMap<(Timestamp, u64), Happening>,
    /// What each job says, as the prompts directory would hold it.
    pub texts: BTreeMap<JobId, String>,
    pub counter: u64,
    pub occasions: BTreeSet<&'static str>,
}

pub fn seconds(n: i64) -> SignedDuration {
    SignedDuration::from_secs(n)
}

impl Night {
    pub fn new(seed: u64, aloud: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let now = "2027-01-02T22:00:00Z".parse().unwrap();
        let quiet = if rng.u8(..8) == 0 { "quiet_hours = '02:00-04:00'" } else { "" };
        let settings = Settings::parse(&format!("max_parallel = {}\n{quiet}", rng.u8(1..=3))).0;
        let mut world = World::default();
        let chats = (0..rng.usize(1..=5)).map(|n| {
            let harness = if rng.u8(..3) == 0 { Harness::Codex } else { Harness::Claude };
            let (key, place) = (SessionKey::new(harness, &format!("s{n}")).unwrap(), rng.u8(..3));
            let setup =
                Setup { place: format!("/{place}").into(), attended: true, ..Setup::default() };
            world.sessions.insert(
                key.clone(),
                Session { setup, closed: None, ..Session::new(key.clone(), now) },
            );
            let (turn, transcript, witness) = (None, None, Witness::default());
            Chat {
                key,
                place,
                open: true,
                turn,
                transcript,
                own_wait: 0,
                sleep: 0,
                resumer_alive: false,
                owns_run: false,
                witness,
            }
        });
        let chats = chats.collect();
        let cx = Context { now, zone: || TimeZone::UTC, settings, broken: None };
        let (limits, agenda, texts, occasions) = Default::default();
        Self { seed, aloud, rng, cx, world, chats, limits, agenda, texts, counter: 0, occasions }
    }

    pub fn play(mut self) -> BTreeSet<&'static str> {
        let mut at = 0;
        for _ in 0..self.rng.usize(5..40) {
            at += [self.rng.i64(1..30), self.rng.i64(30..600), self.rng.i64(600..5400)]
                [self.rng.usize(..3)];
            self.after(seconds(at), Happening::User);
        }
        let end = self.cx.now + seconds(20 * 86_400);
        // A command in the morning revives whatever resumers are still lost.
        for _ in 0..2 {
            self.revive();
            while let Some(((at, _), happening)) = self.agenda.pop_first() {
                assert!(at < end, "the night never ends");
                self.cx.now = at.max(self.cx.now + SignedDuration::from_micros(1));
                self.happen(happening);
            }
        }
        for (session, job) in self.world.jobs().filter(|(_, job)| !job.is_finished()) {
            let reason = messages::reason(&self.world, session, job, &self.cx);
            assert!(
                job.hold().is_some() && reason.is_some(),
                "a job neither ended nor was held: {job:?}"
            );
        }
        std::mem::take(&mut self.occasions)
    }

    pub fn after(&mut self, delay: SignedDuration, happening: Happening) {
        self.counter += 1;
        self.agenda.insert((self.cx.now + delay, self.counter), happening);
    }

    pub fn say(&self, n: usize, what: std::fmt::Arguments) {
        if self.aloud {
            println!("{:.3} {} {what}", self.cx.now, self.chats[n].key);
        }
    }

    pub fn session(&self, n: usize) -> &Session {
        &self.world.sessions[&self.chats[n].key]
    }

    fn happen(&mut self, happening: Happening) {
        match happening {
            Happening::User => self.user_acts(),
            Happening::Hook(n, event) => drop(self.hook_once(n, event)),
            Happening::Wake(n, sleep)
                if self.chats[n].resumer_alive && self.chats[n].sleep == sleep =>
            {
                self.wake(n)
            }
            Happening::Arrival(n, job) if self.chats[n].open => self.arrive(n, job),
            Happening::TurnEnds(n, id)
                if self.chats[n].turn.as_ref().is_some_and(|it| it.id == id) =>
            {
                self.end_turn(n)
            }
            Happening::OwnWait(n, wait) if self.chats[n].open && self.chats[n].own_wait == wait => {
                self.own_wait_fires(n)
            }
            _ => {}
        }
    }

    /// Every transaction wakes the resumers that have something to look at, and starts lost ones.
    pub fn revive(&mut self) {
        for n in 0..self.chats.len() {
            if self.session(n).needs_resumer() || self.chats[n].resumer_alive {
                self.chats[n].resumer_alive = true;
                self.sleep(n, SignedDuration::from_millis(3));
            }
            self.shorten_line(n);
        }
    }

    /// A prompt that has ended or is held is no longer in line.
    fn shorten_line(&mut self, n: usize) {
        let session = &self.world.sessions[&self.chats[n].key];
        let in_line = |job: &Job| job.hold().is_none() && !job.is_finished();
        self.chats[n].witness.in_line.retain(|id, _| session.job(id).is_some_and(in_line));
    }

    fn sleep(&mut self, n: usize, span: SignedDuration) {
        self.chats[n].sleep += 1;
        self.after(span, Happening::Wake(n, self.chats[n].sleep));
    }

    fn hook_once(&mut self, n: usize, event: Event) -> Response {
        self.say(n, format_args!("hook {event:?}"));
        if matches!(event, Event::Prompt(_) | Event::Closed(_)) {
            self.read_transcript(n);
        }
        let response = self.world.observe(&self.chats[n].key, event, &self.cx);
        self.revive();
        response
    }

    pub fn read_transcript(&mut self, n: usize) {
        if let Some(record) = &self.chats[n].transcript {
            self.world.read_record(&self.chats[n].key, record, &self.cx);
        }
    }

    /// Tells the core of an event, and sometimes again a little later.
    pub fn hook(&mut self, n: usize, event: Event) -> Response {
        let has_id =
            matches!(event, Event::Prompt(_) | Event::Failing { .. } | Event::Ended { .. });
        let is_message = matches!(&event, Event::Prompt(prompt) if prompt.author == Author::Person);
        if has_id && self.rng.u8(..8) == 0 {
            let delay =
                SignedDuration::from_millis(if is_message { 1 } else { self.rng.i64(1..20_000) });
            self.after(delay, Happening::Hook(n, event.clone()));
        }
        self.hook_once(n, event)
    }

    /// Submits a prompt to the harness, and starts its turn unless the hook blocks it.
    pub fn submit(&mut self, n: usize, author: Author, job: Option<JobId>) -> bool {
        self.counter += 1;
        let id = format!("t{}", self.counter);
        let is_continuation =
            author == Author::Harness || job.as_ref().is_some_and(|id| self.is_continuation(n, id));
        // Our jobs come back as plain text, so the core must know them by that.
        let text = match &job {
            Some(id) => self.texts[id].clone(),
            None => "hello".to_owned(),
        };
        let prompt = Prompt { turn: Some(id.clone()), author, text };
        if self.hook(n, Event::Prompt(prompt.clone())).block.is_some() {
            return false;
        }
        // Continuations read alike, so an old copy may stand for the one that is due.
        let job = job.map(|id| {
            self.session(n).in_flight().filter(|_| is_continuation).map_or(id, |it| it.id.clone())
        });
        self.start_turn(n, prompt, job, is_continuation, false);
        true
    }

    fn is_continuation(&self, n: usize, id: &JobId) -> bool {
        self.session(n).job(id).is_some_and(Job::is_continuation)
    }

    fn start_turn(
        &mut self,
        n: usize,
        prompt: Prompt,
        job: Option<JobId>,
        is_continuation: bool,
        headless: bool,
    ) {
        let (now, chat) = (self.cx.now, &mut self.chats[n]);
        assert!(chat.turn.is_none() && chat.open != headless, "two processes drove one session");
        match (&job, is_continuation) {
            (_, true) => chat.witness.continuation(job.as_ref()),
            (Some(id), false) => chat.witness.prompt(id),
            (None, false) => {}
        }
        self.occasions.extend(match (&job, is_continuation) {
            (Some(_), true) => Some("our continuation"),
            (None, true) => Some("the harness's continuation"),
            (Some(_), false) => Some("a prompt"),
            (None, false) => None,
        });
        chat.witness.first_turn.get_or_insert(now);
        let refused = self.limits.get(&chat.key.harness).is_some_and(|(_, kept)| now < *kept);
        let id = prompt.turn.clone().unwrap();
        chat.turn = Some(LiveTurn {
            id: id.clone(),
            job,
            is_continuation,
            aside: prompt.author == Author::Machine && !headless,
            refused,
            headless,
            disowned: false,
        });
        let prompt = Some((now, prompt.author, prompt.text));
        chat.transcript =
            Some(Record { turn: Some(id.clone()), prompt, active_at: now, ..Record::default() });
        let length = seconds(if refused { 1 } else { self.rng.i64(2..1200) });
        self.after(length, Happening::TurnEnds(n, id));
    }

    fn failure(&mut self, harness: Harness, kind: FailureKind) -> Failure {
        let now = self.cx.now;
        if kind == FailureKind::UsageLimit
            && self.limits.get(&harness).is_none_or(|(_, kept)| now >= *kept)
        {
            let named = now
                + seconds(if self.rng.u8(..20) == 0 { 200_000 } else { self.rng.i64(60..5000) });
            let late = seconds(if self.rng.u8(..4) == 0 { self.rng.i64(20..2000) } else { 0 });
            self.limits.insert(harness, (named, named + late));
        }
        let names_reset = kind == FailureKind::UsageLimit && self.rng.u8(..15) > 0;
        let reset = self
            .limits
            .get(&harness)
            .filter(|_| names_reset)
            .map(|(named, _)| Moment::exact(*named));
        Failure { kind, reset, message: "failed".to_owned(), at: now }
    }

    fn end_turn(&mut self, n: usize) {
        let (turn, harness) = (self.chats[n].turn.take().unwrap(), self.chats[n].key.harness);
        let kind = match self.rng.u8(..20) {
            _ if turn.refused => Some(FailureKind::UsageLimit),
            0..12 => Some(FailureKind::UsageLimit),
            12 => Some(FailureKind::Transient),
            13 => Some(FailureKind::Auth),
            _ => None,
        };
        let failure = kind.map(|kind| self.failure(harness, kind));
        let ending = failure
            .clone()
            .map_or(Ending::Healthy, |failure| Ending::Failed { failure, worked: !turn.refused });
        self.say(n, format_args!("turn {} ends {ending:?}", turn.id));
        self.witness_ending(n, &turn, kind);

        let chat = &mut self.chats[n];
        let record = chat.transcript.as_mut().unwrap();
        (record.ending, record.active_at) = (Some(ending.clone()), self.cx.now);
        if turn.headless {
            if chat.resumer_alive && chat.owns_run {
                self.world.hear(
                    &chat.key,
                    Delivery::Exited(ending, chat.transcript.clone().map(Box::new)),
                    &self.cx,
                );
                self.revive();
            }
            return;
        }
        if let Some(reset) =
            failure.as_ref().and_then(|it| it.reset).filter(|_| harness == Harness::Claude)
        {
            chat.own_wait += 1;
            let delay = reset.at.duration_since(self.cx.now).max(seconds(0))
                + seconds(self.rng.i64(5..110));
            self.after(delay, Happening::OwnWait(n, self.chats[n].own_wait));
        }
        let event = match failure {
            // A hook has the message alone, which gives the time to the minute.
            Some(failure) => {
                let reset =
                    failure.reset.map(|it| Moment::rough(it.at - seconds(it.at.as_second() % 60)));
                Event::Failing {
                    turn: Some(turn.id),
                    failure: Failure { reset, ..failure },
                    ends_turn: true,
                }
            }
            None => Event::Ended { turn: Some(turn.id), ending },
        };
        // A slow hook may be overtaken by whatever happens next.
        match self.rng.u8(..10) {
            0 => self.after(
                SignedDuration::from_millis(self.rng.clone().i64(1..3000)),
                Happening::Hook(n, event),
            ),
            _ => drop(self.hook(n, event)),
        }
    }

    fn witness_ending(&mut self, n: usize, turn: &LiveTurn, kind: Option<FailureKind>) {
        let has_prompts = self.session(n).pending().any(Job::is_prompt);
        let witness = &mut self.chats[n].witness;
        if turn.refused {
            self.occasions.insert("a refusal");
            witness.streak = witness.streak.saturating_sub(turn.is_continuation.into());
        } else {
            witness.answered.extend(turn.job.clone());
        }
        let ours = turn.job.is_some() || turn.is_continuation && (witness.invited || witness.armed);
        match kind {
            _ if turn.aside && turn.refused && witness.stopped_at.is_some() => {
                witness.invited |= has_prompts
            }
            Some(FailureKind::UsageLimit | FailureKind::Transient) => {
                witness.stop(self.cx.now, ours && !turn.disowned || has_prompts)
            }
            _ => witness.stopped_at = None,
        }
        if witness.streak == 3 && witness.armed && witness.stopped_at.is_some() {
            self.occasions.insert("the cap");
        }
    }

    fn own_wait_fires(&mut self, n: usize) {
        if self.chats[n].turn.is_some() {
            return self.after(seconds(120), Happening::OwnWait(n, self.chats[n].own_wait));
        }
        self.chats[n].own_wait += 1;
        if !self.submit(n, Author::Harness, None) {
            self.occasions.insert("the harness's continuation, blocked");
        }
    }

    fn arrive(&mut self, n: usize, job: JobId) {
        if self.chats[n].turn.is_some() {
            self.after(seconds(20), Happening::Arrival(n, job));
        } else if !self.submit(n, Author::Person, Some(job)) {
            self.occasions.insert("a parked copy, blocked");
        }
    }

    pub fn sight(&self, n: usize) -> Sight {
        let chat = &self.chats[n];
        let running = chat.turn.as_ref().is_some_and(|turn| turn.headless);
        Sight {
            record: chat.transcript.clone(),
            reach: if chat.open {
                Reach::Inside { idle: chat.turn.is_none() }
            } else {
                Reach::Closed
            },
            run: if running {
                RunSight::Alive { last_output: self.cx.now }
            } else {
                RunSight::Absent
            },
        }
    }

    fn wake(&mut self, n: usize) {
        let key = self.chats[n].key.clone();
        let states = |night: &Self| {
            night
                .session(n)
                .jobs
                .iter()
                .map(|job| (job.state.clone(), job.forced))
                .collect::<Vec<_>>()
        };
        let before = states(self);
        let step = self.world.next_step(&key, &self.sight(n), &self.cx);
        self.say(n, format_args!("step {step:?}"));
        let moved = before != states(self);
        if let Some(job) = self.session(n).head() {
            let slots = self
                .world
                .waiting(self.session(n), job, &self.cx)
                .is_some_and(|it| it.why == Wait::Slots);
            let late = job.delay.is_some_and(|delay| delay.cause == DelayCause::Late);
            self.occasions.extend(
                [slots.then_some("all slots taken"), late.then_some("a late notice")]
                    .into_iter()
                    .flatten(),
            );
        }
        match step {
            Step::Exit => self.chats[n].resumer_alive = false,
            Step::Wait(span) => self.sleep(n, self.stretch(n, span)),
            Step::Survey => self.report(n, Delivery::Surveyed { worktree: None, window: true }),
            Step::Withdraw(job) => {
                let succeeded = self.rng.bool() || !self.chats[n].open;
                self.agenda.retain(|_, it| !matches!(it, Happening::Arrival(_, parked) if succeeded && *parked == job));
                self.report(n, Delivery::Withdrawn { job, succeeded });
            }
            Step::Terminate(_) => {
                self.chats[n].turn.take_if(|turn| turn.headless);
                self.report(n, Delivery::Exited(Ending::Interrupted, None));
            }
            Step::Send(order) => {
                let position =
                    self.session(n).jobs.iter().position(|job| job.id == order.job).unwrap();
                self.send(n, order, before.get(position).is_some_and(|(_, forced)| *forced));
            }
        }
        if moved {
            self.revive();
        }
    }

    /// Skips the polls at which nothing can have changed, which are most of a night.
    fn stretch(&self, n: usize, span: SignedDuration) -> SignedDuration {
        let session = self.session(n);
        let is_poll = span == seconds(30) || span == seconds(5) && session.in_flight().is_some();
        let until =
            session.head().filter(|_| session.in_flight().is_none()).map(|job| session.due(job));
        match until.map(|due| due.duration_since(self.cx.now)).filter(SignedDuration::is_positive) {
            Some(ahead) if is_poll => ahead,
            None if is_poll => seconds(280),
            _ => span,
        }
    }

    fn report(&mut self, n: usize, delivery: Delivery) {
        self.world.hear(&self.chats[n].key, delivery, &self.cx);
        self.revive();
    }

    fn send(&mut self, n: usize, Order { job, text, headless }: Order, forced: bool) {
        self.texts.extend(text.map(|text| (job.clone(), text)));
        let same_account =
            self.world.jobs().filter(|(it, _)| it.key.harness == self.chats[n].key.harness);
        let running = same_account.filter(|(_, job)| job.is_in_flight()).count();
        assert!(
            forced || running <= self.cx.settings.max_parallel.get() as usize,
            "max_parallel was passed"
        );
        if !forced {
            self.shorten_line(n);
            self.chats[n].witness.claimed(&job);
        }
        if self.rng.u8(..25) == 0 {
            self.occasions.insert("a crash during a send");
            self.chats[n].resumer_alive = false;
        } else if headless {
            self.occasions.insert("a headless run");
            self.counter += 1;
            let prompt = Prompt {
                turn: Some(format!("t{}", self.counter)),
                author: Author::Machine,
                text: String::new(),
            };
            self.start_turn(n, prompt, Some(job.clone()), self.is_continuation(n, &job), true);
            self.chats[n].owns_run = true;
            self.report(n, Delivery::Launched(job, 1));
        } else {
            let parked = self.rng.u8(..8) == 0;
            let delay = if parked {
                seconds(self.rng.i64(10..4000))
            } else {
                SignedDuration::from_millis(100)
            };
            self.after(delay, Happening::Arrival(n, job));
        }
    }
}

impl Drop for Night {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("to replay this night: NIGHT={}", self.seed);
        }
    }
}
