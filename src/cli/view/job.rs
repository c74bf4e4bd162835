//! One job, as `list`, `report` and `show` give it.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::terminal::{BAD, BOLD, DIM, GOOD, HELD, WAITING, fit, paint, to_the_second, wrap};
use crate::core::continuation::{WARMUP_PROMPT, continuation_text};
use crate::core::{
    Changes, Context, Harness, Job, JobId, JobKind, JobState, Session, World, messages, seconds,
    text,
};
use crate::store::Store;

const INDENT: &str = "          ";

#[derive(Serialize, JsonSchema)]
pub struct JobRow {
    pub id: JobId,
    /// `continuation`, `prompt`, `transfer` or `warmup`.
    kind: &'static str,
    harness: Harness,
    /// A job for a new session has `new-` and its own id here, until that session has started.
    session: String,
    /// `scheduled`, `held`, `running`, `done`, `failed` or `cancelled`.
    state: &'static str,
    reason: Option<String>,
    #[schemars(with = "String")]
    due: Timestamp,
    /// Whether it repeats every day.
    daily: bool,
    part: u8,
    attempts: u32,
    /// The command that gets it going, if it is held.
    remedy: Option<String>,
    pub prompt: String,
    /// Absent until it has reached the model.
    pub outcome: Option<OutcomeRow>,
    #[serde(skip)]
    job: Job,
}

#[derive(Serialize, JsonSchema)]
pub struct OutcomeRow {
    /// The start of the agent's last message.
    pub last_message: Option<String>,
    /// The summary line of a diffstat of what it changed. Absent outside git, and until it has ended.
    pub diffstat: Option<String>,
    /// So far, if it is still running.
    pub ran_seconds: i64,
}

impl OutcomeRow {
    fn of(job: &Job, cx: &Context) -> Option<Self> {
        let outcome = job.outcome()?;
        Some(Self {
            last_message: outcome.last_message.clone(),
            diffstat: if let Changes::Measured(diffstat) = &outcome.changes {
                diffstat.clone()
            } else {
                None
            },
            ran_seconds: job
                .ran_for()
                .unwrap_or(cx.now.duration_since(outcome.started))
                .as_secs()
                .max(0),
        })
    }

    /// How long it ran, and what it changed.
    pub fn summary(&self) -> String {
        let changes = self.diffstat.as_ref().map(|it| format!(", {it}")).unwrap_or_default();
        format!("ran {}{changes}", text::span(seconds(self.ran_seconds)))
    }
}

impl JobRow {
    pub fn of(world: &World, session: &Session, job: &Job, cx: &Context) -> Self {
        let cx = &cx.within(session.settings());
        let due = messages::expected(world, session, job, cx);
        Self {
            id: job.id().clone(),
            kind: job.kind().into(),
            harness: session.key().harness,
            session: session.key().id().to_owned(),
            state: job.state().into(),
            reason: messages::reason(world, session, job, cx),
            due: to_the_second(due),
            daily: job.repeat().is_some(),
            part: job.part(),
            attempts: job.attempts(),
            remedy: messages::remedy(job, messages::SHELL),
            prompt: match job.kind() {
                JobKind::Prompt { preview, .. } => preview.clone(),
                JobKind::Warmup { .. } => WARMUP_PROMPT.to_owned(),
                JobKind::Transfer { .. } => messages::label(job),
                JobKind::Continuation | JobKind::NativeContinuation => {
                    continuation_text(session, due)
                }
            },
            outcome: OutcomeRow::of(job, cx),
            job: job.clone(),
        }
    }

    /// Takes the whole prompt, as it was or will be sent, in place of its start.
    pub fn read_prompt(&mut self, store: &Store) {
        if let Some(Ok(text)) = self.job.digest().map(|_| store.read_prompt(&self.job)) {
            self.prompt = text;
        }
    }

    /// What it is and how it stands, then why, and what the user can do.
    pub fn render(&self, cx: &Context) -> Vec<String> {
        let reason = self.reason.as_ref().map(|reason| wrap(reason, INDENT));
        let remedy =
            self.remedy.as_ref().map(|remedy| format!("{INDENT}to go on: {}", paint(BOLD, remedy)));
        [Some(self.head(cx)), reason, remedy].into_iter().flatten().collect()
    }

    /// What it is and how it stands, then what came of it.
    pub fn render_outcome(&self, cx: &Context) -> Vec<String> {
        // A hold or a failure has been told already, under what needs the user.
        let is_told = matches!(self.job.state(), JobState::Held(_) | JobState::Failed(_));
        let reason = self.reason.clone().filter(|_| !is_told);
        let ran = self.outcome.as_ref().filter(|_| self.job.is_finished()).map(OutcomeRow::summary);
        let facts = [ran, reason].into_iter().flatten().collect::<Vec<_>>().join("; ");
        let said = self.outcome.as_ref().and_then(|it| it.last_message.as_ref());
        let said = said.map(|it| format!("\"{}\"", text::excerpt(it, 130)));
        let below = [Some(facts), said].into_iter().flatten().filter(|it| !it.is_empty());
        [self.head(cx)].into_iter().chain(below.map(|it| wrap(&it, INDENT))).collect()
    }

    fn head(&self, cx: &Context) -> String {
        let (ahead, since) = (self.due.duration_since(cx.now), self.job.since());
        let due = text::time(self.due, cx);
        let (style, when) = match self.job.state() {
            JobState::Scheduled if ahead.is_positive() => {
                (WAITING, format!("in {}, {due}", text::span(ahead)))
            }
            JobState::Scheduled | JobState::Sent => (WAITING, format!("due since {due}")),
            JobState::Held(_) => (HELD, format!("due {due}")),
            JobState::Running { .. } => {
                (GOOD, format!("for {}", text::span(cx.now.duration_since(since))))
            }
            JobState::Failed(_) => (BAD, text::time(since, cx)),
            JobState::Done | JobState::CutShort | JobState::Cancelled(_) => {
                (DIM, text::time(since, cx))
            }
        };
        let label = fit(&messages::label(&self.job), 29);
        format!("  {}  {label} {} {when}", self.id, paint(style, format!("{:9}", self.state)))
    }
}
