//! One adapter a harness. An adapter knows a wire format, a transcript and some commands, and no
//! rule. To add a harness, see `docs/architecture.md`.

mod claude;
mod codex;
mod cursor;
mod opencode;
mod transcript;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;

use crate::core::{
    Author, Ending, Event, Failure, FailureKind, Harness, JobId, Profile, Prompt, Reach, Record,
    Session, TurnId, UsageWindow, parse,
};
use crate::install::Installer;
use crate::os;
use crate::store::{Post, Store};

/// Set to the session's key in our own headless runs, so that their hooks know them.
pub const OWN_RUN: &str = "AC_OWN_RUN";

pub fn adapter(harness: Harness) -> &'static dyn Adapter {
    match harness {
        Harness::Claude => &claude::Claude,
        Harness::Codex => &codex::Codex,
        Harness::OpenCode => &opencode::OpenCode,
        Harness::Cursor => &cursor::Cursor,
    }
}

pub trait Adapter: Installer {
    fn environment(&self) -> &'static Environment;

    /// Reads one hook event. `None` means that it is no concern of ours.
    fn parse(&self, input: &[u8]) -> Result<Option<Heard>>;

    fn answer(&self, heard: &Heard, outcome: Outcome) -> Answer;

    /// The latest turn in the session's transcript.
    fn record(&self, _session: &Session) -> Option<Record> {
        None
    }

    /// Fills in the setup of a session that no hook has reported, from the harness's own files.
    fn discover(&self, _session: &mut Session) {}

    /// Whether the session relies on this credential, of those that were in its environment.
    fn needs_credential(&self, session: &Session, name: &str) -> bool;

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
    fn bridge(&self, _store: &Store, _session: &Session) -> Option<Post> {
        None
    }

    /// Hands a job to the open session.
    fn deliver(
        &self,
        store: &Store,
        session: &Session,
        job: &JobId,
        text: &str,
    ) -> Result<(), Undelivered>;

    /// Takes a delivered job back, and says whether no copy of it is left.
    fn withdraw(&self, _store: &Store, _session: &Session, _job: &JobId) -> bool {
        false
    }

    /// The arguments that send `text`, on standard input, to the closed session. `extra` is the
    /// user's own.
    fn headless(
        &self,
        session: &Session,
        text: &str,
        extra: &[String],
    ) -> Result<Vec<String>, Undelivered>;

    /// How a headless run ended, by its exit code and all that it printed.
    fn judge(&self, succeeded: bool, output: &str) -> Ending {
        judge_by_text(succeeded, output)
    }

    /// How to make the smallest request, if the harness has usage windows to open.
    fn warmup(&self) -> Option<WarmupArguments> {
        None
    }

    /// The arguments with which a person reopens a session, before its id.
    fn reopen(&self) -> &'static str;
}

/// Gives the arguments of a request with no tools, which reads its prompt from standard input.
pub type WarmupArguments = fn(&Session) -> Result<Vec<String>>;

/// How a harness is found, and which variables decide the account that it uses.
pub struct Environment {
    pub program: &'static str,
    /// Where under the home directory its installer may put it, off `PATH`.
    pub folders: &'static [&'static str],
    /// Its subcommand that upgrades it.
    pub upgrade: &'static str,
    /// The variable that moves its configuration, and the usual place under the home directory.
    pub config: (&'static str, &'static str),
    /// The beginnings of the names of variables that choose a configuration or an endpoint.
    pub choosers: &'static [&'static str],
    pub is_credential: fn(&str) -> bool,
    /// A credential that it hides from hooks, and its arguments that succeed if it is signed in.
    pub hidden_credential: Option<(&'static str, &'static [&'static str])>,
    /// The variable that names the session to its children.
    pub session_variable: Option<&'static str>,
    /// The other variables that it sets for them.
    pub child_variables: &'static [&'static str],
    /// Whether one process may run the hooks of sessions from many terminals.
    pub is_shared: bool,
}

impl Environment {
    pub fn config_dir(&self) -> Utf8PathBuf {
        let (variable, usual) = self.config;
        let named = os::variable(variable).and_then(|path| camino::absolute_utf8(path).ok());
        named.unwrap_or_else(|| os::home().unwrap_or_default().join(usual))
    }

    pub fn chooses(&self, name: &str) -> bool {
        const NETWORK: [&str; 5] =
            ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"];
        name == self.config.0
            || NETWORK.iter().any(|it| it.eq_ignore_ascii_case(name))
            || self.choosers.iter().any(|start| name.starts_with(start))
    }
}

/// Whether `name` is a variable that some harness sets for its children.
pub fn marks_children(name: &str) -> bool {
    let marks =
        |it: &Environment| it.session_variable == Some(name) || it.child_variables.contains(&name);
    Harness::ALL.into_iter().any(|harness| marks(adapter(harness).environment()))
}

/// A hook's event, in the core's words.
pub struct Heard {
    /// The harness's name for the event, which decides the shape of the answer.
    pub name: String,
    pub session: String,
    pub what: What,
    pub seen: Seen,
    pub usage: Vec<UsageWindow>,
}

pub enum What {
    Event(Event),
    /// The user typed our command. In some harnesses that ends their own wait.
    Command {
        arguments: String,
        turn: TurnId,
        ends_own_wait: bool,
    },
    /// Nothing has happened, but the adapter needs the session to answer.
    Question,
    /// The adapter has the answer already.
    Answered(serde_json::Value),
}

/// What an event shows of the session's setup.
#[derive(Default)]
pub struct Seen {
    /// The session's own directory, if the harness names it.
    pub directory: Option<Utf8PathBuf>,
    pub working_in: Option<Utf8PathBuf>,
    pub transcript: Option<Utf8PathBuf>,
    pub profile: Profile,
    pub process: Option<u32>,
    pub attended: Option<bool>,
    pub tokens: Option<u64>,
}

/// What the core made of an event.
#[derive(Default)]
pub struct Outcome {
    /// The answer to our command.
    pub reply: Option<String>,
    /// The command came within a running turn.
    pub mid_turn: bool,
    pub block: Option<String>,
    pub notice: Option<String>,
    /// What is pending, after a stop or in answer to a question.
    pub footer: Option<String>,
    pub session: Option<Session>,
}

pub enum Answer {
    Nothing,
    Json(serde_json::Value),
    /// Claude Code's way to wake an idle session: this text on standard error, and exit code 2.
    Rewake(String),
}

pub enum Undelivered {
    /// Nothing left, for a reason that the user can mend.
    NotSent(String),
    /// The harness will never take it.
    Rejected(String),
}

impl From<anyhow::Error> for Undelivered {
    fn from(error: anyhow::Error) -> Self {
        Self::NotSent(format!("{error:#}"))
    }
}

impl What {
    /// What a submitted line is: our command, or a prompt.
    fn submitted(text: String, author: Author, turn: TurnId) -> Self {
        match parse::arguments(&text) {
            Some(arguments) => Self::Command { arguments, turn, ends_own_wait: true },
            None => Self::Event(Event::Prompt(Prompt { turn, author, text })),
        }
    }
}

/// Reads an error message that was written at `at`, in this machine's zone.
fn read_failure(message: &str, at: Timestamp) -> Failure {
    parse::failure(message, at, &os::zone(os::variable("TZ").as_deref()))
}

/// A run that exits 0 is healthy, whatever the model wrote. Otherwise the error is at the end of
/// the output.
fn judge_by_text(succeeded: bool, output: &str) -> Ending {
    if succeeded {
        return Ending::Healthy;
    }
    let mut last: Vec<_> =
        output.lines().rev().filter(|line| !line.trim().is_empty()).take(8).collect();
    last.reverse();
    Ending::Failed { failure: read_failure(&last.join("\n"), Timestamp::now()), worked: false }
}

/// Harnesses exit 0 from a headless run in which they refused the model its tools.
fn denied(tools: &str) -> Ending {
    let message = format!("tools that need approval were denied in the headless run: {tools}");
    let failure = Failure::new(FailureKind::Other, None, &message, Timestamp::now());
    Ending::Failed { failure, worked: true }
}

/// Command-line arguments, with each option left out whose value is not known.
fn arguments(fixed: &[&str], options: &[(&str, Option<&str>)], extra: &[String]) -> Vec<String> {
    let known = options
        .iter()
        .filter_map(|(name, value)| Some([*name, value.filter(|it| !it.starts_with('-'))?]));
    fixed
        .iter()
        .copied()
        .chain(known.flatten())
        .map(str::to_owned)
        .chain(extra.iter().cloned())
        .collect()
}

/// Whether `name` is that of a key which some provider's configuration may refer to.
fn is_provider_key(name: &str) -> bool {
    name.ends_with("_API_KEY") || name.ends_with("_AUTH_TOKEN") || is_aws_key(name)
}

fn is_aws_key(name: &str) -> bool {
    matches!(
        name,
        "AWS_ACCESS_KEY_ID"
            | "AWS_SECRET_ACCESS_KEY"
            | "AWS_SESSION_TOKEN"
            | "AWS_BEARER_TOKEN_BEDROCK"
    )
}

/// A percentage as harnesses report it, which may have a fraction and may pass 100.
fn percent(used: f64) -> u8 {
    used.clamp(0.0, 100.0) as u8
}
