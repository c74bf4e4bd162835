//! Claude Code.
//!
//! A stop is heard from `StopFailure` and read from the transcript. An open session is reached
//! through the mod and its bridge, or else by writing a file that a `FileChanged` hook watches.

mod answers;
mod control;
mod failure;
mod headless;
mod hooks;
mod install;
mod registry;
mod rights;
mod transcript;
mod wake;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::adapter::{Adapter, Source};
use super::history::Entry;
use super::hook_input::{Answer, HookInput, HookOutcome};
use super::mail;
use super::output::Judgement;
use super::program::Program;
use super::send::{Headless, Send, Undelivered, known_mode};
use crate::core::{
    JobId, Launch, Profile, Reach, RunSettings, Session, TranscriptTail, UsageReport,
};
use crate::store::{Inbox, Store};
use install::Claude;
use wake::Wake;

pub const ADAPTER: &dyn Adapter = &Claude;

const START_UP: jiff::SignedDuration = jiff::SignedDuration::from_secs(10);

impl Adapter for Claude {
    fn program(&self) -> &'static Program {
        &rights::PROGRAM
    }

    fn parse(&self, input: &[u8]) -> Result<Option<HookInput>> {
        hooks::parse(input)
    }

    fn answer(&self, input: &HookInput, outcome: HookOutcome) -> Answer {
        answers::answer(input, outcome)
    }

    fn transcript(&self, session: &Session) -> Option<Utf8PathBuf> {
        let settings = session.settings();
        settings
            .transcript
            .clone()
            .or_else(|| transcript::find(&settings.launch, session.key().id()))
    }

    fn tail(&self, session: &Session) -> Option<TranscriptTail> {
        let path = self.transcript(session)?;
        // Claude Code may write a subagent's record only after the hooks that tell of its end.
        let rough = session.stalled_agents().iter();
        let rough = rough.filter(|it| it.failure.reset.is_none_or(|reset| !reset.exact));
        let stalled_agents =
            rough.filter_map(|it| transcript::stalled_agent(&path, &it.id)).collect();
        Some(TranscriptTail { stalled_agents, ..transcript::tail(&path, session)? })
    }

    fn history(&self, session: &Session) -> Vec<Entry> {
        self.transcript(session).map(|path| transcript::history(&path)).unwrap_or_default()
    }

    fn discover(&self, id: &str, settings: &mut RunSettings) {
        transcript::discover(id, settings);
    }

    fn note_rights(&self, settings: &mut RunSettings, source: Source) {
        rights::note(settings, source);
    }

    fn sign_in(&self, settings: &RunSettings) -> Option<String> {
        rights::sign_in(&settings.launch)
    }

    fn needs_credential(&self, settings: &RunSettings, name: &str) -> bool {
        rights::needs_credential(settings, name)
    }

    fn reach(&self, _: &Store, session: &Session) -> Reach {
        registry::reach(session)
    }

    fn bridge(&self, store: &Store, session: &Session) -> Option<Inbox> {
        Some(store.bridge(&session.settings().process?.id.to_string())).filter(Inbox::is_held)
    }

    fn deliver(&self, store: &Store, send: &Send) -> Result<(), Undelivered> {
        let (is_command, is_borrowed) =
            (send.slash_command().is_some(), send.session.borrowed_model().is_some());
        // A window that has just opened has neither started its bridge nor begun to watch our file.
        while self.bridge(store, send.session).is_none()
            && registry::age(send.session).is_some_and(|age| age < START_UP)
        {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        // A mod may not submit text that could be taken for a command.
        let is_for_the_mod = is_command || !send.text.trim_start().starts_with('/');
        match self.bridge(store, send.session).filter(|_| is_for_the_mod) {
            bridge @ Some(_) => mail::job(bridge, send),
            None if is_command => Err(Undelivered::NotSent(
                "with mods off, no slash command can be run in an open window".to_owned(),
            )),
            None if is_borrowed && send.job.fallback().is_some() => Err(Undelivered::NotSent(
                "with mods off, an open window's model cannot be changed".to_owned(),
            )),
            None => Ok(Wake::of(store, send.session.key()).send(send.job.id(), send.text)?),
        }
    }

    fn withdraw(&self, store: &Store, session: &Session, _: &JobId) -> bool {
        Wake::of(store, session.key()).take().is_some() || !session.is_open()
    }

    fn headless(&self, send: &Send) -> Result<Headless, Undelivered> {
        headless::command(send)
    }

    fn judge(&self, succeeded: bool, output: &str) -> Judgement {
        headless::judge(succeeded, output)
    }

    fn warmup(&self) -> Option<fn(&RunSettings) -> Result<Vec<String>>> {
        Some(|_| Ok(headless::warmup()))
    }

    fn usage(&self) -> Option<fn(&Launch) -> Result<UsageReport>> {
        Some(control::usage)
    }

    fn modes(&self) -> &'static [&'static str] {
        &["acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "manual", "plan"]
    }

    fn profile_for(&self, mode: Option<&str>, model: Option<&str>) -> Result<Profile, String> {
        let mode = known_mode(mode, self.modes())?;
        Ok(Profile { model: model.map(str::to_owned), asks: None, ..rights::profile(mode) })
    }

    fn reopen(&self) -> &'static str {
        "--resume"
    }
}
