//! What the user asks of a session: arm it, disarm it, queue a prompt.

use super::{JobAction, Target, jobs, presence, stops};
use crate::core::{
    Armed, Arming, Cancel, Context, Fate, JobId, Moment, OwnWait, Session, SessionKey, TurnId,
    Work, World, messages, minutes, parse, prompt_digest,
};

pub const MAX_PROMPT_BYTES: usize = 1 << 20;
const MAX_PENDING_JOBS: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    On(Arm),
    Off,
    Queue { at: Option<Moment>, text: String, origin: TurnId },
    Act(JobAction, Target),
    Status,
    Help,
}

/// The options of `on`. A priority or a message that is left out keeps its value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arm {
    /// It is for every open session, so it overrules nothing that was decided about this one.
    pub blanket: bool,
    pub detached: bool,
    pub priority: Option<i32>,
    pub message: Option<String>,
}

/// Where a command came from.
#[derive(Clone, Copy, Debug)]
pub struct Caller {
    /// How the user calls us there, for replies that name a command.
    pub command: &'static str,
    /// False if an agent may have run it, which must not be able to reset its own cap.
    pub is_person: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub text: String,
    /// A prompt that must be on disk before the job that names it is.
    pub prompt: Option<(JobId, String)>,
}

impl World {
    /// Carries out a line typed inside a session. `ends_own_wait` says that typing it has made the
    /// harness drop its own wait.
    pub fn obey_typed(
        &mut self,
        key: &SessionKey,
        arguments: &str,
        origin: TurnId,
        ends_own_wait: bool,
        cx: &Context,
    ) -> Reply {
        let caller = Caller { command: key.harness.command(), is_person: true };
        let mut dropped_wait = false;
        if let Some(session) = self.sessions.get_mut(key) {
            presence::open(session, false, cx);
            let waiting = session.stop.as_mut().filter(|stop| ends_own_wait && !stop.lifted);
            if let Some(stop) = waiting.filter(|stop| stop.own_wait == OwnWait::Prompt) {
                stop.own_wait = OwnWait::None;
                dropped_wait = !stop.is_far() && matches!(stop.fate, Fate::Open | Fate::Declined);
            }
        }
        let command = parse::command(arguments, cx.now, &(cx.zone)()).and_then(|typed| {
            use parse::{Request, Typed, When};
            Ok(match typed {
                Typed::On { detached } => Command::On(Arm { detached, ..Arm::default() }),
                Typed::Off => Command::Off,
                Typed::Status => Command::Status,
                Typed::Help => Command::Help,
                Typed::Act(action, target) => Command::Act(
                    JobAction::named(&action.to_string()).ok_or("No such verb.")?,
                    target.map_or(Target::Here, |it| Target::named(&it)),
                ),
                Typed::Queue(Request {
                    when: when @ (When::Now | When::At(_)),
                    daily: false,
                    new_session: false,
                    text,
                }) => Command::Queue {
                    at: if let When::At(at) = when { Some(at) } else { None },
                    text,
                    origin,
                },
                _ => return Err("That is not supported.".to_owned()),
            })
        });
        let obeyed = command.and_then(|command| self.obey(key, command, caller, cx));
        let mut reply = obeyed.unwrap_or_else(|problem| Reply {
            text: format!("{problem} Nothing was changed or queued."),
            prompt: None,
        });
        self.settle(cx);
        if let Some(session) = self.sessions.get(key).filter(|_| dropped_wait) {
            reply.text = format!("{}\n{}", reply.text, messages::own_wait_dropped(session));
        }
        reply
    }

    /// Carries out a command for one session. An error says why nothing was done.
    pub fn obey(
        &mut self,
        key: &SessionKey,
        command: Command,
        caller: Caller,
        cx: &Context,
    ) -> Result<Reply, String> {
        let pending = self.jobs().filter(|(_, job)| !job.is_finished()).count();
        let (session, within) = self.enter(key, cx).ok_or("The session is not known.")?;
        if caller.is_person {
            session.streak = 0;
        }
        let had_continuation = session.continuation().is_some() || session.harness_will_continue();
        let mut prompt = None;
        match &command {
            Command::Act(action, target) => {
                return self.act(*action, target, Some(key), caller, cx);
            }
            Command::On(arm) => turn_on(session, arm, &within)?,
            Command::Off => turn_off(session, &within),
            Command::Queue { .. } if pending >= MAX_PENDING_JOBS => {
                return Err(format!("{MAX_PENDING_JOBS} jobs are pending, which is the most."));
            }
            Command::Queue { at, text, origin } => {
                prompt = Some((queue(session, *at, text, origin, &within)?, text.clone()));
            }
            Command::Status | Command::Help => {}
        }
        self.settle(cx);

        let (session, voice) = (&self.sessions[key], caller.command);
        let dropped = had_continuation && session.continuation().is_none();
        let text = match (&command, &prompt) {
            (_, Some((id, _))) => {
                let replaced = dropped && !session.harness_will_continue();
                messages::queued(self, session, id, replaced, voice, &within)
            }
            (Command::On(_), _) => messages::armed(self, session, voice, &within),
            (Command::Off, _) => messages::disarmed(session, dropped, voice),
            (Command::Help, _) => messages::help(voice),
            _ => messages::status(self, session, voice, &within),
        };
        Ok(Reply { text, prompt })
    }
}

fn turn_on(session: &mut Session, arm: &Arm, cx: &Context) -> Result<(), String> {
    arm.message.as_deref().map(check_text).transpose()?;
    let was_armed = session.armed().is_some();
    let before = session.armed().cloned().unwrap_or_default();
    session.arming = Arming::On(Armed {
        detached: arm.detached,
        priority: arm.priority.unwrap_or(before.priority),
        message: arm.message.clone().or(before.message),
    });
    session.headless |= !session.is_open();
    session.watched_to = cx.now;
    for job in session.jobs.iter_mut().filter(|job| !job.is_finished()) {
        job.follow_up = true;
        if job.work == Work::StandIn {
            job.work = Work::Continuation;
        }
    }
    let has_decided = arm.blanket && was_armed || session.in_flight().is_some();
    if let Some(stop) = session.stop.as_mut().filter(|stop| stop.can_continue() && !has_decided) {
        stop.reopen(cx.now);
        if !arm.blanket {
            stop.release_hand_off();
        }
        stops::follow(session, None, cx);
    }
    Ok(())
}

fn turn_off(session: &mut Session, cx: &Context) {
    session.arming = Arming::Off;
    stops::decline(session, Cancel::Off, cx);
    session.jobs.iter_mut().filter(|job| job.is_in_flight()).for_each(|job| job.follow_up = false);
}

pub fn check_ahead(time: Moment, cx: &Context) -> Result<(), String> {
    if time.at < cx.now - minutes(1) {
        Err(format!("{} has passed.", messages::time(time.at, cx)))
    } else {
        Ok(())
    }
}

fn check_text(text: &str) -> Result<(), String> {
    if text.trim().is_empty() {
        Err("The prompt is empty.".to_owned())
    } else if text.len() > MAX_PROMPT_BYTES {
        Err("The prompt is larger than 1 MiB, which is the most.".to_owned())
    } else if parse::arguments(text).is_some() {
        Err("The prompt is itself an auto-continue command.".to_owned())
    } else {
        Ok(())
    }
}

fn queue(
    session: &mut Session,
    at: Option<Moment>,
    text: &str,
    origin: &TurnId,
    cx: &Context,
) -> Result<JobId, String> {
    check_text(text)?;
    at.map(|at| check_ahead(at, cx)).transpose()?;
    let digest = Some(prompt_digest(text));
    let work = Work::Prompt { preview: messages::excerpt(text, 200), origin: origin.clone() };
    let same =
        session.pending().find(|job| origin.is_some() && job.work == work && job.digest == digest);
    if let Some(repeat) = same {
        return Ok(repeat.id.clone());
    }
    let goes_first = at.is_none()
        && session.in_flight().is_none()
        && session.prompts_after_stop().next().is_none();
    if let Some(stop) = session.stop.as_mut().filter(|stop| !stop.lifted) {
        stop.affirmed = Some(cx.now);
        if goes_first {
            stops::decline(session, Cancel::Replaced, cx);
        }
    }
    let job = jobs::add(session, work, at.map_or(cx.now, |time| cx.settings.padded(time)), cx);
    job.digest = digest;
    Ok(job.id.clone())
}
