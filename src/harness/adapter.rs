//! What each harness's adapter must do.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::history::Entry;
use super::hook_input::{Answer, HookInput, HookOutcome};
use super::install::Installer;
use super::output::{Judgement, judge_by_text};
use super::program::Program;
use super::send::{Headless, Send, Undelivered};
use crate::core::{
    JobId, Launch, Profile, Reach, RunSettings, Session, TranscriptTail, UsageReport,
};
use crate::store::{Inbox, Store};

/// Where the settings of a session were taken from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Its own hook, whose parent is the harness.
    Hook,
    /// A shell, in which the harness would make these choices if it were started there.
    Shell,
    /// The same, for a request that is of use only on a subscription.
    Warmup,
}

/// Makes the arguments of a warm-up.
pub type WarmupArguments = fn(&RunSettings) -> Result<Vec<String>>;

pub trait Adapter: Installer {
    fn program(&self) -> &'static Program;

    /// Reads one hook event. `None` means that it is no concern of ours.
    fn parse(&self, input: &[u8]) -> Result<Option<HookInput>>;

    fn answer(&self, input: &HookInput, outcome: HookOutcome) -> Answer;

    /// The session's transcript file, if the harness keeps one.
    fn transcript(&self, session: &Session) -> Option<Utf8PathBuf> {
        session.settings().transcript.clone()
    }

    /// The latest turn in that transcript.
    fn tail(&self, _session: &Session) -> Option<TranscriptTail> {
        None
    }

    /// Whether `tail` shows what a turn did. If not, hook events do.
    fn has_transcript(&self) -> bool {
        true
    }

    /// The beginning and the end of the conversation, for a brief.
    fn history(&self, session: &Session) -> Vec<Entry>;

    /// Fills in what no hook has reported of session `id`, from the harness's own files.
    fn discover(&self, _id: &str, _settings: &mut RunSettings) {}

    /// Notes the flags that the harness was started with, and drops the credentials that it ignores.
    fn note_rights(&self, settings: &mut RunSettings, source: Source);

    /// The same for arguments that came with an event.
    fn note_arguments(&self, _launch: &mut Launch, _arguments: &[String]) {}

    /// A fingerprint of the account that is signed in, if the session relies on a stored sign-in.
    fn sign_in(&self, _settings: &RunSettings) -> Option<String> {
        None
    }

    /// Whether a headless run must be given this credential, of those that the session had.
    fn needs_credential(&self, _settings: &RunSettings, _name: &str) -> bool {
        true
    }

    /// Whether a harness process holds the session, and whether there is a way in.
    fn reach(&self, store: &Store, session: &Session) -> Reach;

    /// Whether a window can be found for a session that the harness holds. It may be slow, and a
    /// wrong no costs only a delay.
    fn sees_window(&self, _session: &Session) -> bool {
        true
    }

    /// The name of the bridge that `process` runs for `directory`.
    fn window(&self, process: u32, _directory: &Utf8Path) -> String {
        process.to_string()
    }

    /// The running bridge that leads to the session.
    fn bridge(&self, _store: &Store, _session: &Session) -> Option<Inbox> {
        None
    }

    /// Hands a job to the open session.
    fn deliver(&self, store: &Store, send: &Send) -> Result<(), Undelivered>;

    /// Takes a delivered job back, and says whether no copy of it is left. What a window had queued
    /// usually goes with the window.
    fn withdraw(&self, _store: &Store, session: &Session, _job: &JobId) -> bool {
        !session.is_open()
    }

    /// How to send a job to a closed session, or to start a new one with it.
    fn headless(&self, send: &Send) -> Result<Headless, Undelivered>;

    /// The id of the session that a run has made, if this line of its output gives it.
    fn session_in(&self, _line: &str) -> Option<String> {
        None
    }

    /// How a headless run ended, by its exit code and the end of its output.
    fn judge(&self, succeeded: bool, output: &str) -> Judgement {
        judge_by_text(succeeded, output)
    }

    /// The arguments of the smallest request, if the harness has usage windows to open.
    fn warmup(&self) -> Option<WarmupArguments> {
        None
    }

    /// How to ask for the account's usage, if the harness can tell without spending any.
    fn usage(&self) -> Option<fn(&Launch) -> Result<UsageReport>> {
        None
    }

    /// The modes that a new session can have. Empty if the user can define modes of any name.
    fn modes(&self) -> &'static [&'static str];

    /// The choices for a new session, from a mode and a model as the user names them.
    fn profile_for(&self, mode: Option<&str>, model: Option<&str>) -> Result<Profile, String>;

    /// The arguments with which a person starts a session on `prompt`.
    fn open_on(&self, prompt: &str, model: Option<&str>) -> Vec<String> {
        model
            .into_iter()
            .flat_map(|model| ["--model", model])
            .chain([prompt])
            .map(str::to_owned)
            .collect()
    }

    /// The argument with which a person reopens a session, before its id.
    fn reopen(&self) -> &'static str;
}
