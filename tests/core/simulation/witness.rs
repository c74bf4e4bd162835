//! The promises, checked against what users did and what reached the model, not against the core's
//! own view of it.

use std::collections::{BTreeMap, BTreeSet};

use auto_continue::core::*;
use jiff::Timestamp;

use super::errand::{Errand, LiveTurn, Parcel, Stage};
use super::provider::Quota;

/// What has been done in one conversation.
#[derive(Default)]
pub struct Witness {
    pub armed: bool,
    pub detached: bool,
    pub halt: Option<Halt>,
    pub first_turn: Option<Timestamp>,
    /// Continuations that were not refused, since the user was last heard from.
    pub streak: u32,
    /// A fallback made this conversation.
    pub is_a_fallback: bool,
    /// The continuation that we sent last.
    pub last_sent: Option<Parcel>,
    /// The stop that was continued last had been invited.
    last_was_invited: bool,
    was_transferred: bool,
    /// The conversation that it took over from may have taken the work back, which disarms it.
    pub may_be_off: bool,
}

/// A stop that the conversation has not got past, and each thing that has been said or done about it.
#[derive(Clone, Debug, Default)]
pub struct Halt {
    pub at: Timestamp,
    /// When a hook or a resumer told us of it.
    pub heard_at: Option<Timestamp>,
    limit: Option<(Quota, Timestamp)>,
    /// The user asked for its continuation other than by arming: by a prompt, or a release.
    pub invited: bool,
    /// The user has said that it is to go on, whatever is done in other sessions.
    pub insisted: bool,
    pub abandoned: bool,
    paused: bool,
    pub orphaned: bool,
    /// It may be left alone, though it need not be: it is old, met the cap or cut no work short.
    pub optional: bool,
    pub interest: Interest,
    pub handed_off: bool,
    pub transferred: bool,
    /// One of our jobs has left for the harness since.
    sent: bool,
    continued: bool,
    capped: bool,
    failed: bool,
}

/// What people have done in the worktree's other sessions since a stop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    #[default]
    None,
    Talk,
    Work,
}

impl Halt {
    pub fn new(at: Timestamp, limit: Option<(Quota, Timestamp)>) -> Self {
        Self { at, limit, ..Self::default() }
    }

    /// A continuation has failed. The user is told, and may ask for another.
    pub fn of_failure(turn: &LiveTurn) -> Self {
        let (interest, continued) = (Interest::Work, turn.stage == Stage::Working);
        Self {
            failed: true,
            optional: true,
            invited: true,
            insisted: true,
            interest,
            continued,
            ..Self::new(turn.since, None)
        }
    }

    /// The quota that `model` was told it cannot use yet, and when it was told.
    pub fn limit_on(&self, model: &str, now: Timestamp) -> Option<(Quota, Timestamp)> {
        let (quota, reset) = self.limit.clone()?;
        (now < reset && quota.1.as_ref().is_none_or(|it| it == model)).then_some((quota, self.at))
    }
}

impl Witness {
    /// `halt` is the stop that the failure makes, if waiting can mend it.
    pub fn failure(&mut self, turn: &LiveTurn, halt: Option<Halt>, has_prompts: bool) {
        let worked = turn.stage == Stage::Working;
        if !worked && turn.errand == Errand::Continuation {
            self.streak = self.streak.saturating_sub(1);
        }
        let earlier = self.halt.take();
        let Some(mut halt) = halt else {
            self.halt = match turn.errand {
                Errand::Notice => earlier,
                Errand::Continuation => Some(Halt::of_failure(turn)),
                _ => None,
            };
            return;
        };
        let was_invited = earlier.as_ref().is_some_and(|it| it.invited);
        let is_ours = turn.job.is_some()
            || turn.errand == Errand::Continuation
                && (was_invited || self.armed || self.last_was_invited);
        halt.invited = is_ours && !turn.disowned || has_prompts;
        halt.capped = self.streak >= CAP.into();
        halt.optional = halt.capped
            || !worked && matches!(turn.errand, Errand::Prompt | Errand::Brief)
            || self.was_transferred && (!worked || turn.errand == Errand::Notice);
        self.halt = Some(match (earlier, turn.errand) {
            (Some(earlier), Errand::Notice) if !worked => Halt {
                invited: earlier.invited || has_prompts,
                continued: earlier.continued && !earlier.failed,
                ..earlier
            },
            (Some(earlier), Errand::Notice) => Halt {
                interest: earlier.interest,
                handed_off: earlier.handed_off,
                transferred: earlier.transferred,
                insisted: earlier.insisted,
                ..halt
            },
            (Some(earlier), Errand::Continuation | Errand::Prompt) if !worked => {
                // A fallback that is refused leaves the session waiting for its own model.
                let limit = if turn.model == "sonnet" { earlier.limit } else { halt.limit };
                Halt {
                    limit,
                    interest: earlier.interest,
                    insisted: earlier.insisted,
                    invited: halt.invited || earlier.invited && !turn.disowned,
                    ..halt
                }
            }
            _ if turn.model == "sonnet" => Halt { limit: None, ..halt },
            _ => halt,
        });
    }

    pub fn hear_of_halt(&mut self, now: Timestamp) {
        if let Some(halt) = &mut self.halt {
            halt.heard_at.get_or_insert(now);
        }
    }

    /// We have stopped the harness's own continuation, so if the work is wanted, it falls to us.
    pub fn stand_in(&mut self) {
        if let Some(halt) = &mut self.halt {
            halt.invited = true;
        }
    }

    pub fn abandon(&mut self) {
        if let Some(halt) = &mut self.halt {
            (halt.abandoned, halt.paused) = (true, false);
        }
    }

    pub fn arm(&mut self, blanket: bool, detached: bool, now: Timestamp) {
        (self.armed, self.detached) = (true, self.detached || detached);
        let may_have_been_off = std::mem::take(&mut self.may_be_off);
        let Some(halt) = &mut self.halt else { return };
        (halt.optional, halt.paused) =
            (halt.optional || may_have_been_off, halt.paused && !may_have_been_off);
        if blanket {
            halt.optional |= now > halt.at + hours(6) || halt.interest > Interest::None;
        } else {
            halt.optional |= halt.abandoned;
            halt.continued &= !std::mem::take(&mut halt.failed);
            halt.insisted |= halt.interest > Interest::None;
            (halt.abandoned, halt.orphaned, halt.handed_off) = (false, false, false);
        }
    }

    pub fn close(&mut self, leaving: Option<Leaving>) {
        let is_left =
            leaving == Some(Leaving::Switch) || leaving == Some(Leaving::Exit) && !self.detached;
        // A stop that met the cap has no continuation to drop, and waits for the user's next word.
        if is_left && self.halt.as_ref().is_some_and(|it| !it.capped) {
            self.abandon();
        }
        if let Some(halt) = &mut self.halt {
            halt.orphaned |= !self.detached;
        }
    }

    pub fn act(&mut self, job: &Job, action: JobAction) {
        if action == JobAction::Release && job.hold() == Some(&Hold::Capped) {
            self.streak = 0;
        }
        let Some(halt) = &mut self.halt else { return };
        let is_the_continuation = job.is_continuation() && !job.is_running();
        match action {
            JobAction::Cancel if is_the_continuation => self.abandon(),
            JobAction::Cancel => {}
            JobAction::Hold => halt.paused |= is_the_continuation,
            JobAction::Release | JobAction::Now => {
                halt.insisted |= halt.transferred || halt.interest > Interest::None;
                (halt.transferred, halt.handed_off) = (false, false);
                if is_the_continuation || job.hold() == Some(&Hold::Capped) {
                    (halt.invited, halt.abandoned, halt.paused, halt.orphaned) =
                        (true, false, false, false);
                    halt.continued = false;
                }
            }
        }
    }

    pub fn transfer(&mut self, automatic: bool) {
        let Some(halt) = &mut self.halt else { return };
        if automatic {
            assert!(self.armed, "a session that is off fell back");
            assert!(
                !(halt.abandoned || halt.paused || halt.handed_off),
                "abandoned work was transferred"
            );
            assert!(
                !(halt.continued || halt.transferred),
                "a stop was both continued and transferred"
            );
        }
        (halt.transferred, self.was_transferred) = (true, true);
    }

    pub fn of_successor(&self, automatic: bool) -> Self {
        let streak = self.streak + u32::from(automatic);
        Self {
            armed: self.armed,
            detached: true,
            streak,
            is_a_fallback: automatic,
            ..Self::default()
        }
    }

    /// One of our jobs leaves for the harness. Returns the occasion, if it is one.
    pub fn send(&mut self, parcel: &Parcel) -> Option<&'static str> {
        let is_continuation = parcel.errand == Errand::Continuation;
        if is_continuation {
            self.last_sent = Some(parcel.clone());
        }
        let halt = self.halt.as_mut()?;
        halt.sent = true;
        (is_continuation && halt.interest == Interest::Talk && !halt.insisted)
            .then_some("a hand-off, lifted")
    }

    /// A continuation is reaching the model: ours, or else the harness's own.
    pub fn continuation(&mut self, is_ours: bool) {
        let Some(halt) = &mut self.halt else {
            panic!("a session that had not stopped was continued")
        };
        assert!(!std::mem::replace(&mut halt.continued, true), "a stop was continued twice");
        assert!(!halt.transferred, "a stop was both continued and transferred");
        assert!(!halt.handed_off, "a session was woken after a hand-off");
        assert!(!halt.paused, "a held session was woken");
        assert!(!halt.abandoned, "an abandoned session was woken");
        assert!(!halt.orphaned, "a session that had vanished was woken");
        assert!(!is_ours || self.armed || halt.invited, "a session that is off was continued");
        assert!(
            self.streak < CAP.into() || !is_ours && (!self.armed || self.may_be_off),
            "the cap was passed"
        );
        self.streak += 1;
        self.last_was_invited = halt.invited;
    }

    /// Whether the interrupted work is certainly wanted, and still to be done.
    pub fn is_owed_a_continuation(&self) -> bool {
        self.halt.as_ref().is_some_and(|halt| {
            self.armed
                && !self.may_be_off
                && !(halt.abandoned || halt.optional || halt.continued || halt.transferred)
        })
    }

    pub fn has_cause_to_block(&self) -> bool {
        self.halt.as_ref().is_none_or(|halt| {
            let is_decided =
                halt.abandoned || halt.paused || halt.transferred || halt.sent || halt.continued;
            is_decided || self.may_be_off || halt.interest > Interest::None || halt.optional
        })
    }
}

/// What has been done with the prompts and warm-ups of all sessions.
#[derive(Default)]
pub struct Prompts {
    all: BTreeMap<JobId, Queued>,
    pub in_editor: Vec<JobId>,
    /// Jobs that the user has held or cancelled.
    pub forbidden: BTreeSet<JobId>,
    pub completed: BTreeSet<JobId>,
    warm_ups: BTreeMap<JobId, Timestamp>,
}

struct Queued {
    text: String,
    daily: bool,
    /// When it is due and when it was queued, unless the user has since changed the order by hand.
    place: Option<(Timestamp, Timestamp)>,
    answered_at: Option<Timestamp>,
}

fn due(when: &When, now: Timestamp) -> Timestamp {
    if let When::At(typed) = when { typed.moment.at + seconds(15) } else { now }
}

impl Prompts {
    pub fn queued(&mut self, id: JobId, request: &Request, now: Timestamp) {
        let (text, place) = (request.text.clone(), Some((due(&request.when, now), now)));
        self.all.insert(id, Queued { text, daily: request.daily, place, answered_at: None });
    }

    pub fn edited(&mut self, id: &JobId, edit: Edit, now: Timestamp) {
        let prompt = self.all.get_mut(id).unwrap();
        match edit {
            Edit::Open => self.in_editor.push(id.clone()),
            Edit::Close => {}
            Edit::Text(text) => prompt.text = text,
            Edit::Time(When::Now) if prompt.daily => prompt.place = None,
            Edit::Time(when) => {
                (prompt.place, prompt.answered_at) = (Some((due(&when, now), now)), None)
            }
            Edit::Move(..) => (prompt.place, prompt.answered_at) = (None, None),
        }
    }

    pub fn act(&mut self, id: &JobId, action: JobAction) {
        match action {
            JobAction::Cancel | JobAction::Hold => drop(self.forbidden.insert(id.clone())),
            JobAction::Release | JobAction::Now => drop(self.forbidden.remove(id)),
        }
        if let Some(prompt) = self.all.get_mut(id).filter(|_| action == JobAction::Now) {
            (prompt.place, prompt.answered_at) =
                (None, prompt.answered_at.filter(|_| !prompt.daily));
        }
    }

    pub fn leaves_the_queue(&self, session: &Session, id: &JobId, now: Timestamp) {
        let place = |id| self.all.get(id).filter(|it| !it.daily).and_then(|it| it.place);
        let Some(own) = place(id) else { return };
        assert!(own.0 <= now, "a prompt went before its time");
        assert!(
            session.queue().pending().filter_map(|job| place(job.id())).all(|other| own <= other),
            "a prompt jumped the queue"
        );
    }

    /// Returns the occasion, if it is one.
    pub fn reaches_the_model(&self, parcel: &Parcel, now: Timestamp) -> Option<&'static str> {
        let prompt = &self.all[&parcel.job];
        assert!(!self.in_editor.contains(&parcel.job), "a prompt went while it was being edited");
        assert_eq!(parcel.text, prompt.text, "a prompt went with its old text");
        let Some(before) = prompt.answered_at else {
            return prompt.text.starts_with("edited").then_some("an edited prompt");
        };
        let day =
            |at: Timestamp| prompt.place.map(|(first, _)| at.duration_since(first).as_hours() / 24);
        assert!(
            prompt.daily && (prompt.place.is_none() || day(before) < day(now)),
            "a prompt was sent twice"
        );
        Some("a daily prompt again")
    }

    pub fn note_answer(&mut self, job: Option<&JobId>, now: Timestamp) {
        if let Some(prompt) = job.and_then(|id| self.all.get_mut(id)) {
            prompt.answered_at = Some(prompt.answered_at.filter(|_| !prompt.daily).unwrap_or(now));
        }
    }

    pub fn warm_up(&mut self, job: &Job, now: Timestamp) {
        let before = self.warm_ups.insert(job.id().clone(), job.due().time());
        assert!(job.due().time() <= now, "a warm-up went before its time");
        assert!(
            before.is_none_or(|it| job.repeat().is_some() && job.due().time() >= it + hours(23)),
            "a warm-up was sent twice"
        );
    }
}
