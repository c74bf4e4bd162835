//! What a hook tells the user unasked: why a prompt was blocked, and what theirs has done.

use super::lines::{around, join};
use super::names;
use super::reasons::{expected, remedy};
use crate::core::rules::effect::{Block, NativeBlock, Notice};
use crate::core::{CAP, Context, Session, State};

pub fn block(state: &State, block: &Block, cx: &Context) -> String {
    match block {
        Block::Native(key, why) => {
            let truth = state
                .session(key)
                .map(|it| native_block(state, it, why, &cx.within(it.settings())));
            format!(
                "{}'s own continuation was skipped: {}",
                key.harness.label(),
                truth.unwrap_or_default()
            )
        }
        Block::Withheld(key, id) => {
            let job = state.session(key).and_then(|session| session.queue().job(id));
            let stage = job.map_or("gone", |job| job.state().into());
            format!("auto-continue withheld an earlier copy of job {id}, which is now {stage}.")
        }
    }
}

/// The harness adds that the task did not resume, so this must say what happens instead.
fn native_block(state: &State, session: &Session, why: &NativeBlock, cx: &Context) -> String {
    let prefix = session.key().harness.command();
    match why {
        NativeBlock::AlreadyContinued => "auto-continue has already resumed this task".to_owned(),
        NativeBlock::Declined if session.queue().head().is_some() => {
            "your queued prompt goes instead".to_owned()
        }
        NativeBlock::Declined => format!("you cancelled it. To resume: {prefix} on"),
        NativeBlock::Capped => {
            format!("the cap of {CAP} continuations is met. Any message re-enables it")
        }
        NativeBlock::MovedOn => "the work has moved on since the limit".to_owned(),
        NativeBlock::Deferred(id) => match session.queue().job(id) {
            Some(job) if let Some(command) = remedy(job, prefix) => {
                format!("this session is held. To resume: {command}")
            }
            job => {
                let at = job.map_or(cx.now, |job| expected(state, session, job, cx));
                format!("auto-continue resumes this task {}", around(at, cx))
            }
        },
    }
}

pub fn notice(state: &State, notice: &Notice, cx: &Context) -> Option<String> {
    let prefix = notice.here.harness.command();
    let held = notice.held.iter().map(|key| {
        let old = state.session(key)?;
        let target = old.queue().waiting().into_iter().find(|job| old.stop_before(job).is_some())?;
        Some(format!(
            "Held the stopped session ({}), since you are taking up its work here. To let it resume anyway: {prefix} release {}",
            names::session(old),
            target.id()
        ))
    });
    let waiting = notice.waiting.iter().map(|key| {
        let old = state.session(key)?;
        let job = old.queue().head();
        let at = job.map(|job| expected(state, old, job, cx)).or(old.stop().map(|it| it.timing().ready_at))?;
        let cancel = match job {
            Some(job) => format!("{prefix} cancel {}", job.id()),
            None => format!("{} off --session {}", names::SHELL, key.short()),
        };
        Some(format!(
            "A stopped session in this worktree ({}) is waiting to resume {}. To cancel that: {cancel}",
            names::session(old),
            around(at, cx)
        ))
    });
    let moved = notice.moved_to.as_ref().and_then(|key| state.session(key)).and_then(|new| {
        let job = new.queue().pending().next()?;
        let stage: &str = job.state().into();
        Some(format!(
            "This work was moved to {}, where job {} is {stage}. To end that: {prefix} cancel {1}",
            new.key().harness.label(),
            job.id()
        ))
    });
    Some(join(held.chain(waiting).chain([moved]))).filter(|text| !text.is_empty())
}

/// What to add to a reply if typing the command made the harness drop its own wait.
pub fn native_wait_lost(session: &Session) -> String {
    let harness = session.key().harness;
    let hint = (!session.queue().has_pending())
        .then(|| format!(" Nothing will resume it unless you type {} on", harness.command()));
    format!(
        "This command cancelled {}'s own wait for the reset.{}",
        harness.label(),
        hint.unwrap_or_default()
    )
}
