//! What one session learns about a limit holds for the others that wait on it.
//!
//! The account keeps the latest word on each limit. A session updates that, and is updated from it,
//! when it is next loaded, so no input has to load them all.

use jiff::{SignedDuration, Timestamp};

use crate::core::{
    Account, Cause, Context, Limit, Moment, Scope, Session, SessionKey, Sign, Standing, State,
    UsageReport, hours, minutes,
};

/// How often a resumer asks for the account's usage during a long wait. It is also how long a limit
/// that misled us is left alone.
const ASKING_INTERVAL: SignedDuration = minutes(30);

pub fn share(state: &mut State, cx: &Context) {
    let (sessions, accounts) = state.split_mut();
    let waiting: Vec<_> =
        sessions.filter(|it| it.stop().is_some_and(|stop| stop.is_limit())).collect();
    for session in &waiting {
        let Some(stop) = session.stop() else { continue };
        if stop.standing() == Standing::Confirmed && stop.timing().ready_at > cx.now {
            let (quota, scope) = (session.settings().launch.quota(), stop.refusal().scope.clone());
            accounts.entry(session.account()).or_default().note_refusal(
                quota,
                scope,
                stop.at(),
                stop.timing(),
            );
        }
    }
    for session in waiting {
        let quota = session.settings().launch.quota();
        let account = accounts.get(&session.account());
        let Some(stop) = session.stop_mut().filter(|it| it.standing() != Standing::Provisional)
        else {
            continue;
        };
        let Some(limit) = account.and_then(|it| it.limit(&quota, &stop.refusal().scope)) else {
            continue;
        };
        // Another session was refused after this one's wait should have been over.
        let outlasts = limit.refused_at >= stop.timing().lifts_at
            || limit.refused_at > stop.at()
                && stop.standing() == Standing::Confirmed
                && limit.timing.cause == Cause::Limit { reset: None }
                && stop.timing().reset().is_none();
        match limit.sign {
            Sign::Lifted(at) if at > stop.at() => stop.lift_early(at.min(cx.now)),
            Sign::None | Sign::Misleading
                if outlasts && limit.timing.ready_at > stop.timing().ready_at =>
            {
                stop.retime(limit.timing);
            }
            _ => {}
        }
    }
}

/// The session's latest turn, which we saw begin, has ended healthy. A limit that refused a request
/// before that turn began, and that covers its model, has gone.
pub fn take_healthy_turn(state: &mut State, key: &SessionKey, cx: &Context) {
    let Some((session, turn)) = state.session(key).and_then(|it| Some((it, it.turn()?))) else {
        return;
    };
    if state.account_of(session).is_none_or(|account| account.limits().is_empty()) {
        return;
    }
    let (quota, model) = (session.settings().launch.quota(), session.model().map(str::to_owned));
    let (account, began) = (session.account(), turn.since());
    state.account_mut(account).lift_limits(&quota, cx.now, |limit| {
        let is_trusted =
            limit.sign != Sign::Misleading || cx.elapsed(limit.refused_at, ASKING_INTERVAL);
        is_trusted && limit.refused_at < began && limit.scope.covers(model.as_deref())
    });
}

/// Takes in a harness's report of usage. That can be stale, so it may lift each limit only once.
pub fn take_report(account: &mut Account, quota: &str, report: &UsageReport, cx: &Context) {
    if !report.windows.is_empty() {
        account.learn(&report.windows, cx.now);
    }
    account.lift_limits(quota, cx.now, |limit| {
        let allowed = match &limit.scope {
            Scope::Account => true,
            Scope::Model(_) => report
                .models_allowed
                .iter()
                .any(|(model, ok)| *ok && limit.scope.covers(Some(model))),
            Scope::Unstated(_) => false,
        };
        limit.sign == Sign::None && report.allowed == Some(true) && allowed
    });
}

/// When the session's resumer should next ask for the account's usage, if its wait is long.
pub fn next_question(state: &State, session: &Session, now: Timestamp) -> Option<Timestamp> {
    let stop = session.stop().filter(|it| it.is_limit() && session.queue().head().is_some())?;
    let asked = state.account_of(session).map(Account::asked_at).unwrap_or_default().min(now);
    let next = asked.max(stop.at()) + ASKING_INTERVAL;
    let is_long = stop.timing().lifts_at.duration_since(stop.at()) > hours(1);
    let can_tell = !matches!(stop.refusal().scope, Scope::Unstated(_));
    (is_long && can_tell && next.max(now) < stop.timing().lifts_at).then_some(next)
}

/// The limit that would refuse a session's first request at `at`.
pub fn limit_ahead<'a>(state: &'a State, session: &Session, at: Timestamp) -> Option<&'a Limit> {
    let quota = session.settings().launch.quota();
    let applies =
        |it: &&Limit| it.quota == quota && it.is_in_force(at) && it.scope.covers(session.model());
    state.account_of(session)?.limits().iter().filter(applies).max_by_key(|it| it.timing.ready_at)
}

/// The account's next reset: that of a limit in force, or else of its shortest usage window.
pub fn next_reset(state: &State, session: &Session, now: Timestamp) -> Option<Moment> {
    let ahead = |reset: &Moment| reset.at > now;
    let own = session.stop().and_then(|stop| stop.timing().reset()).filter(ahead);
    own.or_else(|| {
        let account = state.account_of(session)?;
        let known = account.limits().iter().filter(|it| it.is_in_force(now));
        let of_limit = limit_ahead(state, session, now)
            .into_iter()
            .chain(known)
            .find_map(|it| it.timing.reset());
        let of_window =
            || account.full_until(now).or(account.open_windows(now).map(|it| it.resets_at).min());
        of_limit.filter(ahead).or_else(|| of_window().map(Moment::exact))
    })
}
