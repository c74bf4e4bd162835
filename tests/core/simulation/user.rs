//! What users, and their machines, do in the night.

use auto_continue::core::*;

use super::errand::{Errand, Stage};
use super::night::{HARNESSES, Happening, Night, PERSON};
use super::witness::Halt;
use crate::desk::rough;

impl Night {
    pub fn user_acts(&mut self) {
        let n = self.rng.usize(..self.chats.len());
        let (open, idle) = (self.chats[n].open, self.chats[n].turn.is_none());
        // The sessions that our jobs made are left to run headless.
        let is_theirs = self.chats[n].source.is_none();
        match self.rng.u8(..120) {
            0..32 if open && idle => self.write(n),
            0..32 if !open && is_theirs => self.reopen(n),
            32..52 if is_theirs => self.arm(n, false),
            52..56 => self.disarm(n),
            56..70 => self.queue(n),
            70..82 => self.act(),
            82..88 if open => self.close(n),
            88..91 if open && idle => self.press_esc(n),
            91..94 if open && idle => drop(self.submit(n, Errand::Notice, None)),
            94..97 => drop(self.resumers.remove(&self.chats[n].key)),
            97..100 => self.suspend(),
            100..103 => self.arm_all(),
            103..106 => self.fork(n),
            106..109 => self.queue_for_a_new_session(n),
            109..115 => self.edit(),
            115..117 => self.schedule_warmup(n),
            117..120
                if self.chats[n].witness.halt.is_some() && self.session(n).stop().is_some() =>
            {
                let (key, harness) =
                    (self.chats[n].key.clone(), self.rng.choice(HARNESSES).unwrap());
                self.look_at(&key);
                self.transfer(n, harness, false);
            }
            _ => {}
        }
    }

    fn obey(&mut self, n: usize, command: Command) -> Option<Response> {
        let key = self.chats[n].key.clone();
        self.say(format_args!("{key} user {command:?}"));
        self.look_at(&key);
        let response =
            self.transact(Input::Command { key, command, turn: None, caller: PERSON })?;
        self.chats[n].witness.streak = 0;
        Some(response)
    }

    fn write(&mut self, n: usize) {
        self.chats[n].native_wait += 1;
        let progress = if self.rng.bool() { Progress::Acted } else { Progress::Answered };
        assert!(self.submit(n, Errand::Message(progress), None), "a user's message was blocked");
        self.chats[n].witness.streak = 0;
        self.chats[n].witness.abandon();
        self.witness_hand_offs(n, false);
        self.doubt_successors(n);
    }

    fn doubt_successors(&mut self, source: usize) {
        for n in 0..self.chats.len() {
            self.chats[n].witness.may_be_off |= self.chats[n].ancestors.contains(&source);
        }
    }

    fn fork(&mut self, parent: usize) {
        let Some(harness) = Some(&self.chats[parent]).filter(|it| it.open).map(|it| it.key.harness)
        else {
            return;
        };
        let n = self.open_chat(harness, self.chats[parent].settings.clone());
        self.chats[n].fork_of = Some(parent);
        self.hook(n, Event::Forked(Some(self.chats[parent].key.id().to_owned())));
        self.write(n);
    }

    fn arm(&mut self, n: usize, blanket: bool) {
        let (detached, priority) = (!blanket && self.rng.u8(..3) == 0, Some(self.rng.i32(0..3)));
        self.obey(n, Command::On(Arm { blanket, detached, priority, message: None }));
        let chat = &mut self.chats[n];
        chat.turn.iter_mut().for_each(|turn| turn.disowned = false);
        chat.witness.arm(blanket, detached, self.cx.now);
    }

    fn arm_all(&mut self) {
        for n in 0..self.chats.len() {
            if self.chats[n].open {
                self.note("on --all", self.chats[n].witness.halt.is_some());
                self.arm(n, true);
            }
        }
    }

    fn disarm(&mut self, n: usize) {
        self.obey(n, Command::Off);
        let chat = &mut self.chats[n];
        chat.turn.iter_mut().for_each(|turn| turn.disowned = true);
        (chat.witness.armed, chat.witness.detached) = (false, false);
        chat.witness.abandon();
    }

    fn some_time(&mut self) -> When {
        match self.rng.u8(..3) {
            0 => When::At(Moment::exact(self.cx.now + seconds(self.rng.i64(1..7200))).into()),
            _ => When::Now,
        }
    }

    fn request(&mut self, new_session: bool) -> Request {
        let when = self.some_time();
        let daily = when != When::Now && self.rng.u8(..5) == 0;
        Request { when, daily, new_session, text: format!("prompt {}", self.count()) }
    }

    fn queue(&mut self, n: usize) {
        let request = self.request(false);
        let key = self.chats[n].key.clone();
        self.look_at(&key);
        let has_a_continuation = self.session(n).queue().continuation().is_some();
        let (id, _) = self.obey(n, Command::Queue(request.clone())).unwrap().text.unwrap();
        self.prompts.queued(id, &request, self.cx.now);
        if let Some(halt) = &mut self.chats[n].witness.halt {
            halt.invited = true;
            halt.orphaned &= !halt.optional && has_a_continuation;
        }
    }

    fn queue_for_a_new_session(&mut self, n: usize) {
        let (request, harness) = (self.request(true), self.rng.choice(HARNESSES).unwrap());
        let new = NewSession {
            harness,
            settings: self.chats[n].settings.clone(),
            request: request.clone(),
        };
        let (id, _) = self.tell(Input::NewSession(Box::new(new), PERSON)).text.unwrap();
        self.prompts.queued(id, &request, self.cx.now);
    }

    fn schedule_warmup(&mut self, n: usize) {
        let (key, settings) = (SessionKey::warmup(self.chats[n].key.harness, None), Box::default());
        let (at, daily) = (rough(self.cx.now + seconds(self.rng.i64(1..7200))), self.rng.bool());
        self.tell(Input::Warmup { key, settings, at: at.into(), daily, caller: PERSON });
    }

    /// A pending job, as `list` would show it, with its conversation if it has one.
    fn some_job(&mut self, fits: fn(&Job) -> bool) -> Option<(Option<usize>, Job)> {
        self.look_at_all();
        let pending = self.store.jobs().filter(|(_, job)| !job.is_finished() && fits(job));
        let pending: Vec<_> =
            pending.map(|(it, job)| (self.chat_of(it.key()), job.clone())).collect();
        self.rng.choice(pending)
    }

    fn act(&mut self) {
        // Sending what may have run already is the user's own risk.
        let is_safe = |job: &Job| !matches!(job.hold(), Some(Hold::MaybeSent | Hold::Opened));
        let Some((n, job)) = self.some_job(is_safe) else { return };
        let actions = [JobAction::Cancel, JobAction::Hold, JobAction::Release, JobAction::Now];
        let action = self.rng.choice(actions).unwrap();
        self.act_on(n, &job, action);
    }

    fn act_on(&mut self, n: Option<usize>, job: &Job, action: JobAction) {
        self.say(format_args!("user {action} {}", job.id()));
        if self.transact(Input::Act(action, Target::Id(job.id().to_string()), PERSON)).is_none() {
            return;
        }
        self.prompts.act(job.id(), action);
        if let Some(n) = n {
            self.chats[n].witness.act(job, action);
            if matches!(action, JobAction::Release | JobAction::Now) {
                self.doubt_successors(n);
            }
        }
    }

    pub fn cancel_repeats(&mut self) {
        while let Some((n, job)) = self.some_job(|job| job.repeat().is_some()) {
            self.act_on(n, &job, JobAction::Cancel);
        }
    }

    fn edit(&mut self) {
        let Some((_, job)) = self.some_job(|job| job.is_prompt() && job.is_waiting()) else {
            return;
        };
        let id = job.id().clone();
        let edit = match self.rng.u8(..3) {
            0 => Edit::Open,
            1 => Edit::Time(self.some_time()),
            _ => {
                let (_, anchor) = self.some_job(Job::is_prompt).unwrap();
                Edit::Move(
                    if self.rng.bool() { Side::Before } else { Side::After },
                    anchor.id().to_string(),
                )
            }
        };
        if self.apply_edit(&id, edit.clone()) && edit == Edit::Open {
            let delay = seconds(self.rng.i64(5..900));
            self.after(delay, Happening::EditorCloses(id));
        }
    }

    pub fn close_editor(&mut self, id: JobId) {
        let text = format!("edited {}", self.count());
        self.apply_edit(&id, Edit::Text(text));
        self.apply_edit(&id, Edit::Close);
        self.prompts.in_editor.retain(|it| *it != id);
    }

    fn apply_edit(&mut self, id: &JobId, edit: Edit) -> bool {
        self.say(format_args!("user edits {id}: {edit:?}"));
        let is_accepted = self.transact(Input::Edit(id.clone(), edit.clone(), PERSON)).is_some();
        if is_accepted {
            self.prompts.edited(id, edit, self.cx.now);
        }
        is_accepted
    }

    fn close(&mut self, n: usize) {
        let ways = [Some(Leaving::Exit), Some(Leaving::Switch), Some(Leaving::Vanished), None];
        let leaving = self.rng.choice(ways).unwrap();
        self.say(format_args!("{} user closes {leaving:?}", self.chats[n].key));
        self.agenda.retain(|_, it| match it {
            Happening::Arrival(m, _) | Happening::Hook(m, Event::Prompt(_)) => *m != n,
            _ => true,
        });
        // What a turn that is cut off would have gone on to do cannot be told.
        if let Some(turn) = self.chats[n].turn.take() {
            if turn.stage == Stage::Working {
                self.note_possible_hand_offs(n);
            }
            if turn.errand == Errand::Continuation && turn.stage != Stage::Retrying {
                self.chats[n].witness.halt = Some(Halt::of_failure(&turn));
            }
        }
        let chat = &mut self.chats[n];
        (chat.open, chat.native_wait) = (false, chat.native_wait + 1);
        chat.witness.close(leaving);
        if let Some(leaving) = leaving {
            self.hook(n, Event::Closed(leaving));
        }
    }

    fn reopen(&mut self, n: usize) {
        let key = self.chats[n].key.clone();
        self.look_at(&key);
        self.chats[n].open = true;
        self.hook(n, Event::Opened { by_user: key.harness == Harness::Claude });
        // Our run is ended within moments, long before the user can type.
        if self.end_run(n) {
            self.report(
                &key,
                Delivery::Exited { ending: Ending::Interrupted, last_message: None, tail: None },
            );
        }
        if let Some(halt) = &mut self.chats[n].witness.halt {
            halt.orphaned = false;
        }
    }

    fn press_esc(&mut self, n: usize) {
        if self.session(n).harness_will_continue() {
            self.chats[n].native_wait += 1;
            self.hook(n, Event::NativeWaitCancelled);
            self.chats[n].witness.abandon();
        }
    }

    fn suspend(&mut self) {
        let gap = seconds(if self.rng.u8(..6) == 0 { 100_000 } else { self.rng.i64(60..10_000) });
        self.say(format_args!("the machine sleeps for {gap:#}"));
        let agenda = std::mem::take(&mut self.agenda).into_iter();
        self.agenda =
            agenda.map(|((at, order), happening)| ((at + gap, order), happening)).collect();
        self.cx.now += gap;
    }
}
