//! `on` and `off`.

use super::effect::Reply;
use super::{queueing, stops};
use crate::core::{
    AfterLimit, Arm, ArmMode, Armed, Arming, Cancel, Context, Hold, Job, JobState, Session, Stop,
};

pub fn arm_by_default(session: &mut Session, asked: Option<Armed>, cx: &Context) {
    let all = cx.settings.arm == ArmMode::All && session.settings().host.has_person();
    let is_unset = session.conversation().is_some_and(|it| *it.arming() == Arming::Unset);
    if let Some(armed) = asked.or(all.then(Armed::default)).filter(|_| is_unset) {
        session.edit_conversation(|it| it.set_arming(Arming::On(armed)));
    }
}

pub fn turn_on(session: &mut Session, arm: &Arm, cx: &Context) -> Result<Reply, String> {
    arm.message.as_deref().map(queueing::check_text).transpose()?;
    let before = session.armed().cloned().unwrap_or_default();
    let armed = Armed {
        detached: arm.detached || before.detached,
        priority: arm.priority.unwrap_or(before.priority),
        message: arm.message.clone().or(before.message),
    };
    let conversation = session
        .conversation_mut()
        .ok_or("That job has no session yet, so there is nothing to arm.")?;
    conversation.set_arming(Arming::On(armed));
    conversation.allow_headless();
    session.queue_mut().watch_until(cx.now);
    session
        .queue_mut()
        .jobs_mut()
        .filter(|job| !job.is_finished())
        .for_each(|it| it.set_after_limit(AfterLimit::Continue));

    let is_wanted = |stop: &Stop| match arm.blanket {
        true => stop.is_open() && !stop.is_handed_off() && !stop.is_long_past(cx.now),
        false => stop.can_reopen(),
    };
    if session.queue().in_flight().is_none() && session.stop().is_some_and(is_wanted) {
        session.edit_stop(|stop| {
            stop.reopen(cx.now);
            // Work that has been transferred comes back only if the user releases it.
            if !stop.is_transferred() {
                stop.release_hand_off();
            }
        });
        stops::schedule_continuation(session, None, cx);
        free_prompts_behind_old_continuations(session, cx);
    }
    Ok(Reply::Armed {
        key: session.key().clone(),
        warn_of_approval: queueing::should_warn_of_approval(session),
    })
}

/// The prompts that a failed or dropped continuation held can follow the new one.
fn free_prompts_behind_old_continuations(session: &mut Session, cx: &Context) {
    let queue = session.queue();
    let is_freed = |hold: &Hold| match hold {
        Hold::AfterFailure(id) => queue.job(id).is_some_and(Job::is_continuation),
        _ => false,
    };
    let freed = queue
        .jobs()
        .iter()
        .filter(|job| queue.continuation().is_some() && job.hold().is_some_and(is_freed));
    for id in freed.map(|job| job.id().clone()).collect::<Vec<_>>() {
        session.edit_job(&id, |job| job.enter(JobState::Scheduled, cx.now));
    }
}

pub fn turn_off(session: &mut Session, cx: &Context) -> Reply {
    let cancelled = session.queue().continuation().is_some() || session.harness_will_continue();
    stops::disarm(session, Cancel::Off, cx);
    if let Some(job) = session.queue_mut().in_flight_mut() {
        job.set_after_limit(AfterLimit::Stop);
    }
    Reply::Disarmed { key: session.key().clone(), cancelled }
}
