//! pi.
//!
//! Our extension passes on its events, since the provider's headers are in no file. An open session
//! is reached through that extension and its bridge. pi never waits for a reset by itself.

mod events;
mod headless;
mod install;
mod rights;
mod session_file;
mod wire;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::adapter::{Adapter, Source};
use super::history::Entry;
use super::hook_input::{Answer, HookInput, HookOutcome};
use super::output::Judgement;
use super::program::Program;
use super::send::{Headless, Send, Undelivered};
use super::{launch, mail, provider};
use crate::core::{Launch, Profile, Reach, RunSettings, Session};
use crate::store::{Inbox, Store};
use install::Pi;

pub const ADAPTER: &dyn Adapter = &Pi;

impl Adapter for Pi {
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
        session_file::of(session)
    }

    fn has_transcript(&self) -> bool {
        false
    }

    fn history(&self, session: &Session) -> Vec<Entry> {
        session_file::of(session).map(|path| session_file::history(&path)).unwrap_or_default()
    }

    fn discover(&self, id: &str, settings: &mut RunSettings) {
        session_file::discover(id, settings);
    }

    fn note_rights(&self, settings: &mut RunSettings, _: Source) {
        settings.launch.restricted |= rights::limited_tools(&settings.profile).is_some();
    }

    fn note_arguments(&self, launch: &mut Launch, arguments: &[String]) {
        rights::FLAGS.note(launch, arguments);
    }

    fn sign_in(&self, settings: &RunSettings) -> Option<String> {
        provider::sign_in(&settings.launch.config_dir.join("auth.json"), settings)
    }

    fn needs_credential(&self, settings: &RunSettings, name: &str) -> bool {
        rights::needs_credential(settings, name)
    }

    fn reach(&self, store: &Store, session: &Session) -> Reach {
        mail::reach(session, self.bridge(store, session), &|| launch::is_held(session))
    }

    /// After `/new` or `/resume`, the process and its bridge serve another session.
    fn bridge(&self, store: &Store, session: &Session) -> Option<Inbox> {
        let process = session.settings().process.filter(|_| session.is_open())?;
        Some(store.bridge(&process.id.to_string())).filter(Inbox::is_held)
    }

    fn deliver(&self, store: &Store, send: &Send) -> Result<(), Undelivered> {
        mail::job(self.bridge(store, send.session), send)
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
        rights::profile_for(mode, model)
    }

    fn reopen(&self) -> &'static str {
        "--session"
    }
}
