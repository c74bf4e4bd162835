//! All that is known of one job.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::job::JobRow;
use super::session::{self, SessionRow};
use super::terminal::{BOLD, DIM, paint, plain_lines, wrap};
use crate::core::{Context, Job, Session, World, messages, text};
use crate::store::Store;

/// A daily job's log goes back for weeks. `log` has the whole of it.
const MOST_HISTORY: usize = 40;

/// The output of `show --json`.
#[derive(Serialize, JsonSchema)]
pub struct JobDetails {
    #[serde(flatten)]
    job: JobRow,
    settings: JobSettings,
    /// The shell command that opens its session, once there is one.
    reopen: Option<String>,
    /// The latest changes of its state, oldest first.
    history: Vec<HistoryEntry>,
    #[serde(skip)]
    session: SessionRow,
}

#[derive(Serialize, JsonSchema)]
struct JobSettings {
    #[schemars(with = "String")]
    directory: Utf8PathBuf,
    /// The harness's configuration directory.
    #[schemars(with = "String")]
    account: Utf8PathBuf,
    /// Absent if it is the harness's default, or not known.
    model: Option<String>,
    mode: Option<String>,
    /// The flags of the session that a headless run repeats.
    flags: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct HistoryEntry {
    #[schemars(with = "String")]
    at: Timestamp,
    text: String,
}

impl JobDetails {
    pub fn of(world: &World, session: &Session, job: &Job, store: &Store, cx: &Context) -> Self {
        let mut row = JobRow::of(world, session, job, cx);
        row.read_prompt(store);
        let (run, profile) = (session.settings(), &session.settings().profile);
        let settings = JobSettings {
            directory: run.directory.clone(),
            account: run.launch.config_dir.clone(),
            model: session.model().map(str::to_owned),
            mode: profile.permission_mode.clone().or(profile.agent.clone()),
            flags: run.launch.flags.clone(),
        };
        Self {
            job: row,
            settings,
            reopen: session::reopen(session),
            history: history(store, job),
            session: SessionRow::of(session),
        }
    }

    pub fn render(&self, cx: &Context) -> String {
        let mut lines = vec![self.session.render()];
        lines.extend(self.job.render(cx));
        let mut section = |heading: &str, body: Vec<String>| {
            if !body.is_empty() {
                lines.push(format!("\n{}", paint(BOLD, heading)));
                lines.extend(body);
            }
        };
        section("Prompt", indented(&self.job.prompt));
        if let Some(outcome) = &self.job.outcome {
            let said = outcome.last_message.as_ref().map(|it| wrap(&format!("\"{it}\""), "  "));
            section("Outcome", [wrap(&outcome.summary(), "  ")].into_iter().chain(said).collect());
        }
        section("Settings", self.settings.render());
        section("History", self.history.iter().map(|it| it.render(cx)).collect());
        section(
            "To reopen",
            self.reopen.iter().map(|it| format!("  {}", session::fold(it, "  "))).collect(),
        );
        lines.join("\n")
    }
}

impl JobSettings {
    fn render(&self) -> Vec<String> {
        let flags = self.flags.join(" ");
        let rows = [
            ("directory", Some(self.directory.as_str())),
            ("account", Some(self.account.as_str())),
            ("model", self.model.as_deref()),
            ("mode", self.mode.as_deref()),
            ("flags", Some(flags.as_str()).filter(|it| !it.is_empty())),
        ];
        rows.into_iter()
            .filter_map(|(name, value)| Some(format!("  {name:10} {}", text::plain(value?))))
            .collect()
    }
}

impl HistoryEntry {
    fn render(&self, cx: &Context) -> String {
        let at = text::time(self.at, cx);
        let indent = " ".repeat(at.len() + 4);
        format!("  {}  {}", paint(DIM, at), wrap(&self.text, &indent).trim_start())
    }
}

/// Our own lines of the job's log, which begin with a time. The rest is a headless run's output.
fn history(store: &Store, job: &Job) -> Vec<HistoryEntry> {
    let log = store.read_log(job.file_id(), 0).unwrap_or_default();
    let own_name = format!("{} ({}) ", job.id(), messages::label(job));
    let entry = |line: &str| {
        let (at, text) = line.split_once(' ')?;
        // A line that ends in a colon is only the heading of output that follows it.
        let text =
            Some(text.strip_prefix(&own_name).unwrap_or(text)).filter(|it| !it.ends_with(':'))?;
        Some(HistoryEntry { at: at.parse().ok()?, text: text.to_owned() })
    };
    let mut entries: Vec<_> =
        String::from_utf8_lossy(&log).lines().rev().filter_map(entry).take(MOST_HISTORY).collect();
    entries.reverse();
    entries
}

fn indented(text: &str) -> Vec<String> {
    plain_lines(text).lines().map(|line| format!("  {line}").trim_end().to_owned()).collect()
}
