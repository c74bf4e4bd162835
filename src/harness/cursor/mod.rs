//! Cursor's CLI, from its documentation, its SDK and others' reports. The CLI has not been run.
//!
//! A stop is heard from `stop` and read from the transcript's last line. No way into an open
//! session is known, so jobs go once it has closed.

mod chats;
mod hooks;
mod hooks_file;
mod install;
mod loader;
mod rights;
mod transcript;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::adapter::{Adapter, Source};
use super::history::Entry;
use super::hook_input::{Answer, HookInput, HookOutcome};
use super::program::Program;
use super::send::{Headless, Send, Undelivered, known_mode};
use crate::core::{Profile, Reach, RunSettings, Session, TranscriptTail};
use crate::store::Store;
use install::Cursor;

pub const ADAPTER: &dyn Adapter = &Cursor;

impl Adapter for Cursor {
    fn program(&self) -> &'static Program {
        &rights::PROGRAM
    }

    fn parse(&self, input: &[u8]) -> Result<Option<HookInput>> {
        hooks::parse(input)
    }

    fn answer(&self, input: &HookInput, outcome: HookOutcome) -> Answer {
        hooks::answer(input, outcome)
    }

    fn transcript(&self, session: &Session) -> Option<Utf8PathBuf> {
        Some(transcript::path(session)).filter(|path| path.is_file())
    }

    fn tail(&self, session: &Session) -> Option<TranscriptTail> {
        transcript::tail(&transcript::path(session), session.settings().launch.tz())
    }

    fn history(&self, session: &Session) -> Vec<Entry> {
        transcript::history(&transcript::path(session))
    }

    fn note_rights(&self, settings: &mut RunSettings, source: Source) {
        rights::note(settings, source);
    }

    fn reach(&self, _: &Store, session: &Session) -> Reach {
        chats::reach(session)
    }

    fn deliver(&self, _: &Store, _: &Send) -> Result<(), Undelivered> {
        Err(Undelivered::NotSent("Cursor offers no way into an open session".to_owned()))
    }

    fn headless(&self, send: &Send) -> Result<Headless, Undelivered> {
        chats::resume(send)
    }

    fn modes(&self) -> &'static [&'static str] {
        &["agent", "ask", "plan"]
    }

    fn profile_for(&self, mode: Option<&str>, model: Option<&str>) -> Result<Profile, String> {
        let permission_mode = known_mode(mode, self.modes())?;
        Ok(Profile { permission_mode, model: model.map(str::to_owned), ..Profile::default() })
    }

    fn reopen(&self) -> &'static str {
        "--resume"
    }
}
