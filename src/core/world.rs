//! The one way in.

use std::ops::Deref;

use crate::core::rules::{dispatch, settle};
use crate::core::{Accounts, Context, Input, JobId, Session, State, Step, messages};

/// The loaded state. Anyone may read it, and only [`World::apply`] changes it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct World(State);

/// What an input calls for, beyond the change of state.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Response {
    /// The answer to a command.
    pub reply: Option<String>,
    /// The prompt must not reach the model, for this reason.
    pub block: Option<String>,
    /// Something that the user should see while they are here.
    pub notice: Option<String>,
    /// A job's text, which must be on disk before the state is.
    pub text: Option<(JobId, String)>,
    /// What the resumer that asked is to do.
    pub step: Option<Step>,
}

impl World {
    pub fn new(accounts: Accounts) -> Self {
        Self(State::new(accounts))
    }

    /// Adds a session as it was saved.
    pub fn load(&mut self, session: Session) {
        self.0.insert(session);
    }

    /// Says how many jobs are pending in the sessions that have not been loaded.
    pub fn load_job_count(&mut self, pending_elsewhere: usize) {
        self.0.set_pending_elsewhere(pending_elsewhere);
    }

    /// Applies the rules to one input, and brings all that follows from it up to date. An error is
    /// a command's refusal, in words for the user.
    pub fn apply(&mut self, input: Input, cx: &Context) -> Result<Response, String> {
        let effect = dispatch::dispatch(&mut self.0, input, cx);
        settle::settle(&mut self.0, cx);
        let effect = effect?;
        Ok(Response {
            reply: effect.reply.map(|(reply, caller)| messages::reply(self, &reply, caller, cx)),
            block: effect.block.map(|block| messages::block(self, &block, cx)),
            notice: effect.notice.and_then(|notice| messages::notice(self, &notice, cx)),
            text: effect.text,
            step: effect.step,
        })
    }
}

impl Deref for World {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}
