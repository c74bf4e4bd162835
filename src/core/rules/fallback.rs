//! Carrying on with another model or harness, rather than wait for a distant reset.

use super::stops;
use crate::core::{
    Ancestry, Context, ContinuationStatus, Detour, DetourStage, Fallback, HandOff, Hold, Job,
    JobId, JobKind, RunSettings, Scope, Session, Site, Standing, Stop, Turn,
};

/// Gives the waiting continuation the first of the user's fallbacks that can help.
pub fn choose(session: &mut Session, cx: &Context) {
    let entries = cx.settings.fallbacks(session.key().harness);
    let Some((stop, job)) = session.stop().zip(session.queue().continuation()) else { return };

    let id = job.id().clone();
    if let Some(chosen) = job.fallback() {
        if stop.timing().ready_at <= cx.now || !entries.contains(chosen) {
            session.edit_job(&id, |job| job.set_fallback(None));
        }
        return;
    }
    if !is_worth_trying(session, cx) || !is_free_to_move(stop, job) {
        return;
    }
    for (index, entry) in entries.iter().enumerate().skip(stop.fallbacks().tried) {
        let objection = objection(session, entry).map(|why| format!("skipped {entry}: {why}"));
        let is_chosen = objection.is_none();
        session.edit_stop(|stop| stop.note_fallback(index + 1, objection));
        if is_chosen {
            return session.edit_job(&id, |job| job.set_fallback(Some(entry.clone())));
        }
    }
}

/// Whether an armed session's reset is far off, and there is a fallback left to try.
pub fn is_worth_trying(session: &Session, cx: &Context) -> bool {
    let entries = cx.settings.fallbacks(session.key().harness).len();
    session.armed().is_some()
        && session.stop().is_some_and(|stop| {
            stop.is_limit()
                && stop.fallbacks().tried < entries
                && stop.timing().lifts_at.duration_since(cx.now) > cx.settings.fallback_after
        })
}

fn is_free_to_move(stop: &Stop, job: &Job) -> bool {
    stop.standing() == Standing::Confirmed
        && stop.status() == ContinuationStatus::Open
        && stop.refusal().site != Site::Subagents
        && *job.kind() == JobKind::Continuation
        && *stop.hand_off() != HandOff::Released
        && !job.is_forced()
        && matches!(job.hold(), None | Some(Hold::FarReset))
}

fn objection(session: &Session, entry: &Fallback) -> Option<&'static str> {
    let settings = session.settings();
    match entry {
        Fallback::Model(model) => {
            let bare = model.rsplit('/').next();
            let scope = &session.stop()?.refusal().scope;
            let other_provider = model
                .split_once('/')
                .zip(settings.profile.provider.as_ref())
                .is_some_and(|((new, _), own)| new != own);
            (scope.covers(bare) && !other_provider).then_some("the limit covers it too")
        }
        Fallback::Harness { harness, .. } => {
            let has_been_there = matches!(session.conversation()?.ancestry(),
                Ancestry::Transferred(through) if through.contains(harness));
            if settings.profile.is_planning() {
                Some("this session may only read and plan")
            } else if settings.launch.restricted || settings.launch.obstacle.is_some() {
                Some("this session's tools are restricted")
            } else {
                has_been_there.then_some("the work came from there")
            }
        }
    }
}

/// The continuation is leaving on a fallback model.
pub fn switch_model(session: &mut Session, model: String) {
    let Some(stop) = session.stop() else { return };
    let (refusal, tried) = (stop.refusal().clone(), stop.fallbacks().tried);
    let own = session.settings().profile.clone();
    let detour = Detour { model, own, refusal, tried, stage: DetourStage::Active };
    session.edit_conversation(|it| it.set_detour(Some(detour)));
}

/// The continuation's fallback did no work. The stop stands as it was, and the next is tried.
pub fn undo(session: &mut Session, id: &JobId, why: &str, cx: &Context) {
    let Some(entry) = session.queue().job(id).and_then(Job::fallback).cloned() else { return };
    let (status, number) = (stops::open_status(session), session.turn().map_or(0, Turn::number));
    session.edit_job(id, |job| {
        if job.is_in_flight() {
            job.forgive_attempt();
        }
        job.requeue(None, cx.now);
    });
    session.edit_conversation(|it| it.end_detour());
    session.edit_stop(|stop| {
        stop.correct(number, stop.refusal().clone());
        stop.set_status(status);
        stop.note_fallback(0, Some(format!("{entry} did not help: {why}")));
    });
}

pub fn return_when_due(session: &mut Session, cx: &Context) {
    if session.detour().is_some_and(|detour| detour.refusal.timing.ready_at <= cx.now) {
        session.edit_conversation(|it| it.end_detour());
    }
}

/// Takes in how a session runs. The fallback model that our own turns show is no choice of the user's.
pub fn describe(session: &mut Session, mut settings: RunSettings) {
    if let Some(detour) = session.detour() {
        let borrowed =
            Scope::Model(detour.model.rsplit('/').next().unwrap_or_default().to_lowercase());
        if borrowed.covers(settings.profile.model.as_deref()) {
            let (profile, own) = (&mut settings.profile, detour.own.clone());
            (profile.provider, profile.model, profile.effort) =
                (own.provider, own.model, own.effort);
        }
    }
    session.set_settings(settings);
}

/// If the limit was on the model that the user has just left, there is nothing to wait for.
pub fn model_chosen(session: &mut Session, model: String, cx: &Context) {
    let escapes = |stop: &&mut Stop| {
        let refusal = stop.refusal();
        refusal.site != Site::Subagents
            && matches!(refusal.scope, Scope::Model(_))
            && !refusal.scope.covers(Some(&model))
    };
    if let Some(stop) = session.stop_mut().filter(escapes) {
        stop.leave_model(Scope::Model(model.to_lowercase()), cx.now);
    }
    let mut settings = session.settings().clone();
    settings.profile.model = Some(model);
    session.set_settings(settings);
    session.edit_conversation(|it| it.set_detour(None));
}
