//! All that there is in one night: the clock, the agenda, the conversations and our state.

use std::collections::{BTreeMap, BTreeSet};

use auto_continue::core::*;
use fastrand::Rng;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::errand::{LiveTurn, Parcel};
use super::provider::Provider;
use super::store::Store;
use super::witness::{Prompts, Witness};

pub const PERSON: Caller = Caller { command_prefix: "ac", is_person: true };
pub const HARNESSES: [Harness; 3] = [Harness::Claude, Harness::Codex, Harness::OpenCode];

const FALLBACKS: &str = "[fallback]
claude = [{ model = 'sonnet' }, { harness = 'codex', mode = 'm' }]
codex = [{ harness = 'claude', mode = 'm' }, { harness = 'opencode', mode = 'm' }]
opencode = [{ model = 'sonnet' }, { harness = 'claude', mode = 'm' }]";

pub enum Happening {
    User,
    EditorCloses(JobId),
    EndOfRepeats,
    Hook(usize, Event),
    Wake(SessionKey, u64),
    BriefWritten(usize, JobId, Harness),
    /// A job that was sent into an open session reaches the front of the harness's queue.
    Arrival(usize, Parcel),
    /// The turn with this id takes its next step.
    Turn(usize, String),
    Abort(usize),
    NativeWaitEnds(usize, u32),
}

/// A conversation as its harness knows it.
pub struct Chat {
    pub key: SessionKey,
    pub settings: RunSettings,
    pub open: bool,
    pub turn: Option<LiveTurn>,
    pub transcript: Option<TranscriptTail>,
    /// Counts its own waits for a reset. Only the latest is armed.
    pub native_wait: u32,
    /// The conversation that it is a copy of, until it has had a message.
    pub fork_of: Option<usize>,
    /// The conversation whose work was transferred to it, until either is given other work.
    pub source: Option<usize>,
    /// All those that it is descended from by transfers.
    pub ancestors: Vec<usize>,
    pub witness: Witness,
}

pub struct Resumer {
    /// Tells its present sleep from those that a bell has cut short.
    pub sleep: Option<u64>,
    pub owns_run: bool,
}

pub struct Night {
    seed: u64,
    aloud: bool,
    pub rng: Rng,
    pub cx: Context,
    pub store: Store,
    pub provider: Provider,
    pub chats: Vec<Chat>,
    pub resumers: BTreeMap<SessionKey, Resumer>,
    pub prompts: Prompts,
    pub agenda: BTreeMap<(Timestamp, u64), Happening>,
    pub occasions: BTreeSet<&'static str>,
    counter: u64,
}

impl Night {
    pub fn new(seed: u64, aloud: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let quiet = if rng.u8(..8) == 0 { "quiet_hours = '02:00-04:00'" } else { "" };
        let fallbacks = if rng.u8(..3) == 0 { FALLBACKS } else { "" };
        let settings = format!("max_parallel = {}\n{quiet}\n{fallbacks}", rng.u8(1..=3));
        let (now, settings) =
            ("2027-01-02T22:00:00Z".parse().unwrap(), Settings::parse(&settings).0);
        let cx = Context { now, find_zone: |_| TimeZone::UTC, tz: None, settings, broken: None };
        let (store, provider, chats, resumers, prompts, agenda, occasions) = Default::default();
        let mut night = Self {
            seed,
            aloud,
            rng,
            cx,
            store,
            provider,
            chats,
            resumers,
            prompts,
            agenda,
            occasions,
            counter: 0,
        };
        for _ in 0..night.rng.usize(1..=4) {
            let harness = [HARNESSES[0], night.rng.choice(HARNESSES).unwrap()]
                [usize::from(night.rng.u8(..4) > 0)];
            let mut settings = RunSettings { host: Host::Terminal, ..RunSettings::default() };
            settings.worktree.path = format!("/{}", night.rng.u8(..3)).into();
            settings.profile.model =
                Some(if night.rng.u8(..4) == 0 { "haiku" } else { "opus" }.to_owned());
            night.open_chat(harness, settings);
        }
        night
    }

    /// A conversation that we have not heard of yet.
    pub fn add_chat(&mut self, harness: Harness, settings: RunSettings) -> usize {
        let key = SessionKey::new(harness, &format!("s{}", self.chats.len())).unwrap();
        let (open, turn, transcript, native_wait, fork_of, source, ancestors, witness) =
            Default::default();
        self.chats.push(Chat {
            key,
            settings,
            open,
            turn,
            transcript,
            native_wait,
            fork_of,
            source,
            ancestors,
            witness,
        });
        self.chats.len() - 1
    }

    pub fn open_chat(&mut self, harness: Harness, settings: RunSettings) -> usize {
        let n = self.add_chat(harness, settings.clone());
        self.chats[n].open = true;
        let (key, settings) = (self.chats[n].key.clone(), Box::new(settings));
        self.tell(Input::Describe { key, settings, presence: Presence::Open });
        n
    }

    pub fn chat_of(&self, key: &SessionKey) -> Option<usize> {
        self.chats.iter().position(|chat| chat.key == *key)
    }

    /// Whether conversation `n` has the work of `source`, by one transfer or several.
    pub fn took_over(&self, n: usize, source: usize) -> bool {
        std::iter::successors(self.chats[n].source, |it| self.chats[*it].source)
            .any(|it| it == source)
    }

    pub fn session(&self, n: usize) -> &Session {
        &self.store.sessions[&self.chats[n].key]
    }

    pub fn count(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    pub fn after(&mut self, delay: SignedDuration, happening: Happening) {
        let order = self.count();
        self.agenda.insert((self.cx.now + delay, order), happening);
    }

    pub fn next(&mut self) -> Option<Happening> {
        let ((at, _), happening) = self.agenda.pop_first()?;
        self.cx.now = at.max(self.cx.now);
        Some(happening)
    }

    pub fn say(&self, what: std::fmt::Arguments) {
        if self.aloud {
            println!("{:.3} {what}", self.cx.now);
        }
    }

    pub fn note(&mut self, occasion: &'static str, happened: bool) {
        self.occasions.extend(happened.then_some(occasion));
    }

    pub fn tell(&mut self, input: Input) -> Response {
        self.transact(input).unwrap()
    }

    /// One transaction, and the bells that it rings. `None` if a command is refused.
    pub fn transact(&mut self, input: Input) -> Option<Response> {
        self.cx.now += SignedDuration::from_micros(1);
        let awake = input.key().filter(|_| matches!(input, Input::Wake(..))).cloned();
        let commit = self.store.transact(input, &self.cx).ok()?;
        for (key, news) in &commit.news {
            news.log.iter().for_each(|(_, line)| self.say(format_args!("    {key} {line}")));
            if let Some(n) = self.chat_of(key).filter(|_| news.abort) {
                self.after(SignedDuration::from_millis(30), Happening::Abort(n));
            }
        }
        let others = self.resumers.keys().filter(|_| commit.line_moved);
        let rung: BTreeSet<_> = others.chain(&commit.to_wake).cloned().collect();
        for key in rung.into_iter().filter(|key| awake.as_ref() != Some(key)) {
            self.sleep(key, Some(SignedDuration::from_millis(3)));
        }
        Some(commit.response)
    }

    /// Has a session's resumer sleep for so long, or until it is rung. A lost one is started.
    pub fn sleep(&mut self, key: SessionKey, span: Option<SignedDuration>) {
        let sleep = self.count();
        let resumer =
            self.resumers.entry(key.clone()).or_insert(Resumer { sleep: None, owns_run: false });
        resumer.sleep = Some(sleep);
        if let Some(span) = span {
            self.after(span, Happening::Wake(key, sleep));
        }
    }

    pub fn snapshot(&self, key: &SessionKey) -> Box<SessionSnapshot> {
        let chat = self.chat_of(key).map(|n| &self.chats[n]);
        let turn = chat.and_then(|chat| chat.turn.as_ref());
        let activity = if turn.is_some() { Activity::Busy } else { Activity::Idle };
        Box::new(SessionSnapshot {
            tail: chat.and_then(Chat::tail),
            reach: if chat.is_some_and(|it| it.open) {
                Reach::Inside(activity)
            } else {
                Reach::Closed
            },
            run_active_at: turn.filter(|turn| turn.headless).map(|_| self.cx.now),
            in_editor: self.prompts.in_editor.clone(),
        })
    }

    pub fn look_at(&mut self, key: &SessionKey) {
        self.tell(Input::Reconcile(key.clone(), self.snapshot(key)));
    }

    pub fn look_at_all(&mut self) {
        for key in self.store.sessions.keys().cloned().collect::<Vec<_>>() {
            self.look_at(&key);
        }
    }
}

impl Chat {
    /// OpenCode stands for the harnesses whose transcript we cannot read.
    pub fn tail(&self) -> Option<TranscriptTail> {
        self.transcript.clone().filter(|_| self.key.harness != Harness::OpenCode)
    }
}

impl Drop for Night {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("to replay this night: NIGHT={}", self.seed);
        }
    }
}
