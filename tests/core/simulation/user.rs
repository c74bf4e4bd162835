//! What users, and their machines, do in the night.

use auto_continue::core::*;

use super::night::{Happening, Night, seconds};

const PERSON: Caller = Caller { command: "ac", is_person: true };

impl Night {
    pub fn user_acts(&mut self) {
        let n = self.rng.usize(..self.chats.len());
        let (open, idle) = (self.chats[n].open, self.chats[n].turn.is_none());
        match self.rng.u8(..100) {
            0..30 if open && idle => self.write(n),
            0..30 if !open => self.reopen(n),
            30..52 => self.arm(n),
            52..56 => self.disarm(n),
            56..70 => self.queue(n),
            70..82 => self.act(n),
            82..89 if open => self.close(n),
            89..92 if open && idle => self.press_esc(n),
            92..94 if open && idle => drop(self.submit(n, Author::Machine, None)),
            94..97 => (self.chats[n].resumer_alive, self.chats[n].owns_run) = (false, false),
            97.. => self.suspend(),
            _ => {}
        }
    }

    fn obey(&mut self, n: usize, command: Command) -> Option<Reply> {
        self.say(n, format_args!("user {command:?}"));
        let key = self.chats[n].key.clone();
        let sight = self.sight(n);
        self.world.look(&key, &sight, &self.cx);
        let reply = self.world.obey(&key, command, PERSON, &self.cx).ok();
        self.chats[n].witness.streak = 0;
        self.revive();
        reply
    }

    fn write(&mut self, n: usize) {
        let (first_turn, place) = (self.chats[n].witness.first_turn, self.chats[n].place);
        self.chats[n].own_wait += 1;
        assert!(self.submit(n, Author::Person, None), "a user's message was blocked");
        let witness = &mut self.chats[n].witness;
        (witness.streak, witness.abandoned) = (0, true);
        if self.chats[n].turn.as_ref().is_some_and(|turn| turn.refused) {
            return;
        }
        // A session that had no turn before the stop is a successor beyond doubt.
        for old in (0..self.chats.len()).filter(|old| *old != n) {
            let stopped_at =
                self.chats[old].witness.stopped_at.filter(|at| *at + seconds(4) < self.cx.now);
            let is_successor =
                stopped_at.is_some_and(|at| first_turn.is_none_or(|first| first > at));
            let session = self.session(old);
            let insisted =
                session.stop.as_ref().is_some_and(|stop| stop.hand_off == HandOff::Released);
            let is_waiting = self.chats[old].turn.is_none() && session.in_flight().is_none();
            if self.chats[old].place == place && is_successor && is_waiting && !insisted {
                self.chats[old].witness.abandoned = true;
                self.occasions.insert("a hand-off");
            }
        }
    }

    fn arm(&mut self, n: usize) {
        let arm = Arm {
            blanket: false,
            detached: self.rng.u8(..3) == 0,
            priority: Some(self.rng.i32(0..3)),
            message: None,
        };
        self.obey(n, Command::On(arm.clone()));
        let witness = &mut self.chats[n].witness;
        (witness.armed, witness.detached, witness.abandoned) = (true, arm.detached, false);
    }

    fn disarm(&mut self, n: usize) {
        self.obey(n, Command::Off);
        let chat = &mut self.chats[n];
        chat.turn.iter_mut().for_each(|turn| turn.disowned = true);
        (chat.witness.armed, chat.witness.detached, chat.witness.invited) = (false, false, false);
        chat.witness.abandoned = true;
    }

    fn queue(&mut self, n: usize) {
        let at = (self.rng.u8(..3) == 0)
            .then(|| Moment::exact(self.cx.now + seconds(self.rng.i64(1..7200))));
        self.counter += 1;
        let reply = self
            .obey(n, Command::Queue { at, text: format!("prompt {}", self.counter), origin: None });
        let (id, text) = reply.and_then(|reply| reply.prompt).expect("a prompt is accepted");
        self.texts.insert(id.clone(), text);
        let due = at.map_or(self.cx.now, |at| at.at + seconds(15));
        self.chats[n].witness.in_line.insert(id, (due, self.counter as usize));
        self.revive();
    }

    fn act(&mut self, n: usize) {
        let pending: Vec<_> = self.session(n).pending().cloned().collect();
        let Some(job) = self.rng.choice(pending) else { return };
        let action = self
            .rng
            .choice([JobAction::Cancel, JobAction::Hold, JobAction::Release, JobAction::Now])
            .unwrap();
        // Sending what may have run already is the user's own risk.
        let may_have_run = matches!(job.hold(), Some(Hold::MaybeSent | Hold::Opened));
        if may_have_run
            || self.obey(n, Command::Act(action, Target::Id(job.id.to_string()))).is_none()
        {
            return;
        }
        let witness = &mut self.chats[n].witness;
        witness.in_line.remove(&job.id);
        if matches!(action, JobAction::Cancel | JobAction::Hold) {
            witness.abandoned |=
                job.is_continuation() && !matches!(job.state, JobState::Running { .. });
            witness.forbidden.insert(job.id);
        } else {
            witness.forbidden.remove(&job.id);
            if job.is_continuation() {
                (witness.invited, witness.abandoned) = (true, false);
            }
        }
    }

    fn close(&mut self, n: usize) {
        let leaving = self
            .rng
            .choice([Some(Leaving::Exit), Some(Leaving::Switch), Some(Leaving::Vanished), None])
            .unwrap();
        self.say(n, format_args!("user closes {leaving:?}"));
        self.agenda.retain(|_, it| !matches!(it, Happening::Arrival(m, _) | Happening::Hook(m, Event::Prompt(_)) if *m == n));
        let chat = &mut self.chats[n];
        (chat.open, chat.own_wait) = (false, chat.own_wait + 1);
        // What a turn did before it was cut off is in the conversation.
        chat.witness
            .answered
            .extend(chat.turn.take().filter(|turn| !turn.refused).and_then(|turn| turn.job));
        chat.witness.abandoned |= leaving == Some(Leaving::Switch) || !chat.witness.detached;
        if let Some(leaving) = leaving {
            self.hook(n, Event::Closed(leaving));
        }
    }

    fn reopen(&mut self, n: usize) {
        if self.session(n).run.is_some() && !self.chats[n].owns_run {
            let sight = self.sight(n);
            self.world.look(&self.chats[n].key, &sight, &self.cx);
        }
        let is_open = |stop: &Stop| stop.fate == Fate::Open;
        let was_held = self.session(n).continuation().is_some()
            || self.session(n).stop.as_ref().is_some_and(is_open);
        let by_user = self.chats[n].key.harness == Harness::Claude;
        self.chats[n].open = true;
        self.hook(n, Event::Opened { by_user });
        // Ours is ended within moments, long before the user can type.
        let chat = &mut self.chats[n];
        let ended = chat.turn.take();
        chat.witness.continued &= ended.is_none();
        if ended.is_some() && chat.owns_run {
            self.world.hear(&chat.key, Delivery::Exited(Ending::Interrupted, None), &self.cx);
        }
        let handed_off =
            self.session(n).continuation().is_some_and(|job| job.hold() == Some(&Hold::HandOff));
        self.chats[n].witness.abandoned &= !was_held || handed_off;
    }

    fn press_esc(&mut self, n: usize) {
        if self.session(n).harness_will_continue() {
            self.chats[n].own_wait += 1;
            self.hook(n, Event::WaitCancelled);
            self.chats[n].witness.abandoned = true;
        }
    }

    fn suspend(&mut self) {
        let gap = seconds(if self.rng.u8(..6) == 0 { 100_000 } else { self.rng.i64(60..10_000) });
        self.say(0, format_args!("the machine sleeps for {gap:#}"));
        let agenda = std::mem::take(&mut self.agenda).into_iter();
        self.agenda =
            agenda.map(|((at, order), happening)| ((at + gap, order), happening)).collect();
        self.cx.now += gap;
    }
}
