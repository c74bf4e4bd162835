//! What must be true once nothing more happens by itself.

use auto_continue::core::*;
use jiff::Timestamp;

use super::night::Night;
use super::witness::Interest;

impl Night {
    pub fn check_the_morning(&self) {
        let world = self.store.whole_world();
        for (session, job) in world.jobs() {
            let reason = messages::reason(&world, session, job, &self.cx);
            assert!(
                job.is_finished() || job.hold().is_some() && reason.is_some(),
                "a job neither ended nor was held: {job:?}"
            );
            let is_green = job.is_prompt() && *job.state() == JobState::Done;
            assert!(
                !is_green || self.prompts.completed.contains(job.file_id()),
                "a prompt is done that never finished: {job:?}"
            );
        }
        for chat in &self.chats {
            let session = world.session(&chat.key).unwrap();
            let Some(halt) = &chat.witness.halt else { continue };
            let is_handed_off =
                session.stop().is_some_and(|it| it.is_handed_off() && !it.is_transferred());
            assert!(
                !is_handed_off || halt.interest == Interest::Work,
                "{} is held for a session that only talked",
                chat.key
            );
            if chat.witness.is_owed_a_continuation() {
                let has_expired = session
                    .queue()
                    .jobs()
                    .iter()
                    .any(|it| *it.state() == JobState::Cancelled(Cancel::Expired));
                assert!(
                    has_expired || !troubles(session, Timestamp::UNIX_EPOCH).is_empty(),
                    "the stop of {} was dropped in silence",
                    chat.key
                );
                assert_ne!(
                    verdict(session, None, halt.at).done,
                    Some(true),
                    "unfinished work is green"
                );
            }
        }
    }
}
