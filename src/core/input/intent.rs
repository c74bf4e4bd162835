//! What a command that is typed in a session asks of the core.

use crate::core::parse::{self, Typed};
use crate::core::{
    Arm, Caller, Command, Context, Fallback, Harness, Host, Input, NewSession, RunSettings,
    Session, Target, TurnId,
};

pub enum Intent {
    Input(Input),
    /// A transfer, which becomes an input only once its brief is written. `mode` is `None` if neither
    /// the command nor a fallback to that harness names one.
    Transfer {
        harness: Harness,
        mode: Option<String>,
        model: Option<String>,
    },
}

impl Intent {
    /// Reads what follows our command's name. `turn` is the event that carried it.
    pub fn read(
        arguments: &str,
        session: &Session,
        turn: &TurnId,
        cx: &Context,
    ) -> Result<Self, String> {
        let (key, caller) = (session.key(), Caller::person_in(session.key().harness));
        let command = match parse::command(arguments, cx.now, &cx.zone())? {
            Typed::On { detached } => Command::On(Arm { detached, ..Arm::default() }),
            Typed::Off => Command::Off,
            Typed::Status => Command::Status,
            Typed::Help => Command::Help,
            Typed::Act(action, word) => {
                Command::Act(action, word.as_deref().map_or(Target::Here, Target::named))
            }
            Typed::Queue(request) if request.new_session => {
                let own = session.settings().clone();
                let settings =
                    RunSettings { transcript: None, process: None, host: Host::Script, ..own };
                let new = NewSession { harness: key.harness, settings, request };
                return Ok(Self::Input(Input::NewSession(Box::new(new), caller)));
            }
            Typed::Queue(request) => Command::Queue(request),
            Typed::Transfer { harness, mode, model } => {
                let mode = mode.or_else(|| fallback_mode(key.harness, harness, cx));
                return Ok(Self::Transfer { harness, mode, model });
            }
        };
        Ok(Self::Input(Input::Command { key: key.clone(), command, turn: turn.clone(), caller }))
    }
}

/// The mode that the user has chosen for falling back from one harness to the other.
fn fallback_mode(from: Harness, to: Harness, cx: &Context) -> Option<String> {
    cx.settings.fallbacks(from).iter().find_map(|entry| match entry {
        Fallback::Harness { harness, mode, .. } if *harness == to => Some(mode.clone()),
        _ => None,
    })
}
