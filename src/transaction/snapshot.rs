//! Looking at a session from outside: its transcript, its window, and our own processes.

use jiff::Timestamp;

use crate::core::{Hold, Reach, Session, SessionSnapshot, TranscriptTail};
use crate::harness::{self, launch};
use crate::store::{self, Holder, Store};

pub fn take(store: &Store, session: &Session) -> SessionSnapshot {
    let adapter = harness::adapter(session.key().harness);
    let has_conversation = session.conversation().is_some();
    let in_editor = session.queue().jobs().iter().filter(|job| {
        matches!(job.hold(), Some(Hold::Editing(_))) && store.editor(job.id()).is_held()
    });
    SessionSnapshot {
        // The run is looked at first. If it is gone, the transcript has all that it wrote.
        run_active_at: run_is_alive(store, session).then(Timestamp::now),
        tail: has_conversation.then(|| tail(session)).flatten(),
        reach: if has_conversation { adapter.reach(store, session) } else { Reach::Closed },
        in_editor: in_editor.map(|job| job.id().clone()).collect(),
    }
}

/// The end of the session's transcript, fit to be saved.
pub fn tail(session: &Session) -> Option<TranscriptTail> {
    let tail = harness::adapter(session.key().harness).tail(session)?;
    let last_message = tail.last_message.as_deref().and_then(|it| answer_to_job(session, it));
    Some(TranscriptTail { last_message, ..tail })
}

/// What the agent said, fit to be saved. It is kept only for a job that is under way.
pub fn answer_to_job(session: &Session, said: &str) -> Option<String> {
    session.queue().in_flight().map(|_| launch::redact(&session.settings().launch, said))
}

/// The harness holds a lock on its prompt, which shows a run that has outlived its runner.
fn run_is_alive(store: &Store, session: &Session) -> bool {
    session.queue().run().is_some_and(|run| {
        store.runner(&run.job).holder() != Holder::Nobody
            || store::is_locked(&store.prompt_path(&run.job))
    })
}
