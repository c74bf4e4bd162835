//! `cancel`, `hold`, `release` and `now`.

use super::effect::{Effect, Reply};
use super::{hand_off, stops, transfer};
use crate::core::{
    Caller, Cancel, Context, Hold, Job, JobAction, JobId, JobState, Session, SessionKey, State,
    Target, parse,
};

/// `here` is the session that the command is for, if it is for one.
pub fn act(
    state: &mut State,
    action: JobAction,
    target: &Target,
    here: Option<&SessionKey>,
    caller: Caller,
    cx: &Context,
) -> Result<Effect, String> {
    // With nothing of ours pending, what the user means is the harness's own continuation.
    let whole = here.filter(|_| !matches!(target, Target::Id(_)));
    let mut native_blocked = None;
    if let Some(session) =
        whole.and_then(|key| state.session_mut(key)).filter(|it| it.harness_will_continue())
    {
        match action {
            JobAction::Cancel => native_blocked = whole.cloned(),
            JobAction::Hold | JobAction::Now => hand_off::show_native_continuation(session, cx),
            JobAction::Release => {}
        }
    }
    let chosen = choose(state, action, target, here)?;
    for (key, id) in &chosen {
        let restarts_work =
            matches!(action, JobAction::Release | JobAction::Now) && *target != Target::All;
        if restarts_work {
            transfer::take_back(state, key, cx);
        }
        if let Some(session) = state.session_mut(key) {
            apply(session, id, action, caller, cx);
        }
    }
    if let Some(session) = native_blocked.as_ref().and_then(|key| state.session_mut(key)) {
        stops::decline(session, Cancel::User, cx);
    }
    let jobs = chosen.into_iter().map(|(_, id)| id).collect();
    Ok(Effect::reply(Reply::Acted { action, jobs, native_blocked }, caller))
}

fn applies(action: JobAction, job: &Job) -> bool {
    match action {
        JobAction::Cancel => !job.is_finished(),
        JobAction::Hold => job.is_waiting() || job.is_sent(),
        JobAction::Release => job.hold().is_some() && !job.is_in_editor(),
        JobAction::Now => job.is_waiting(),
    }
}

fn choose(
    state: &State,
    action: JobAction,
    target: &Target,
    here: Option<&SessionKey>,
) -> Result<Vec<(SessionKey, JobId)>, String> {
    let ids = |(session, job): (&Session, &Job)| (session.key().clone(), job.id().clone());
    let possible = state.jobs().filter(|(_, job)| applies(action, job));
    match (target, action) {
        (Target::Id(prefix), _) => {
            // A prompt of two words, such as "now continue", reads as a command.
            let may_be_a_prompt = here.is_some() && !prefix.contains(|c: char| c.is_ascii_digit());
            let (session, job) =
                state.find_job(prefix).map_err(|problem| match may_be_a_prompt {
                    true => format!("{problem} {}", parse::SEND_ANYWAY),
                    false => problem,
                })?;
            let sends = matches!(action, JobAction::Release | JobAction::Now);
            let if_named = action == JobAction::Release && job.is_waiting()
                || action == JobAction::Cancel && job.is_open_failure();
            if sends && job.is_in_editor() {
                Err(format!("{} is open in an editor. Close that first.", job.id()))
            } else if applies(action, job) || if_named {
                Ok(vec![ids((session, job))])
            } else {
                Err(format!("Too late for \"{action}\": {} is {}.", job.id(), job.stage()))
            }
        }
        (Target::All, JobAction::Now) => Err("\"now\" takes one job's id.".to_owned()),
        (Target::Here, JobAction::Now) => {
            let first = here
                .and_then(|key| state.session(key))
                .and_then(|it| Some((it, *it.queue().waiting().first()?)));
            Ok(first.filter(|(_, job)| !job.is_in_editor()).map(ids).into_iter().collect())
        }
        (Target::Here, _) => {
            Ok(possible.filter(|(it, _)| Some(it.key()) == here).map(ids).collect())
        }
        // Work that has been transferred comes back only if the user names it.
        (Target::All, JobAction::Release) => {
            let stays = |it: &Session, job: &Job| {
                transfer::moved_to(state, it.key()).is_some()
                    || job.hold() == Some(&Hold::Transferred)
            };
            Ok(possible.filter(|(it, job)| !stays(it, job)).map(ids).collect())
        }
        (Target::All, _) => Ok(possible.map(ids).collect()),
    }
}

fn apply(session: &mut Session, id: &JobId, action: JobAction, caller: Caller, cx: &Context) {
    let Some(job) = session.job_mut(id) else { return };
    let cancelled = JobState::Cancelled(Cancel::User);
    match action {
        JobAction::Cancel if job.is_open_failure() => job.dismiss(),
        JobAction::Cancel if job.is_continuation() && !job.is_running() => {
            stops::decline(session, Cancel::User, cx)
        }
        JobAction::Cancel if job.is_in_flight() => stops::give_up(session, id, cancelled, cx),
        JobAction::Cancel => job.enter(cancelled, cx.now),
        JobAction::Hold if job.is_in_editor() => {
            job.put_on_hold(Hold::Editing(Some(Box::new(Hold::User))), cx.now);
        }
        JobAction::Hold => job.put_on_hold(Hold::User, cx.now),
        JobAction::Release | JobAction::Now => {
            release(session, id, action == JobAction::Now, caller, cx)
        }
    }
}

/// Lifts a job's hold. The rule that caused the hold does not apply again until the next stop.
fn release(session: &mut Session, id: &JobId, force: bool, caller: Caller, cx: &Context) {
    session.edit_conversation(|it| it.allow_headless());
    let Some(job) = session.job_mut(id) else { return };
    let hold = job.hold().cloned();
    if force {
        job.force(cx.now);
    } else {
        job.release(cx.now);
    }
    let is_continuation = job.is_continuation();
    session.edit_stop(|stop| {
        stop.accept(cx.now);
        if is_continuation || hold == Some(Hold::Capped) {
            stop.reopen(cx.now);
        }
        if is_continuation || hold == Some(Hold::HandOff) {
            stop.release_hand_off();
        }
    });
    if hold == Some(Hold::Capped) && !force {
        if caller.is_person {
            session.edit_conversation(|it| it.set_streak(0));
        }
        stops::schedule_continuation(session, None, cx);
    }
}
