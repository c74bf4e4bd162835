//! The night at a glance.

use anstyle::Style;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use super::list::{JobRow, SessionRow};
use super::{BOLD, DIM, GOOD, HELD, WAITING, paint, to_the_second, wrap};
use crate::core::{
    Context, Fate, Job, JobState, Phase, Session, SessionState, Span, World, messages,
};
use crate::{harness, os};

const CELLS: i32 = 76;

/// Each phase has a glyph of its own, so that the timeline reads without colour.
const PHASES: [(Phase, &str, Style, &str); 4] = [
    (Phase::Working, "█", Style::new(), "working"),
    (Phase::Limited, "░", WAITING, "limited"),
    (Phase::Resumed, "▓", GOOD, "resumed"),
    (Phase::Held, "×", HELD, "held"),
];

/// The output of `report --json`.
#[derive(Serialize, JsonSchema)]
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

fn timeline(session: &Session, since: Timestamp) -> Vec<Span> {
    let spans = session.timeline.spans().iter().filter(|span| span.to.is_none_or(|to| to >= since));
    spans.map(|span| Span { from: span.from.max(since), ..*span }).collect()
}

fn reopen(session: &Session) -> String {
    let adapter = harness::adapter(session.key.harness);
    let directory =
        os::quote(&session.setup.directory.as_str().replace(messages::steers_terminal, "?"));
    format!(
        "cd {directory} && {} {} {}",
        adapter.environment().program,
        adapter.reopen(),
        session.key.id()
    )
}

impl Night {
    pub fn of(world: &World, since: Timestamp, cx: &Context) -> Self {
        let since = to_the_second(since);
        let mut night = Self {
            since,
            sessions: vec![],
            waited_seconds: 0,
            resumes: 0,
            reread_tokens: 0,
            needs_you: vec![],
        };
        for session in world.sessions.values() {
            let timeline = timeline(session, since);
            let jobs: Vec<_> = session
                .jobs
                .iter()
                .filter(|job| !job.is_finished() || job.since >= since)
                .collect();
            let has_news = |job: &&Job| job.state != JobState::Scheduled || job.attempts > 0;
            if !jobs.iter().any(has_news)
                && timeline.iter().all(|span| span.phase == Phase::Working)
            {
                continue;
            }
            let limited = timeline.iter().filter(|span| span.phase == Phase::Limited);
            night.waited_seconds += limited
                .map(|span| span.to.unwrap_or(cx.now).duration_since(span.from).as_secs())
                .sum::<i64>();
            let ran = |job: &&&Job| {
                matches!(job.state, JobState::Done | JobState::Running { .. })
                    && !session.key.is_warmup()
            };
            night.resumes += jobs.iter().filter(ran).count();
            night.reread_tokens +=
                jobs.iter().filter(ran).filter_map(|job| job.tokens).sum::<u64>();

            let stuck = jobs.iter().filter(|job| {
                job.hold().is_some()
                    || job.needs_approval()
                    || matches!(job.state, JobState::Failed(_))
            });
            let lines =
                stuck.map(|job| messages::job_line(world, session, job, messages::SHELL, cx));
            let lines =
                lines.chain((session.state() == SessionState::Capped).then(messages::capped));
            let left = session
                .live_stop()
                .filter(|stop| stop.fate == Fate::Open && session.pending().next().is_none());
            let arm = format!("{} on --session {}", messages::SHELL, session.key.short());
            let lines = lines.chain(left.map(|stop| {
                format!(
                    "stopped at {}, and is not armed. To resume it: {arm}",
                    messages::time(stop.at, cx)
                )
            }));
            night
                .needs_you
                .extend(lines.map(|line| format!("{}: {line}", messages::project(session))));
            night.sessions.push(Story {
                session: SessionRow::of(session),
                timeline,
                jobs: jobs.into_iter().map(|job| JobRow::of(world, session, job, cx)).collect(),
                reopen: (!session.key.is_warmup()).then(|| reopen(session)),
            });
        }
        night.sessions.sort_by_key(|story| story.timeline.first().map(|span| span.from));
        night
    }

    pub fn render(&self, cx: &Context) -> String {
        if self.sessions.is_empty() {
            return format!(
                "No limit was hit and no job ran since {}.",
                messages::time(self.since, cx)
            );
        }
        let start = self
            .sessions
            .iter()
            .filter_map(|it| Some(it.timeline.first()?.from))
            .min()
            .unwrap_or(self.since);
        let mut lines = Vec::new();
        for story in &self.sessions {
            lines.push(story.session.heading(80).trim_end().to_owned());
            lines.extend(
                (!story.timeline.is_empty())
                    .then(|| format!("  {}", bar(&story.timeline, start, cx.now))),
            );
        }
        let (from, to) = (messages::time(start, cx), messages::time(cx.now, cx));
        lines
            .push(paint(DIM, format!("  {from}{to:>width$}", width = CELLS as usize - from.len())));
        lines.push(format!(
            "  {}",
            PHASES
                .map(|(_, glyph, style, name)| format!("{} {name}", paint(style, glyph)))
                .join("   ")
        ));

        let jobs = self
            .sessions
            .iter()
            .flat_map(|story| story.jobs.iter().map(|job| job.summary(&story.session, cx)));
        let jobs: Vec<_> = jobs.collect();
        lines.extend((!jobs.is_empty()).then(|| paint(BOLD, "\nJobs")));
        lines.extend(jobs);

        let ran = if self.resumes == 1 {
            "1 job ran".to_owned()
        } else {
            format!("{} jobs ran", self.resumes)
        };
        let cost = match self.reread_tokens {
            0 => String::new(),
            tokens => format!(", re-reading about {} tokens", messages::tokens(tokens)),
        };
        let waited = messages::span(SignedDuration::from_secs(self.waited_seconds));
        lines.push(format!("\nWaited {waited} on limits. {ran}{cost}."));
        lines.push(paint(
            BOLD,
            if self.needs_you.is_empty() { "\nNothing needs you." } else { "\nNeeds you" },
        ));
        lines.extend(
            self.needs_you.iter().map(|line| format!("  • {}", wrap(line, "    ").trim_start())),
        );

        let reopen: Vec<_> =
            self.sessions.iter().filter_map(|story| story.reopen.as_ref()).collect();
        lines.extend((!reopen.is_empty()).then(|| paint(BOLD, "\nTo reopen")));
        // A shell reads on after `&&`, so a command that is split there can still be pasted.
        let split = |it: &str| {
            if it.len() > 78 {
                it.rsplit_once(" && ").map(|(cd, open)| format!("{cd} &&\n    {open}"))
            } else {
                None
            }
        };
        lines.extend(
            reopen
                .into_iter()
                .map(|command| format!("  {}", split(command).unwrap_or(command.clone()))),
        );
        lines.join("\n")
    }
}

/// Each span gets at least one cell, so that a short turn in a long night still shows.
fn bar(spans: &[Span], start: Timestamp, end: Timestamp) -> String {
    let whole = end.duration_since(start).max(SignedDuration::from_secs(1));
    let cell = |at: Timestamp| {
        (at.duration_since(start).div_duration_f64(whole) * f64::from(CELLS)).round() as i32
    };
    let (mut bar, mut drawn) = (String::new(), 0);
    for (span, later) in spans.iter().zip((0..spans.len() as i32).rev()) {
        let last = CELLS - later;
        let from = cell(span.from).clamp(drawn, last - 1);
        let to = cell(span.to.unwrap_or(end)).clamp(from + 1, last);
        let (_, glyph, style, _) = PHASES[span.phase as usize];
        bar += &paint(DIM, "·".repeat((from - drawn) as usize));
        bar += &paint(style, glyph.repeat((to - from) as usize));
        drawn = to;
    }
    bar + &paint(DIM, "·".repeat((CELLS - drawn) as usize))
}
