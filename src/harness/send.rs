//! A job on its way to a harness.

use super::output::Judgement;
use crate::core::{Delivery, Job, JobId, Profile, Session, parse};

pub struct Send<'a> {
    pub session: &'a Session,
    pub job: &'a Job,
    pub text: &'a str,
    /// The user's own arguments for a headless run.
    pub extra: &'a [String],
}

pub enum Headless {
    /// Run the harness with these arguments, and the job's text on standard input.
    Run {
        arguments: Vec<String>,
        /// What to put on standard input in place of the text.
        input: Option<String>,
        /// The id that the arguments give a new session.
        new_session: Option<String>,
    },
    /// The adapter has its own way to do this job.
    Call(fn(&Session) -> anyhow::Result<Judgement>),
}

pub enum Undelivered {
    /// Nothing left, for a reason that the user can mend.
    NotSent(String),
    /// The harness will never take it.
    Rejected(String),
}

impl Undelivered {
    pub fn into_delivery(self, job: JobId) -> Delivery {
        match self {
            Self::NotSent(why) => Delivery::NotSent(job, why),
            Self::Rejected(why) => Delivery::Rejected(job, why),
        }
    }
}

impl From<anyhow::Error> for Undelivered {
    fn from(error: anyhow::Error) -> Self {
        Self::NotSent(format!("{error:#}"))
    }
}

impl Send<'_> {
    pub fn starts_session(&self) -> bool {
        self.session.conversation().is_none()
    }

    /// The name and the arguments of the slash command that the text is, if it is one.
    pub fn slash_command(&self) -> Option<(&str, &str)> {
        parse::slash_command(self.text)
    }

    /// The session's choices, with the fallback model if one is in use. That may name a provider.
    pub fn profile(&self) -> Profile {
        let mut profile = self.session.settings().profile.clone();
        if let Some(borrowed) = self.session.borrowed_model() {
            let named = borrowed.split_once('/').filter(|_| profile.provider.is_some());
            let (provider, model) = named
                .map_or((None, borrowed), |(provider, model)| (Some(provider.to_owned()), model));
            profile.update(Profile {
                provider,
                model: Some(model.to_owned()),
                ..Profile::default()
            });
        }
        profile
    }

    /// Command-line arguments: the `fixed` ones, each option whose value is known, the flags that the
    /// session was started with, and the user's own.
    pub fn arguments(&self, fixed: &[&str], options: &[(&str, Option<&str>)]) -> Vec<String> {
        let kept = self.session.settings().launch.flags.iter().chain(self.extra);
        arguments(fixed, options).into_iter().chain(kept.cloned()).collect()
    }
}

pub fn arguments(fixed: &[&str], options: &[(&str, Option<&str>)]) -> Vec<String> {
    let known = options
        .iter()
        .filter_map(|(name, value)| Some([*name, value.filter(|it| !it.starts_with('-'))?]));
    fixed.iter().copied().chain(known.flatten()).map(str::to_owned).collect()
}

impl Headless {
    pub fn run(arguments: Vec<String>) -> Self {
        Self::Run { arguments, input: None, new_session: None }
    }
}

/// An id for a new session, in the form that harnesses which let us choose one ask for.
pub fn new_session_id() -> String {
    uuid::Builder::from_random_bytes(fastrand::u128(..).to_le_bytes()).into_uuid().to_string()
}

/// Checks a mode that the user has named against the harness's own names.
pub fn known_mode(mode: Option<&str>, modes: &[&str]) -> Result<Option<String>, String> {
    let find = |mode: &str| {
        let known = modes.iter().find(|it| it.eq_ignore_ascii_case(mode.trim()));
        known.map(|it| (*it).to_owned()).ok_or_else(|| {
            format!("\"{mode}\" is not one of this harness's modes: {}.", modes.join(", "))
        })
    };
    mode.map(find).transpose()
}
