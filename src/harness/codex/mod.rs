//! Codex.
//!
//! A stop is heard from `PostModelRequest` and read from the rollout, which is Codex's transcript.
//! An open session is reached through Codex's own queue, which its app server writes.

mod answers;
mod app_server;
mod compact;
mod headless;
mod hooks;
mod install;
mod line;
mod model;
mod owner;
mod queue;
mod rights;
mod rollout;
mod tail;
mod usage;
mod warmup;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::adapter::{Adapter, Source};
use super::history::{self, Entry};
use super::hook_input::{Answer, HookInput, HookOutcome};
use super::output::Judgement;
use super::program::Program;
use super::send::{Headless, Send, Undelivered, known_mode};
use crate::core::{
    JobId, Launch, Profile, Reach, RunSettings, Session, TranscriptTail, UsageReport,
};
use crate::store::Store;
use install::Codex;

pub const ADAPTER: &dyn Adapter = &Codex;

impl Adapter for Codex {
    fn program(&self) -> &'static Program {
        &rights::PROGRAM
    }

    fn parse(&self, input: &[u8]) -> Result<Option<HookInput>> {
        hooks::parse(input)
    }

    fn answer(&self, input: &HookInput, outcome: HookOutcome) -> Answer {
        answers::answer(&input.name, outcome)
    }

    fn transcript(&self, session: &Session) -> Option<Utf8PathBuf> {
        rollout::of(session)
    }

    fn tail(&self, session: &Session) -> Option<TranscriptTail> {
        tail::read(&rollout::of(session)?, session)
    }

    fn history(&self, session: &Session) -> Vec<Entry> {
        let rollout = rollout::of(session);
        rollout.map(|path| history::of_transcript(&path, line::Line::entries)).unwrap_or_default()
    }

    fn discover(&self, id: &str, settings: &mut RunSettings) {
        rollout::discover(id, settings);
    }

    fn note_rights(&self, settings: &mut RunSettings, source: Source) {
        rights::note(settings, source);
    }

    fn sign_in(&self, settings: &RunSettings) -> Option<String> {
        rights::sign_in(&settings.launch)
    }

    fn needs_credential(&self, settings: &RunSettings, name: &str) -> bool {
        rights::uses_credential(&settings.launch, name)
    }

    fn reach(&self, _: &Store, session: &Session) -> Reach {
        owner::reach(session)
    }

    fn sees_window(&self, session: &Session) -> bool {
        owner::sees_window(session)
    }

    fn deliver(&self, _: &Store, send: &Send) -> Result<(), Undelivered> {
        match send.slash_command() {
            Some(_) => compact::in_open_session(send),
            None => queue::deliver(send),
        }
    }

    fn withdraw(&self, _: &Store, session: &Session, job: &JobId) -> bool {
        queue::withdraw(session, job)
    }

    fn headless(&self, send: &Send) -> Result<Headless, Undelivered> {
        match send.slash_command() {
            Some(_) => compact::in_closed_session(send),
            None => headless::command(send),
        }
    }

    fn session_in(&self, line: &str) -> Option<String> {
        headless::session_in(line)
    }

    fn judge(&self, succeeded: bool, output: &str) -> Judgement {
        headless::judge(succeeded, output)
    }

    fn warmup(&self) -> Option<fn(&RunSettings) -> Result<Vec<String>>> {
        Some(warmup::arguments)
    }

    fn usage(&self) -> Option<fn(&Launch) -> Result<UsageReport>> {
        Some(usage::ask)
    }

    fn modes(&self) -> &'static [&'static str] {
        &rights::SANDBOXES
    }

    fn profile_for(&self, mode: Option<&str>, model: Option<&str>) -> Result<Profile, String> {
        let permission_mode = known_mode(mode, self.modes())?;
        Ok(Profile { model: model.map(str::to_owned), permission_mode, ..Profile::default() })
    }

    fn reopen(&self) -> &'static str {
        "resume"
    }
}
