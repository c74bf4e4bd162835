//! Answers to commands.

use super::lines::{capped, job_line, join, resuming};
use super::names::{self, SHELL};
use crate::core::rules::effect::Reply;
use crate::core::text::time;
use crate::core::{
    CAP, Caller, Context, Harness, Job, JobAction, JobId, JobKind, Session, SessionKey, State,
};

pub fn reply(state: &State, reply: &Reply, caller: Caller, cx: &Context) -> String {
    let prefix = caller.command_prefix;
    let line = |id: &JobId| {
        let (session, job) = state.find_job(id.as_str()).ok()?;
        Some(job_line(state, session, job, prefix, &cx.within(session.settings())))
    };
    let about = |key: &SessionKey, say: &dyn Fn(&Session, &Context) -> String| {
        state.session(key).map(|it| say(it, &cx.within(it.settings()))).unwrap_or_default()
    };
    match reply {
        Reply::Armed { key, warn_of_approval } => about(key, &|it, cx| {
            join([Some(armed(state, it, prefix, cx)), caveats(it, *warn_of_approval, prefix)])
        }),
        Reply::Disarmed { key, cancelled } => about(key, &|it, cx| {
            join([Some(disarmed(it, *cancelled, prefix)), retry_caveat(state, it, cx)])
        }),
        Reply::Queued { key, job, warn_of_approval } => about(key, &|it, _| {
            let after = it.queue().continuation().map(|first| {
                format!(
                    "The interrupted work goes first. To drop that: {prefix} cancel {}",
                    first.id()
                )
            });
            // A bare `cancel` is for the session in which it is typed.
            let elsewhere = (it.conversation().is_none() && prefix != SHELL)
                .then(|| format!("It goes to a new session. To drop it: {prefix} cancel {job}"));
            join([
                line(job).map(|line| format!("Queued: {line}")),
                after.or(elsewhere),
                caveats(it, *warn_of_approval, prefix),
            ])
        }),
        Reply::Acted { action, jobs, native_blocked } => {
            let native = native_blocked
                .as_ref()
                .map(|key| format!("{}'s own continuation will be blocked.", key.harness.label()));
            let verb =
                if *action == JobAction::Now { "send".to_owned() } else { action.to_string() };
            Some(join(jobs.iter().map(line).chain([native])))
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| format!("There is nothing to {verb}."))
        }
        Reply::Job(id) => line(id).unwrap_or_default(),
        Reply::Transferred { from, job } => about(from, &|it, _| {
            let held = it.queue().waiting().first().map(|first| {
                format!("What was waiting in the old session is held. To go on there instead: {prefix} release {}", first.id())
            });
            join([job.as_ref().and_then(line).map(|line| format!("Queued: {line}")), held])
        }),
        Reply::Status(key) => about(key, &|it, cx| status(state, it, prefix, cx)),
        Reply::Help => help(prefix),
    }
}

/// The refusal of a `transfer` that was typed in session `from` with no mode.
pub fn mode_needed(from: &SessionKey, to: Harness, modes: Option<String>) -> String {
    format!(
        "Say what {} may do: {} transfer {to} --mode MODE.{} To open it in a terminal instead, run there: {SHELL} transfer {to} --session {}.",
        to.label(),
        from.harness.command(),
        modes.map(|names| format!(" Its modes: {names}")).unwrap_or_default(),
        from.short()
    )
}

/// What may keep the work from running unattended.
fn caveats(session: &Session, warn_of_approval: bool, prefix: &str) -> Option<String> {
    let is_new = session.conversation().is_none();
    let closed = (!session.is_open() && !is_new)
        .then_some("The session is closed, so it will run headless.");
    let approval = warn_of_approval.then_some(match session.is_open() {
        true => "This session asks before it acts, so the work may wait for your approval.",
        false if is_new && prefix != SHELL => "It gets this session's permission mode, and tools that need approval will be denied. To choose another, queue it from a shell: auto-continue add --new --mode MODE",
        false if is_new => "Nobody can approve a tool in a headless run, so tools that need approval will be denied. --mode sets what is allowed.",
        false => "This session asks for approval before it acts, and a headless run is denied it.",
    });
    let obstacle = session
        .settings()
        .launch
        .obstacle
        .as_ref()
        .filter(|_| !session.is_open() || session.may_go_headless());
    let obstacle = obstacle.map(|why| format!("A headless run will be held: {why}."));
    Some(join([closed.map(str::to_owned), obstacle, approval.map(str::to_owned)]))
        .filter(|it| !it.is_empty())
}

fn armed(state: &State, session: &Session, prefix: &str, cx: &Context) -> String {
    let outlook = match (session.queue().continuation(), session.stop()) {
        (Some(job), _) => resuming(state, session, job, prefix, cx),
        (None, Some(stop)) if stop.is_capped() => capped(),
        (None, Some(stop)) if stop.can_reopen() && session.queue().in_flight().is_none() => format!(
            "Auto-continue armed. Its stop at {} is left as it is. To resume that too: {SHELL} on --session {}",
            time(stop.at(), cx),
            session.key().short()
        ),
        _ => "Auto-continue armed. If this session stops on a usage limit, it resumes after the reset.".to_owned(),
    };
    let detached = session.is_open() && session.may_go_headless();
    join([
        Some(outlook),
        detached.then(|| "If it is closed by then, it continues headless.".to_owned()),
    ])
}

fn disarmed(session: &Session, cancelled: bool, prefix: &str) -> String {
    let off = match cancelled {
        true => {
            "Auto-continue off. The pending continuation is cancelled, so nothing resumes after the reset."
        }
        false => "Auto-continue off.",
    };
    let prompts: Vec<_> = session.queue().waiting().iter().map(|job| job.id().as_str()).collect();
    let queued = (!prompts.is_empty()).then(|| {
        format!(
            "Queued prompts will still be sent: {}. To drop one: {prefix} cancel ID",
            prompts.join(", ")
        )
    });
    join([Some(off.to_owned()), queued])
}

/// Claude Code can wait out a limit inside a turn, of which no hook tells us.
fn retry_caveat(state: &State, session: &Session, cx: &Context) -> Option<String> {
    let harness = session.key().harness;
    let is_full = state.account_of(session)?.full_until(cx.now).is_some();
    let is_mid_turn =
        session.is_open() && session.live_turn().is_some() && !session.turn_is_stopped();
    (harness.traits().prompts_itself && is_full && is_mid_turn).then(|| {
        format!(
            "The usage window is full. If {} is retrying inside this turn, that goes on until you press Esc.",
            harness.label()
        )
    })
}

fn status(state: &State, session: &Session, prefix: &str, cx: &Context) -> String {
    let ours = session.queue().continuation().filter(|job| *job.kind() == JobKind::Continuation);
    let head = match (ours, session.armed()) {
        (Some(job), _) => resuming(state, session, job, prefix, cx),
        (None, Some(armed)) if armed.detached => {
            "Auto-continue is on for this session, detached.".to_owned()
        }
        (None, Some(_)) => "Auto-continue is on for this session.".to_owned(),
        (None, None) => format!("Auto-continue is off for this session. To arm it: {prefix} on"),
    };
    let stop =
        session.stop().filter(|_| session.queue().continuation().is_none()).and_then(|stop| {
            if stop.is_capped() {
                return Some(format!(
                    "It met the cap of {CAP} continuations. To resume it: {prefix} on"
                ));
            }
            let reset = stop.timing().reset().filter(|reset| reset.at > cx.now)?;
            Some(format!("The limit resets at {}.", time(reset.at, cx)))
        });
    let broken = cx
        .broken
        .as_ref()
        .filter(|_| state.pending_jobs() == 0)
        .map(|why| format!("The settings are broken: {why}"));
    let shown = |(_, job): &(&Session, &Job)| {
        (!job.is_finished() || job.is_news(cx.now)) && ours.is_none_or(|ours| ours.id() != job.id())
    };
    let (mut jobs, elsewhere): (Vec<_>, Vec<_>) =
        state.jobs().filter(shown).partition(|(it, _)| it.key() == session.key());
    jobs.extend(elsewhere);
    let more = jobs
        .len()
        .checked_sub(10)
        .filter(|more| *more > 0)
        .map(|more| format!("And {more} more: {SHELL} list"));
    let jobs = jobs.iter().take(10).map(|(other, job)| {
        let line = job_line(state, other, job, prefix, cx);
        Some(if other.key() == session.key() {
            line
        } else {
            format!("{}: {line}", names::session(other))
        })
    });
    join([Some(head), stop, broken].into_iter().chain(jobs).chain([more]))
}

fn help(prefix: &str) -> String {
    let rows = [
        ("[on [detached]]", "resume this session after a usage limit"),
        ("off", "disarm it, and cancel the continuation"),
        ("[--new] [--daily] [at TIME] PROMPT", "queue a prompt, here or for a new session"),
        ("-- PROMPT", "queue a prompt exactly as it is typed"),
        ("status", "show this session and the jobs"),
        ("cancel|hold|release|now [ID|all]", "drop, pause, unpause or force a job"),
        ("transfer HARNESS --mode MODE", "carry the work on in another harness"),
    ];
    join(rows.map(|(arguments, meaning)| Some(format!("{prefix} {arguments}: {meaning}"))))
}
