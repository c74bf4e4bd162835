//! The harnesses: their turns, their hooks and their own ways of waiting for a reset.

use auto_continue::core::*;
use jiff::SignedDuration;

use super::errand::{Errand, LiveTurn, Parcel, Stage};
use super::night::{Happening, Night};
use super::witness::{Halt, Interest};
use crate::desk::rough;

impl Night {
    pub fn hook_once(&mut self, n: usize, event: Event) -> Response {
        let key = self.chats[n].key.clone();
        self.say(format_args!("{key} hook {event:?}"));
        if matches!(event, Event::Prompt(_) | Event::Closed(_))
            && let Some(tail) = self.chats[n].tail()
        {
            self.tell(Input::Transcript(key.clone(), Box::new(tail)));
        }
        self.tell(Input::Event(key, event))
    }

    /// Tells the core of an event, and sometimes again a little later.
    pub fn hook(&mut self, n: usize, event: Event) -> Response {
        let has_id = matches!(
            event,
            Event::Prompt(_)
                | Event::Failing { .. }
                | Event::Ended { .. }
                | Event::Finishing { .. }
        );
        let is_message = matches!(&event, Event::Prompt(prompt) if prompt.author == Author::Person);
        if has_id && self.rng.u8(..8) == 0 {
            let delay =
                SignedDuration::from_millis(if is_message { 1 } else { self.rng.i64(1..20_000) });
            self.after(delay, Happening::Hook(n, event.clone()));
        }
        self.hook_once(n, event)
    }

    /// Submits a prompt in a session's window, and starts its turn unless the hook blocks it.
    pub fn submit(&mut self, n: usize, errand: Errand, mut parcel: Option<Parcel>) -> bool {
        // Our jobs come back as plain text, so the core must know them by that.
        let author = match (errand, &parcel) {
            (Errand::Continuation, None) => Author::Native,
            (Errand::Notice, _) => Author::Machine,
            _ => Author::Person,
        };
        let text = parcel.as_ref().map_or("hello".to_owned(), |it| it.text.clone());
        let prompt = Prompt { turn: Some(format!("t{}", self.count())), author, text };
        if self.hook(n, Event::Prompt(prompt.clone())).block.is_some() {
            return false;
        }
        // Continuations read alike, so an old copy may stand for the one that is due.
        if let Some(parcel) = parcel.as_mut().filter(|_| errand == Errand::Continuation) {
            *parcel = self.chats[n].witness.last_sent.clone().unwrap();
        }
        self.start_turn(n, prompt, errand, parcel);
        true
    }

    pub fn start_turn(&mut self, n: usize, prompt: Prompt, errand: Errand, parcel: Option<Parcel>) {
        if matches!(errand, Errand::Prompt | Errand::Message(_)) {
            for (other, chat) in self.chats.iter_mut().enumerate() {
                chat.source.take_if(|source| *source == n || other == n);
            }
        }
        let has_failed = self
            .session(n)
            .queue()
            .jobs()
            .iter()
            .any(|it| it.is_continuation() && matches!(it.state(), JobState::Failed(_)));
        let (now, chat) = (self.cx.now, &mut self.chats[n]);
        assert!(chat.turn.is_none(), "two processes drove one session");
        let job = parcel.as_ref().map(|it| it.job.clone());
        match (errand, &parcel) {
            (Errand::Continuation, _) => {
                chat.witness.continuation(job.is_some());
                self.occasions.insert(if job.is_some() {
                    "our continuation"
                } else {
                    "the harness's continuation"
                });
            }
            (Errand::Prompt, Some(parcel)) => {
                assert!(
                    parcel.forced || has_failed || !chat.witness.is_owed_a_continuation(),
                    "a prompt overtook the interrupted work"
                );
                self.occasions
                    .extend((chat.witness.streak > 0).then_some("a prompt after a continuation"));
                assert!(
                    chat.witness.halt.as_ref().is_none_or(|it| !it.transferred),
                    "a prompt ran in a session whose work had moved"
                );
                self.occasions.insert("a prompt");
                self.occasions.extend(self.prompts.reaches_the_model(parcel, now));
            }
            _ => {}
        }
        assert!(
            job.as_ref().is_none_or(|it| !self.prompts.forbidden.contains(it)),
            "a held or cancelled job was sent"
        );
        chat.witness.first_turn.get_or_insert(now);
        let id = prompt.turn.clone().unwrap();
        let model = parcel.map(|it| it.model).or(chat.settings.profile.model.clone()).unwrap();
        let (stage, headless) = (Stage::Asking, !chat.open);
        chat.turn = Some(LiveTurn {
            id: id.clone(),
            job,
            errand,
            model,
            since: now,
            stage,
            headless,
            disowned: false,
        });
        let (turn, prompt) = (prompt.turn, Some((now, prompt.author, prompt.text)));
        chat.transcript =
            Some(TranscriptTail { turn, prompt, active_at: now, ..TranscriptTail::default() });
        self.after(SignedDuration::from_millis(500), Happening::Turn(n, id));
    }

    pub fn go_on(&mut self, n: usize, id: &str) {
        let Some(turn) = self.chats[n].turn.as_ref().filter(|turn| turn.id == id) else { return };
        let is_limited =
            self.provider.limit(self.chats[n].key.harness, &turn.model, self.cx.now).is_some();
        match (turn.stage, self.rng.u8(..20)) {
            (Stage::Retrying, _) if is_limited => {
                self.after(minutes(5), Happening::Turn(n, id.to_owned()))
            }
            (Stage::Asking, _) if is_limited => self.fail(n, FailureKind::UsageLimit),
            (Stage::Asking | Stage::Retrying, _) => self.answer(n),
            (Stage::Working, 0..10) => self.fail(n, FailureKind::UsageLimit),
            (Stage::Working, 10) => self.fail(n, FailureKind::Transient),
            (Stage::Working, 11) => self.fail(n, FailureKind::Auth),
            (Stage::Working, _) => self.finish(n),
        }
    }

    fn answer(&mut self, n: usize) {
        let (now, chat) = (self.cx.now, &mut self.chats[n]);
        let turn = chat.turn.as_mut().unwrap();
        if turn.stage == Stage::Retrying {
            // A headless run's retry is still the same job.
            if !turn.headless {
                chat.witness.continuation(false);
                (turn.errand, turn.job) = (Errand::Continuation, None);
            }
            self.occasions.insert("the harness's retry");
        }
        turn.stage = Stage::Working;
        let progress =
            if let Errand::Message(progress) = turn.errand { progress } else { Progress::Acted };
        let tail = chat.transcript.as_mut().unwrap();
        (tail.progress, tail.active_at) = (progress, now);
        self.provider.note_answer(chat.key.harness, &turn.model, now);
        self.prompts.note_answer(turn.job.as_ref(), now);
        let (id, errand, headless) = (turn.id.clone(), turn.errand, turn.headless);
        match errand {
            Errand::Notice => {}
            Errand::Message(progress) => {
                chat.witness.halt = None;
                self.witness_hand_offs(n, progress == Progress::Acted);
            }
            _ => {
                chat.witness.halt = None;
                self.check_that_the_work_runs_once(n);
            }
        }
        let length = seconds(self.rng.i64(2..1200));
        self.after(length, Happening::Turn(n, id));
        // Of our own runs, only OpenCode's tell us anything before they exit.
        if !headless || self.chats[n].key.harness == Harness::OpenCode {
            self.hook(n, Event::Progress(progress));
        }
    }

    /// A person's turn in `n` has begun, or has done real work.
    pub fn witness_hand_offs(&mut self, n: usize, is_for_good: bool) {
        let Some(since) = self.chats[n].turn.as_ref().map(|turn| turn.since) else { return };
        let first_turn = self.chats[n].witness.first_turn;
        for old in 0..self.chats.len() {
            let is_beside =
                old != n && self.chats[old].settings.worktree == self.chats[n].settings.worktree;
            let is_waiting = self.chats[old]
                .turn
                .as_ref()
                .is_none_or(|turn| turn.stage == Stage::Retrying && !turn.headless)
                && self.session(old).queue().in_flight().is_none();
            let is_fork = self.chats[n].fork_of == Some(old);
            let Some(halt) = self.chats[old].witness.halt.as_mut().filter(|_| is_beside) else {
                continue;
            };
            halt.interest = halt.interest.max(if is_for_good || is_fork {
                Interest::Work
            } else {
                Interest::Talk
            });
            // A session that had no turn before the stop is a successor beyond doubt.
            let is_successor = halt.heard_at.is_some_and(|at| at + seconds(4) < since)
                && first_turn > Some(halt.at);
            if (is_for_good || is_fork)
                && is_successor
                && is_waiting
                && !halt.insisted
                && !halt.abandoned
            {
                halt.handed_off = true;
                self.occasions.insert(if is_fork { "a fork" } else { "a hand-off" });
            }
        }
    }

    fn check_that_the_work_runs_once(&self, n: usize) {
        for (other, chat) in self.chats.iter().enumerate() {
            let carries_it = |turn: &LiveTurn| {
                turn.stage == Stage::Working
                    && matches!(turn.errand, Errand::Continuation | Errand::Brief)
            };
            let is_related = self.took_over(n, other) || self.took_over(other, n);
            let both =
                [chat, &self.chats[n]].iter().all(|it| it.turn.as_ref().is_some_and(carries_it));
            assert!(!(is_related && both), "one piece of work ran in two sessions at once");
        }
    }

    fn finish(&mut self, n: usize) {
        let chat = &mut self.chats[n];
        let turn = chat.turn.take().unwrap();
        self.provider.note_answer(chat.key.harness, &turn.model, self.cx.now);
        self.prompts.completed.extend(turn.job.clone());
        let event = match chat.key.harness {
            Harness::Claude => Event::Finishing { turn: Some(turn.id.clone()), agents: Vec::new() },
            _ => Event::Ended { turn: Some(turn.id.clone()), ending: Ending::Healthy },
        };
        self.report_ending(n, &turn, Ending::Healthy, event);
    }

    fn fail(&mut self, n: usize, kind: FailureKind) {
        let (now, harness) = (self.cx.now, self.chats[n].key.harness);
        let model = self.chats[n].turn.as_ref().unwrap().model.clone();
        let mut failure = Failure::new(kind, None, "failed", now);
        let mut limit = None;
        if failure.is_limit() {
            let (quota, window) = self.provider.run_out(harness, &model, now, &mut self.rng);
            failure.scope = quota.1.clone().map_or(Scope::Account, Scope::Model);
            failure.reset = (self.rng.u8(..15) > 0).then_some(Moment::exact(window.named));
            limit = failure.reset.map(|reset| (quota, reset.at));
        }
        let wait = failure.reset.map(|reset| reset.at.duration_since(now).max(seconds(0)));
        let retry =
            wait.filter(|it| harness == Harness::OpenCode && it.is_positive() && self.rng.bool());
        let mut turn = self.chats[n].turn.take().unwrap();
        let worked = turn.stage == Stage::Working;
        // A turn that a limit cuts short might have gone on to real work.
        if worked && matches!(turn.errand, Errand::Message(_)) && failure.passes_with_time() {
            self.note_possible_hand_offs(n);
        }
        self.witness_failure(n, &turn, failure.passes_with_time().then(|| Halt::new(now, limit)));
        if !worked && turn.errand == Errand::Brief {
            self.witness_refused_brief(n);
        }
        if let Some(wait) = retry {
            turn.stage = Stage::Retrying;
            self.prompts.note_answer(turn.job.as_ref(), now);
            self.after(wait, Happening::Turn(n, turn.id.clone()));
            self.chats[n].turn = Some(turn);
            self.hook(n, Event::NativeRetry(failure));
            return self.chats[n].witness.hear_of_halt(now);
        }

        if let Some(wait) = wait.filter(|_| harness == Harness::Claude && !turn.headless) {
            self.chats[n].native_wait += 1;
            let delay = wait + seconds(self.rng.i64(5..110));
            self.after(delay, Happening::NativeWaitEnds(n, self.chats[n].native_wait));
        }
        let ending = Ending::Failed { failure: failure.clone(), worked: Some(worked) };
        // A hook has the message alone, which gives the time to the minute.
        let reset = failure.reset.map(|it| rough(it.at - seconds(it.at.as_second() % 60)));
        let id = Some(turn.id.clone());
        let event = match harness {
            Harness::OpenCode => Event::Ended { turn: id, ending: ending.clone() },
            _ => {
                Event::Failing { turn: id, failure: Failure { reset, ..failure }, ends_turn: true }
            }
        };
        self.report_ending(n, &turn, ending, event);
    }

    pub fn note_possible_hand_offs(&mut self, n: usize) {
        let worktree = self.chats[n].settings.worktree.clone();
        let beside = self.chats.iter_mut().filter(|it| it.settings.worktree == worktree);
        beside
            .filter_map(|it| it.witness.halt.as_mut())
            .for_each(|halt| halt.interest = Interest::Work);
    }

    fn witness_failure(&mut self, n: usize, turn: &LiveTurn, halt: Option<Halt>) {
        let has_prompts = self
            .session(n)
            .queue()
            .pending()
            .any(|it| it.is_prompt() && Some(it.id()) != turn.job.as_ref());
        let worked = turn.stage == Stage::Working;
        self.note("a refusal", !worked);
        let witness = &mut self.chats[n].witness;
        witness.failure(turn, halt, has_prompts);
        let is_capped = witness.streak == u32::from(CAP) && witness.armed && witness.halt.is_some();
        self.note("the cap", is_capped);
    }

    fn witness_refused_brief(&mut self, n: usize) {
        let Some(source) =
            self.chats[n].ancestors.last().copied().filter(|_| self.chats[n].witness.is_a_fallback)
        else {
            return;
        };
        self.occasions.insert("a transfer, refused");
        (self.chats[n].source, self.chats[n].witness.armed) = (None, false);
        self.chats[n].witness.abandon();
        if let Some(halt) = &mut self.chats[source].witness.halt {
            halt.transferred = false;
        }
    }

    fn report_ending(&mut self, n: usize, turn: &LiveTurn, ending: Ending, event: Event) {
        let key = self.chats[n].key.clone();
        self.say(format_args!("{key} turn {} ends {ending:?}", turn.id));
        let tail = self.chats[n].transcript.as_mut().unwrap();
        (tail.ending, tail.active_at) = (Some(ending.clone()), self.cx.now);
        let delay = SignedDuration::from_millis(self.rng.i64(1..3000));
        if turn.headless {
            if !self.resumers.get(&key).is_some_and(|it| it.owns_run) {
                return;
            }
            let tail = self.chats[n].tail().map(Box::new);
            self.report(&key, Delivery::Exited { ending, last_message: None, tail });
        } else if key.harness != Harness::OpenCode && self.rng.u8(..10) == 0 {
            // A slow hook may be overtaken by whatever happens next.
            self.after(delay, Happening::Hook(n, event));
        } else {
            self.hook(n, event);
        }
        self.chats[n].witness.hear_of_halt(self.cx.now);
    }

    pub fn abort(&mut self, n: usize) {
        if let Some(turn) =
            self.chats[n].turn.take_if(|turn| turn.stage == Stage::Retrying && !turn.headless)
        {
            self.occasions.insert("the harness's retry, aborted");
            self.chats[n].witness.stand_in();
            self.hook(n, Event::Ended { turn: Some(turn.id), ending: Ending::Interrupted });
        }
    }

    pub fn native_wait_ends(&mut self, n: usize, wait: u32) {
        if !self.chats[n].open || self.chats[n].native_wait != wait {
            return;
        } else if self.chats[n].turn.is_some() {
            return self.after(seconds(120), Happening::NativeWaitEnds(n, wait));
        }
        self.chats[n].native_wait += 1;
        if !self.submit(n, Errand::Continuation, None) {
            self.occasions.insert("the harness's continuation, blocked");
            self.chats[n].witness.stand_in();
            let is_quiet = self
                .cx
                .settings
                .quiet_hours
                .is_some_and(|it| it.end_after(self.cx.now, &self.cx.zone()).is_some());
            assert!(
                is_quiet || self.chats[n].witness.has_cause_to_block(),
                "the harness's continuation was blocked on no evidence"
            );
        }
    }

    pub fn arrive(&mut self, n: usize, parcel: Parcel) {
        if self.chats[n].turn.is_some() {
            self.after(seconds(45), Happening::Arrival(n, parcel));
        } else if !self.submit(n, parcel.errand, Some(parcel)) {
            self.occasions.insert("a parked copy, blocked");
        }
    }
}
