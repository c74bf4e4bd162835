//! The rules, one file a topic. This file routes harness events to them.

mod endings;
mod hand_off;
mod holds;
mod jobs;
mod orders;
mod own_continuation;
mod presence;
mod prompts;
mod schedule;
mod sending;
mod sight;
mod steps;
mod stops;
mod warmup;

pub use holds::KEPT_FOR;
pub use jobs::{JobAction, Target};
pub use orders::{Arm, Caller, Command, MAX_PROMPT_BYTES, Reply};
pub use schedule::{Wait, Waiting};
pub use sending::{Delivery, Order};
pub use sight::{Reach, RunSight, Sight};
pub use steps::Step;

use super::{ArmMode, Armed, Arming, Context, Event, Session, SessionKey, World};

/// What to answer the harness.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Response {
    /// The prompt must not reach the model, for this reason.
    pub block: Option<String>,
    /// Something that the user should see while they are here.
    pub notice: Option<String>,
}

impl World {
    /// Applies something that happened in the session's harness.
    pub fn observe(&mut self, key: &SessionKey, event: Event, cx: &Context) -> Response {
        let Some((session, within)) = self.enter(key, cx) else { return Response::default() };
        let mut response = Response::default();
        match event {
            Event::Opened { by_user } => presence::open(session, by_user, &within),
            Event::Closed(leaving) => self.close(key, leaving, &within),
            Event::Rewound => stops::move_on(session, super::Cancel::Left, &within),
            Event::Prompt(prompt) => response = self.admit(key, prompt, &within),
            Event::OwnContinuation => response.block = self.screen_own_continuation(key, &within),
            Event::Progress => endings::progress(session, &within),
            Event::Approval { pending } => endings::approval(session, pending, &within),
            Event::Failing { turn, failure, ends_turn } => {
                endings::failing(session, turn, failure, ends_turn, &within);
            }
            Event::Retrying(failure) => endings::retrying(session, &failure, &within),
            Event::Ended { turn, ending } => self.end_turn(key, turn, ending, &within),
            Event::WaitCancelled => stops::cancel_own_wait(session, &within),
            Event::Usage(windows) => {
                let account = session.account();
                self.accounts.entry(account).or_default().learn(&windows, cx.now);
            }
        }
        self.settle(cx);
        response
    }

    /// Arms a session that the user has neither armed nor disarmed, if `AC_ARM` or the settings ask.
    pub fn arm_by_default(&mut self, key: &SessionKey, asked: Option<Armed>, cx: &Context) {
        let Some(session) = self.sessions.get_mut(key) else { return };
        let all = cx.settings.arm == ArmMode::All && session.setup.attended;
        if let (Arming::Unset, Some(armed)) = (&session.arming, asked.or(all.then(Armed::default)))
        {
            session.arming = Arming::On(armed);
        }
    }

    /// A session, with the context that its own variables make.
    fn enter(&mut self, key: &SessionKey, cx: &Context) -> Option<(&mut Session, Context)> {
        let session = self.sessions.get_mut(key)?;
        let within = cx.within(session);
        Some((session, within))
    }
}
