//! One session, as `list`, `report` and `show` give it.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::terminal::{BOLD, DIM, GOOD, HELD, clip, fit, paint};
use crate::app::Overview;
use crate::core::{Harness, Session, SessionKey, SessionState, messages, text};
use crate::store::{self, Store};
use crate::{harness, os};

#[derive(Serialize, JsonSchema)]
pub struct SessionRow {
    id: String,
    harness: Harness,
    state: SessionState,
    open: bool,
    detached: bool,
    priority: i32,
    project: String,
    title: Option<String>,
    #[schemars(with = "String")]
    directory: Utf8PathBuf,
    #[serde(skip)]
    pub key: SessionKey,
}

impl SessionRow {
    pub fn of(session: &Session) -> Self {
        let (key, armed) = (session.key(), session.armed().cloned().unwrap_or_default());
        Self {
            id: key.id().to_owned(),
            harness: key.harness,
            state: session.state(),
            open: session.is_open(),
            detached: armed.detached,
            priority: armed.priority,
            project: messages::project(session),
            title: session.settings().title.clone(),
            directory: session.settings().directory.clone(),
            key: key.clone(),
        }
    }

    /// Project, harness and title, in `width` columns.
    pub fn heading(&self, width: usize) -> String {
        let project = clip(&self.project, 20);
        let title = self.title.as_ref().map(|title| format!(" · {title}")).unwrap_or_default();
        let rest = fit(
            &format!("{}{title}", self.harness.label()),
            width - textwrap::core::display_width(&project) - 3,
        );
        format!("{} · {rest}", paint(BOLD, project))
    }

    /// The heading, with how the session stands and the end of its id.
    pub fn render(&self) -> String {
        if self.key.is_warmup() {
            return self.heading(80).trim_end().to_owned();
        } else if self.key.is_awaiting() {
            return format!(
                "{} {}",
                self.heading(54),
                paint(DIM, format!("{:>16}", "new session"))
            );
        }
        let (style, state) = match self.state {
            SessionState::Off => (DIM, "off"),
            SessionState::On | SessionState::Scheduled if self.detached => (GOOD, "detached"),
            SessionState::On | SessionState::Scheduled => (GOOD, "on"),
            SessionState::Capped => (HELD, "capped"),
        };
        let state = format!("{state}{}", if self.open { "" } else { ", closed" });
        format!(
            "{} {} {}",
            self.heading(54),
            paint(style, format!("{state:>16}")),
            paint(DIM, self.key.short())
        )
    }
}

/// The shell command that opens the session in its harness.
pub fn reopen(session: &Session) -> Option<String> {
    session.conversation()?;
    let (adapter, settings) = (harness::adapter(session.key().harness), session.settings());
    let word = |path: &str| os::quote(&path.replace(text::steers_terminal, "?"));
    // A session of a second account is found only in that account's directory.
    let variable = adapter.program().config.0;
    let account = settings.launch.environment.get(variable).filter(|_| cfg!(unix));
    let account = account.map(|path| format!("{variable}={} ", word(path))).unwrap_or_default();
    let (directory, program) = (word(settings.directory.as_str()), adapter.program().name);
    Some(format!(
        "cd {directory} && {account}{program} {} {}",
        adapter.reopen(),
        session.key().id()
    ))
}

/// A shell reads on after `&&`, so a command that is too long can be split there and still be pasted.
pub fn fold(command: &str, indent: &str) -> String {
    match command.rsplit_once(" && ").filter(|_| indent.len() + command.len() > 80) {
        Some((cd, open)) => format!("{cd} &&\n{indent}  {open}"),
        None => command.to_owned(),
    }
}

/// What needs the user and belongs to no one session, leaving out failures from before `since`.
pub fn common_problems(overview: &Overview, store: &Store, since: Timestamp) -> Vec<String> {
    let broken = overview.cx.broken.as_ref().map(|why| {
        format!("The settings are broken: {why}. To mend them: auto-continue config edit")
    });
    let unreadable = overview.unreadable.iter().map(|why| format!("A session is left out: {why}"));
    let damaged = store::entries(&store.damaged_dir()).next().map(|_| {
        format!(
            "Damaged state was set aside, and any jobs in it will not run. Queue them again from \
             {}, then delete {} to clear this.",
            store.prompts_dir(),
            store.damaged_dir()
        )
    });
    let failed = store.failures().pop().filter(|(at, _)| *at >= since).map(|(at, what)| {
        format!(
            "auto-continue had a fault at {}: {}. Read {} for any others, then delete it to clear this.",
            text::time(at, &overview.cx),
            what.trim_end_matches('.'),
            store.failures_path()
        )
    });
    broken.into_iter().chain(unreadable).chain(damaged).chain(failed).collect()
}
