//! OpenCode.
//!
//! Our plugin passes on its events, since it keeps no transcript that a hook could read. An open
//! session is reached through that plugin and its bridge.

mod events;
mod export;
mod failure;
mod headless;
mod install;
mod product;
mod rights;
mod windows;
mod wire;

use anyhow::Result;
use camino::Utf8Path;

use super::adapter::{Adapter, Source};
use super::history::Entry;
use super::hook_input::{Answer, HookInput, HookOutcome};
use super::output::Judgement;
use super::program::Program;
use super::send::{Headless, Send, Undelivered, arguments};
use super::{launch, mail, provider, worktree};
use crate::core::{Profile, Reach, RunSettings, Session};
use crate::store::{Inbox, Store};
pub use product::Product;

pub const ADAPTER: &dyn Adapter = &product::OPENCODE;

impl Adapter for Product {
    fn program(&self) -> &'static Program {
        self.program
    }

    fn parse(&self, input: &[u8]) -> Result<Option<HookInput>> {
        events::parse(input)
    }

    fn answer(&self, _: &HookInput, outcome: HookOutcome) -> Answer {
        outcome.for_our_plugin()
    }

    fn has_transcript(&self) -> bool {
        false
    }

    fn history(&self, session: &Session) -> Vec<Entry> {
        export::history(self, session.settings(), session.key().id())
    }

    fn discover(&self, id: &str, settings: &mut RunSettings) {
        let Some(info) = export::info(self, settings, id) else { return };
        settings.profile.update(info.profile());
        if let Some(directory) = &info.directory {
            worktree::move_to(settings, directory);
        }
    }

    fn note_rights(&self, settings: &mut RunSettings, source: Source) {
        rights::note(self, settings, source);
    }

    fn sign_in(&self, settings: &RunSettings) -> Option<String> {
        provider::sign_in(&self.data_dir(&settings.launch).join("auth.json"), settings)
    }

    fn needs_credential(&self, settings: &RunSettings, name: &str) -> bool {
        provider::needs_credential(settings, name)
    }

    fn reach(&self, store: &Store, session: &Session) -> Reach {
        mail::reach(session, windows::bridge(self, store, session), &|| launch::is_held(session))
    }

    fn window(&self, process: u32, directory: &Utf8Path) -> String {
        windows::name(self, process, directory)
    }

    fn bridge(&self, store: &Store, session: &Session) -> Option<Inbox> {
        windows::bridge(self, store, session)
    }

    fn deliver(&self, store: &Store, send: &Send) -> Result<(), Undelivered> {
        mail::job(windows::bridge(self, store, send.session), send)
    }

    fn headless(&self, send: &Send) -> Result<Headless, Undelivered> {
        headless::command(self, send)
    }

    fn session_in(&self, line: &str) -> Option<String> {
        headless::session_in(line)
    }

    fn judge(&self, succeeded: bool, output: &str) -> Judgement {
        headless::judge(succeeded, output)
    }

    fn modes(&self) -> &'static [&'static str] {
        &[]
    }

    fn profile_for(&self, mode: Option<&str>, model: Option<&str>) -> Result<Profile, String> {
        rights::profile_for(self, mode, model)
    }

    fn open_on(&self, prompt: &str, model: Option<&str>) -> Vec<String> {
        arguments(&["--prompt", prompt], &[("--model", model)])
    }

    fn reopen(&self) -> &'static str {
        "--session"
    }
}
