//! The night at a glance, with what needs the user first.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::job::JobRow;
use super::session::{self, SessionRow, common_problems};
use super::terminal::{BOLD, DIM, paint, to_the_second, wrap};
use super::timeline;
use crate::app::Overview;
use crate::core::{
    Context, Job, JobState, Phase, Session, Span, World, messages, seconds, text, troubles,
};
use crate::store::Store;

/// The output of `report --json`.
#[derive(Default, Serialize, JsonSchema)]
pub struct Night {
    #[schemars(with = "String")]
    since: Timestamp,
    sessions: Vec<Story>,
    /// Summed over the sessions.
    waited_seconds: i64,
    resumes: usize,
    reread_tokens: u64,
    /// What needs the user now, a sentence each.
    needs_you: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Story {
    #[serde(flatten)]
    session: SessionRow,
    timeline: Vec<Span>,
    jobs: Vec<JobRow>,
    /// The shell command that reopens it.
    reopen: Option<String>,
}

impl Night {
    pub fn of(overview: &Overview, store: &Store, since: Timestamp) -> Self {
        let mut night = Self {
            since: to_the_second(since),
            needs_you: common_problems(overview, store, since),
            ..Self::default()
        };
        overview
            .world
            .sessions()
            .for_each(|session| night.add(&overview.world, session, &overview.cx));
        night.sessions.sort_by_key(|story| story.timeline.first().map(|span| span.from));
        night
    }

    fn add(&mut self, world: &World, session: &Session, cx: &Context) {
        let (since, queue) = (self.since, session.queue());
        let spans =
            session.timeline().spans().iter().filter(|span| span.to.is_none_or(|to| to >= since));
        let timeline: Vec<_> =
            spans.map(|span| Span { from: span.from.max(since), ..*span }).collect();
        let mut jobs: Vec<_> =
            queue.jobs().iter().filter(|job| job.is_finished() && job.since() >= since).collect();
        jobs.sort_by_key(|job| job.since());
        jobs.extend(queue.in_flight().into_iter().chain(queue.waiting()));
        let troubles = troubles(session, since);
        let has_news = |job: &&Job| !job.is_scheduled() || job.attempts() > 0;
        if troubles.is_empty()
            && !jobs.iter().any(has_news)
            && timeline.iter().all(|span| span.phase == Phase::Working)
        {
            return;
        }

        let limited = timeline.iter().filter(|span| span.phase == Phase::Limited);
        self.waited_seconds += limited
            .map(|span| span.to.unwrap_or(cx.now).duration_since(span.from).as_secs())
            .sum::<i64>();
        let ran = |job: &&&Job| {
            matches!(job.state(), JobState::Done | JobState::CutShort | JobState::Running { .. })
                && !job.is_warmup()
        };
        self.resumes += jobs.iter().filter(ran).count();
        self.reread_tokens += jobs.iter().filter(ran).filter_map(|job| job.tokens()).sum::<u64>();
        let lines = troubles
            .iter()
            .map(|it| messages::trouble(world, session, it, &cx.within(session.settings())));
        self.needs_you.extend(lines.map(|line| format!("{}: {line}", messages::project(session))));
        self.sessions.push(Story {
            session: SessionRow::of(session),
            timeline,
            jobs: jobs.into_iter().map(|job| JobRow::of(world, session, job, cx)).collect(),
            reopen: session::reopen(session),
        });
    }

    pub fn render(&self, cx: &Context) -> String {
        let mut needs = vec![paint(
            BOLD,
            if self.needs_you.is_empty() { "Nothing needs you." } else { "Needs you" },
        )];
        needs.extend(
            self.needs_you.iter().map(|line| format!("  • {}", wrap(line, "    ").trim_start())),
        );
        let mut blocks = vec![needs.join("\n")];
        if self.sessions.is_empty() {
            blocks.push(format!(
                "No limit was hit and no job ran since {}.",
                text::time(self.since, cx)
            ));
        } else {
            blocks.extend(self.sessions.iter().map(|story| story.render(cx)));
            blocks.extend(self.timelines(cx).into_iter().chain([self.totals()]));
        }
        blocks.join("\n\n")
    }

    /// The sessions' bars under each other, on one scale.
    fn timelines(&self, cx: &Context) -> Option<String> {
        let start = self.sessions.iter().filter_map(|it| Some(it.timeline.first()?.from)).min()?;
        let drawn = self.sessions.iter().filter(|it| !it.timeline.is_empty());
        let bars = drawn.flat_map(|it| {
            [
                it.session.heading(80).trim_end().to_owned(),
                timeline::bar(&it.timeline, start, cx.now),
            ]
        });
        Some(bars.chain([timeline::legend(start, cx)]).collect::<Vec<_>>().join("\n"))
    }

    fn totals(&self) -> String {
        let ran = if self.resumes == 1 {
            "1 job ran".to_owned()
        } else {
            format!("{} jobs ran", self.resumes)
        };
        let cost = match self.reread_tokens {
            0 => String::new(),
            tokens => format!(", re-reading about {} tokens", text::tokens(tokens)),
        };
        let has_waited = |it: &&Story| it.timeline.iter().any(|span| span.phase == Phase::Limited);
        let summed = match self.sessions.iter().filter(has_waited).count() {
            0 | 1 => String::new(),
            count => format!(", summed over {count} sessions"),
        };
        let waited = text::span(seconds(self.waited_seconds));
        wrap(&format!("Waited {waited} on limits{summed}. {ran}{cost}."), "")
    }
}

impl Story {
    fn render(&self, cx: &Context) -> String {
        let mut lines = vec![self.session.heading(80).trim_end().to_owned()];
        lines.extend(self.jobs.iter().flat_map(|job| job.render_outcome(cx)));
        lines.extend(
            self.reopen.as_ref().map(|it| {
                format!("  {} {}", paint(DIM, "reopen:"), session::fold(it, "          "))
            }),
        );
        lines.join("\n")
    }
}
