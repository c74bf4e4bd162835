//! GitHub Copilot CLI.
//!
//! Each session runs our extension as a process of its own, which passes the session's events on and
//! starts a bridge. That process is the one that we record as holding the session.

mod events;
mod failure;
mod flag;
mod headless;
mod install;
mod rights;
mod sessions;
mod transcript;
mod wire;

use anyhow::Result;
use camino::Utf8PathBuf;
use jiff::Timestamp;

use super::adapter::{Adapter, Source};
use super::history::Entry;
use super::hook_input::{Answer, HookInput, HookOutcome};
use super::output::Judgement;
use super::program::Program;
use super::send::{Headless, Send, Undelivered, arguments, known_mode};
use super::{launch, mail};
use crate::core::{Ending, Profile, Reach, RunSettings, Session, TranscriptTail, seconds};
use crate::store::{Inbox, Store};
use install::Copilot;

pub const ADAPTER: &dyn Adapter = &Copilot;

impl Adapter for Copilot {
    fn program(&self) -> &'static Program {
        &rights::PROGRAM
    }

    fn parse(&self, input: &[u8]) -> Result<Option<HookInput>> {
        events::parse(input)
    }

    fn answer(&self, _: &HookInput, outcome: HookOutcome) -> Answer {
        outcome.for_our_plugin()
    }

    fn transcript(&self, session: &Session) -> Option<Utf8PathBuf> {
        let settings = session.settings();
        settings.transcript.clone().or_else(|| sessions::transcript(settings, session.key().id()))
    }

    /// A running extension tells more than the transcript does, so then this is only for a failure
    /// that it has had ample time to report.
    fn tail(&self, session: &Session) -> Option<TranscriptTail> {
        let tail = transcript::tail(&self.transcript(session)?, session)?;
        let is_overdue = matches!(tail.ending, Some(Ending::Failed { .. }))
            && tail.active_at + seconds(30) < Timestamp::now();
        (is_overdue || launch::holder_lives(session.settings()) != Some(true)).then_some(tail)
    }

    fn has_transcript(&self) -> bool {
        false
    }

    fn history(&self, session: &Session) -> Vec<Entry> {
        self.transcript(session).map(|path| transcript::history(&path)).unwrap_or_default()
    }

    fn discover(&self, id: &str, settings: &mut RunSettings) {
        if let Some(path) = sessions::transcript(settings, id) {
            transcript::discover(path, settings);
        }
    }

    fn note_rights(&self, settings: &mut RunSettings, source: Source) {
        rights::note(settings, source);
    }

    fn sign_in(&self, settings: &RunSettings) -> Option<String> {
        rights::sign_in(&settings.launch)
    }

    fn reach(&self, store: &Store, session: &Session) -> Reach {
        sessions::reach(store, session)
    }

    fn bridge(&self, store: &Store, session: &Session) -> Option<Inbox> {
        sessions::bridge(store, session)
    }

    fn deliver(&self, store: &Store, send: &Send) -> Result<(), Undelivered> {
        mail::job(sessions::bridge(store, send.session), send)
    }

    fn headless(&self, send: &Send) -> Result<Headless, Undelivered> {
        headless::command(send)
    }

    fn judge(&self, succeeded: bool, output: &str) -> Judgement {
        headless::judge(succeeded, output)
    }

    fn modes(&self) -> &'static [&'static str] {
        rights::MODES
    }

    fn profile_for(&self, mode: Option<&str>, model: Option<&str>) -> Result<Profile, String> {
        let permission_mode = known_mode(mode, self.modes())?;
        Ok(Profile { model: model.map(str::to_owned), permission_mode, ..Profile::default() })
    }

    fn open_on(&self, prompt: &str, model: Option<&str>) -> Vec<String> {
        arguments(&["--interactive", prompt], &[("--model", model)])
    }

    fn reopen(&self) -> &'static str {
        "--resume"
    }
}
