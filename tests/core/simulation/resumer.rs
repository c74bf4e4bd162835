//! The resumers, which do as the core says and now and then die.

use auto_continue::core::*;
use jiff::SignedDuration;

use super::errand::{Errand, Parcel};
use super::night::{Happening, Night, PERSON, Resumer};
use super::witness::Halt;

impl Night {
    pub fn wake(&mut self, key: &SessionKey, sleep: u64) {
        if self.resumers.get(key).is_none_or(|it| it.sleep != Some(sleep)) {
            return;
        }
        let before = self.store.sessions.get(key).and_then(|it| it.queue().head()).cloned();
        let step = self.tell(Input::Wake(key.clone(), self.snapshot(key))).step.unwrap();
        self.say(format_args!("{key} step {step:?}"));
        let n = self.chat_of(key);
        match step {
            Step::Exit => drop(self.resumers.remove(key)),
            Step::Wait { until, poll } => {
                let delay = self.store.sessions[key].queue().head().and_then(Job::delay);
                self.note("a late notice", delay.is_some_and(|it| it.cause == DelayCause::Late));
                // Most of a night's polls are during a turn, when nothing can change unheard.
                let is_busy = n.is_some_and(|n| self.chats[n].turn.is_some());
                let poll = poll.map(|poll| if is_busy { poll.max(minutes(14)) } else { poll });
                let until = until.map(|at| at.duration_since(self.cx.now));
                self.sleep(key.clone(), until.into_iter().chain(poll).min());
            }
            Step::Survey => self.report(key, Delivery::Surveyed { worktree: None, window: true }),
            Step::Measure(job) => self.report(key, Delivery::Measured { job, diffstat: None }),
            Step::AskUsage => {
                let report = self.provider.usage(key.harness, self.cx.now, &mut self.rng);
                let account = self.store.sessions[key].account();
                self.tell(Input::Usage { account, quota: String::new(), report });
                self.sleep(key.clone(), Some(SignedDuration::ZERO));
            }
            Step::Withdraw(job) => {
                let succeeded = self.rng.bool() || !self.chats[n.unwrap()].open;
                self.agenda.retain(|_, it| !matches!(it, Happening::Arrival(_, parked) if succeeded && parked.job == job));
                self.report(key, Delivery::Withdrawn { job, succeeded });
            }
            Step::Terminate => {
                if let Some(n) = n {
                    self.end_run(n);
                }
                self.report(
                    key,
                    Delivery::Exited {
                        ending: Ending::Interrupted,
                        last_message: None,
                        tail: None,
                    },
                );
            }
            Step::Transfer(job, Fallback::Harness { harness, .. }) => {
                let delay = seconds(self.rng.i64(1..10));
                self.after(delay, Happening::BriefWritten(n.unwrap(), job, harness));
            }
            Step::Transfer(_, entry) => panic!("{entry} is no harness"),
            Step::Send(send) => {
                let forced = before.is_some_and(|job| *job.id() == send.job && job.is_forced());
                self.send(key, send, forced);
            }
        }
    }

    pub fn report(&mut self, key: &SessionKey, delivery: Delivery) {
        self.tell(Input::Delivery(key.clone(), delivery));
        self.sleep(key.clone(), Some(SignedDuration::from_millis(1)));
    }

    /// Kills our headless run, if there is one.
    pub fn end_run(&mut self, n: usize) -> bool {
        let chat = &mut self.chats[n];
        let Some(turn) = chat.turn.take_if(|turn| turn.headless) else { return false };
        if turn.errand == Errand::Continuation {
            chat.witness.halt.get_or_insert(Halt::of_failure(&turn));
        }
        true
    }

    pub fn fall_back(&mut self, n: usize, job: JobId, harness: Harness) {
        let key = self.chats[n].key.clone();
        match self.transfer(n, harness, true) {
            true => self.sleep(key, Some(SignedDuration::ZERO)),
            false => {
                self.report(&key, Delivery::NotSent(job, "the transfer was refused".to_owned()))
            }
        }
    }

    pub fn transfer(&mut self, n: usize, harness: Harness, automatic: bool) -> bool {
        let (from, settings) =
            (self.chats[n].key.clone(), Box::new(self.chats[n].settings.clone()));
        self.say(format_args!("{from} transfer to {harness}, automatic: {automatic}"));
        let route = TransferRoute::Headless { settings, brief: "the brief".to_owned(), automatic };
        let began = self
            .transact(Input::Transfer(Box::new(Transfer { from, harness, route }), PERSON))
            .is_some();
        if began {
            self.chats[n].witness.transfer(automatic);
        }
        began
    }

    fn send(&mut self, key: &SessionKey, send: SendRequest, forced: bool) {
        self.store.texts.extend(send.text.map(|text| (send.job.clone(), text)));
        let session = self.store.sessions[key].clone();
        let job = session.queue().job(&send.job).unwrap();
        let errand = match job.kind() {
            JobKind::Warmup { .. } => return self.warm_up(key, job, forced),
            JobKind::Prompt { .. } => Errand::Prompt,
            JobKind::Transfer { .. } => Errand::Brief,
            JobKind::Continuation | JobKind::NativeContinuation => Errand::Continuation,
        };
        let (text, model) =
            (self.store.texts[&send.job].clone(), session.model().unwrap().to_owned());
        let parcel = Parcel { job: send.job, errand, text, model, forced };
        self.check_send(&session, &parcel);
        if self.rng.u8(..25) == 0 {
            self.occasions.insert("a crash during a send");
            self.resumers.remove(key);
        } else if send.headless {
            self.run(&session, job, parcel);
        } else {
            let is_parked = self.rng.u8(..8) == 0;
            let delay = if is_parked {
                seconds(self.rng.i64(10..4000))
            } else {
                SignedDuration::from_millis(100)
            };
            self.after(delay, Happening::Arrival(self.chat_of(key).unwrap(), parcel));
            self.sleep(key.clone(), Some(seconds(1)));
        }
    }

    fn check_send(&mut self, session: &Session, parcel: &Parcel) {
        let running: Vec<_> = self.store.jobs().filter(|(_, job)| job.is_in_flight()).collect();
        let slots = running.iter().filter(|(it, _)| it.shares_account_with(session)).count();
        let beside = running
            .iter()
            .filter(|(it, _)| it.settings().worktree == session.settings().worktree)
            .count();
        let most = self.cx.settings.max_parallel.get() as usize;
        self.note("all slots taken", slots == most && most > 1);
        self.note("a fallback model", parcel.model == "sonnet");
        let n = self.chat_of(session.key());
        if let Some(witness) = n.map(|n| &mut self.chats[n].witness) {
            let early =
                witness.halt.as_ref().and_then(|halt| halt.limit_on(&parcel.model, self.cx.now));
            if let Some((quota, since)) = early.filter(|_| !parcel.forced) {
                assert!(
                    self.provider.showed_a_sign(&quota, since),
                    "a job went before the reset, with no sign that the limit had lifted"
                );
                self.occasions.insert("a limit that lifts early");
            }
            self.occasions.extend(witness.send(parcel));
        }
        if !parcel.forced {
            assert!(slots <= most, "max_parallel was passed");
            assert!(
                n.is_some() || parcel.errand == Errand::Brief || beside == 1,
                "a new session began beside another job"
            );
            self.prompts.leaves_the_queue(session, &parcel.job, self.cx.now);
        }
    }

    fn run(&mut self, session: &Session, job: &Job, parcel: Parcel) {
        let key = session.key();
        self.occasions.insert("a headless run");
        self.tell(Input::Delivery(key.clone(), Delivery::Launched(parcel.job.clone(), 1)));
        let n = self.chat_of(key).unwrap_or_else(|| self.make_session(session, job));
        assert!(!self.chats[n].open, "a headless run began in an open session");
        let prompt = Prompt {
            turn: Some(format!("t{}", self.count())),
            author: Author::Machine,
            text: parcel.text.clone(),
        };
        self.start_turn(n, prompt, parcel.errand, Some(parcel));
        let key = self.chats[n].key.clone();
        self.resumers.insert(key.clone(), Resumer { sleep: None, owns_run: true });
        self.sleep(key, Some(seconds(1)));
    }

    fn make_session(&mut self, awaiting: &Session, job: &Job) -> usize {
        let n = self.add_chat(awaiting.key().harness, awaiting.settings().clone());
        if let JobKind::Transfer { from, automatic } = job.kind() {
            let source = self.chat_of(from).unwrap();
            self.chats[n].witness = self.chats[source].witness.of_successor(*automatic);
            self.chats[n].source = Some(source);
            self.chats[n].ancestors = [&self.chats[source].ancestors[..], &[source]].concat();
        }
        self.occasions.insert(if job.is_prompt() { "a new session" } else { "a transfer" });
        self.resumers.remove(awaiting.key());
        self.tell(Input::Delivery(
            awaiting.key().clone(),
            Delivery::SessionMade(self.chats[n].key.clone()),
        ));
        n
    }

    fn warm_up(&mut self, key: &SessionKey, job: &Job, forced: bool) {
        self.occasions.insert("a warm-up");
        if !forced {
            self.prompts.warm_up(job, self.cx.now);
        }
        let ending = match self.provider.limit(key.harness, "", self.cx.now) {
            Some(_) => Ending::Failed {
                failure: Failure::new(FailureKind::UsageLimit, None, "failed", self.cx.now),
                worked: Some(false),
            },
            None => Ending::Healthy,
        };
        self.tell(Input::Delivery(key.clone(), Delivery::Launched(job.id().clone(), 1)));
        self.report(key, Delivery::Exited { ending, last_message: None, tail: None });
    }
}
