//! Sessions, their jobs, and each account's usage.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{BAD, BOLD, DIM, GOOD, HELD, WAITING, fit, paint, to_the_second, wrap};
use crate::core::{
    Context, Harness, Job, JobId, JobState, Session, SessionKey, SessionState, UsageWindow, Work,
    World, messages,
};
use crate::store::Store;

const BAR: usize = 20;

const HOW_TO_START: &str = "\
No session is armed, and nothing is queued.

  Arm a session by typing in it   /auto-continue   ($auto-continue in Codex)
  Queue a prompt from here        auto-continue add run the tests
  Check the setup                 auto-continue doctor
  See it work                     auto-continue demo";

/// The output of `list --json`.
#[derive(Serialize, JsonSchema)]
pub struct Listing {
    sessions: Vec<SessionRow>,
    jobs: Vec<JobRow>,
    accounts: Vec<AccountRow>,
}

#[derive(Serialize, JsonSchema)]
pub struct SessionRow {
    pub id: String,
    pub harness: Harness,
    state: SessionState,
    open: bool,
    detached: bool,
    priority: i32,
    pub project: String,
    pub title: Option<String>,
    #[schemars(with = "String")]
    directory: Utf8PathBuf,
    #[serde(skip)]
    key: SessionKey,
}

#[derive(Serialize, JsonSchema)]
pub struct JobRow {
    id: JobId,
    /// `continuation`, `prompt` or `warmup`.
    kind: &'static str,
    harness: Harness,
    session: String,
    /// `scheduled`, `held`, `running`, `done`, `failed` or `cancelled`.
    state: &'static str,
    reason: Option<String>,
    #[schemars(with = "String")]
    due: Timestamp,
    part: u8,
    attempts: u32,
    /// The command that gets it going, if it is held.
    remedy: Option<String>,
    prompt: String,
    #[serde(skip)]
    label: String,
    #[serde(skip)]
    since: Timestamp,
    #[serde(skip)]
    stage: JobState,
    /// Whether the prompts directory has its text.
    #[serde(skip)]
    on_disk: bool,
}

#[derive(Serialize, JsonSchema)]
struct AccountRow {
    /// The harness, its configuration directory, and in OpenCode the provider.
    name: String,
    windows: Vec<UsageWindow>,
}

impl SessionRow {
    pub fn of(session: &Session) -> Self {
        let armed = session.armed().cloned().unwrap_or_default();
        Self {
            id: session.key.id().to_owned(),
            harness: session.key.harness,
            state: session.state(),
            open: session.is_open(),
            detached: armed.detached,
            priority: armed.priority,
            project: messages::project(session),
            title: session.setup.title.clone(),
            directory: session.setup.directory.clone(),
            key: session.key.clone(),
        }
    }

    /// Project, harness and title, in `width` columns.
    pub fn heading(&self, width: usize) -> String {
        let project = fit(&self.project, 20);
        let project = project.trim_end();
        let title = self.title.as_ref().map(|title| format!(" · {title}")).unwrap_or_default();
        let rest = fit(
            &format!("{}{title}", self.harness.label()),
            width - textwrap::core::display_width(project) - 3,
        );
        format!("{} · {rest}", paint(BOLD, project))
    }

    fn render(&self) -> String {
        if self.key.is_warmup() {
            return self.heading(80).trim_end().to_owned();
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

impl JobRow {
    pub fn of(world: &World, session: &Session, job: &Job, cx: &Context) -> Self {
        let cx = &cx.within(session);
        Self {
            id: job.id.clone(),
            kind: messages::kind(job),
            harness: session.key.harness,
            session: session.key.id().to_owned(),
            state: messages::state(job),
            reason: messages::reason(world, session, job, cx),
            due: to_the_second(messages::expected(world, session, job, cx)),
            part: job.part,
            attempts: job.attempts,
            remedy: messages::remedy(job, messages::SHELL),
            prompt: match &job.work {
                Work::Prompt { preview, .. } => preview.clone(),
                Work::Warmup { .. } => messages::WARMUP_PROMPT.to_owned(),
                Work::Continuation | Work::StandIn => messages::continuation(session),
            },
            label: messages::label(job),
            since: job.since,
            stage: job.state.clone(),
            on_disk: job.digest.is_some(),
        }
    }

    /// One line, for the report.
    pub fn summary(&self, session: &SessionRow, cx: &Context) -> String {
        let at = if matches!(self.stage, JobState::Scheduled | JobState::Held(_)) {
            self.due
        } else {
            self.since
        };
        format!(
            "  {}  {} {} {:9} {}",
            self.id,
            fit(&session.project, 12),
            fit(&self.label, 29),
            self.state,
            messages::time(at, cx)
        )
    }

    fn render(&self, cx: &Context) -> Vec<String> {
        let ahead = self.due.duration_since(cx.now);
        let due = messages::time(self.due, cx);
        let (style, when) = match self.stage {
            JobState::Scheduled if ahead.is_positive() => {
                (WAITING, format!("in {}, {due}", messages::span(ahead)))
            }
            JobState::Scheduled | JobState::Sent => (WAITING, format!("due since {due}")),
            JobState::Held(_) => (HELD, format!("due {due}")),
            JobState::Running { .. } => {
                (GOOD, format!("for {}", messages::span(cx.now.duration_since(self.since))))
            }
            JobState::Failed(_) => (BAD, messages::time(self.since, cx)),
            JobState::Done | JobState::Cancelled(_) => (DIM, messages::time(self.since, cx)),
        };
        let head = format!(
            "  {}  {} {} {when}",
            self.id,
            fit(&self.label, 29),
            paint(style, format!("{:9}", self.state))
        );
        let indent = " ".repeat(10);
        let reason = self.reason.as_ref().map(|reason| wrap(reason, &indent));
        let remedy =
            self.remedy.as_ref().map(|remedy| format!("{indent}to go on: {}", paint(BOLD, remedy)));
        [Some(head), reason, remedy].into_iter().flatten().collect()
    }
}

impl Listing {
    pub fn of(world: &World, all: bool, cx: &Context) -> Self {
        let mut listing = Self { sessions: Vec::new(), jobs: Vec::new(), accounts: Vec::new() };
        let mut sessions: Vec<_> = world.sessions.values().collect();
        sessions.sort_by_key(|session| (&session.setup.place, session.created));
        for session in sessions {
            let past =
                session.jobs.iter().filter(|job| job.is_finished() && (all || job.is_news(cx.now)));
            let jobs: Vec<_> = past.chain(session.in_flight()).chain(session.queue()).collect();
            if all || !jobs.is_empty() || session.state() != SessionState::Off {
                listing.sessions.push(SessionRow::of(session));
                listing
                    .jobs
                    .extend(jobs.into_iter().map(|job| JobRow::of(world, session, job, cx)));
            }
        }
        for (name, account) in &world.accounts {
            let windows: Vec<_> = account.open_windows(cx.now).copied().collect();
            listing
                .accounts
                .extend((!windows.is_empty()).then(|| AccountRow { name: name.clone(), windows }));
        }
        listing
    }

    /// The same with each prompt whole, as it was or will be sent.
    pub fn with_prompts(mut self, store: &Store) -> Self {
        for job in self.jobs.iter_mut().filter(|job| job.on_disk) {
            if let Ok(text) = std::fs::read_to_string(store.prompt_path(&job.id)) {
                job.prompt = text;
            }
        }
        self
    }

    pub fn render(&self, cx: &Context) -> String {
        let mut blocks = Vec::new();
        let mut jobs = self.jobs.iter().peekable();
        for session in &self.sessions {
            let mut lines = vec![session.render()];
            if session.state == SessionState::Capped {
                lines.push(wrap(&messages::capped(), "  "));
            }
            while let Some(job) =
                jobs.next_if(|job| job.harness == session.harness && job.session == session.id)
            {
                lines.extend(job.render(cx));
            }
            blocks.push(lines.join("\n"));
        }
        if blocks.is_empty() {
            blocks.push(HOW_TO_START.to_owned());
        }
        blocks.extend(self.accounts.iter().map(|account| account.render(cx)));
        blocks.join("\n\n")
    }
}

impl AccountRow {
    fn render(&self, cx: &Context) -> String {
        let (harness, directory) = self.name.split_once(' ').unwrap_or_default();
        let label = harness.parse().map_or("", Harness::label);
        let mut lines = vec![format!(
            "{} {}",
            paint(BOLD, format!("{label} usage")),
            paint(DIM, fit(directory, 60).trim_end())
        )];
        for window in &self.windows {
            let length = match window.minutes {
                10_080 => "week".to_owned(),
                minutes => format!("{} h", minutes / 60),
            };
            let used = usize::from(window.used_percent.min(100));
            let filled = (used * BAR).div_ceil(100);
            let bar = paint(if used >= 90 { BAD } else { GOOD }, "█".repeat(filled))
                + &paint(DIM, "░".repeat(BAR - filled));
            lines.push(format!(
                "  {length:6}  {bar} {used:>3}%  resets {}",
                messages::time(window.resets_at, cx)
            ));
        }
        lines.join("\n")
    }
}
