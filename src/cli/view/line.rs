//! One line for a status bar. It is made from the index alone, so that it reads no session.

use jiff::Timestamp;

use crate::core::{Context, hours, text};
use crate::store::{JobMark, Stage};

/// `None` if nothing is pending. What needs the user comes first, since a bar may cut the line.
pub fn render(jobs: &[JobMark], context: impl FnOnce() -> Context) -> Option<String> {
    let in_stage = |stage| jobs.iter().filter(move |job| job.stage == stage);
    let names = [
        (Stage::Asking, "to approve"),
        (Stage::Held, "held"),
        (Stage::Running, "running"),
        (Stage::Scheduled, "scheduled"),
    ];
    let counts = names.map(|(stage, name)| (in_stage(stage).count(), name));
    let parts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, name)| format!("{count} {name}"))
        .collect();
    // A job that is due already waits for something other than its time.
    let now = Timestamp::now();
    let next = in_stage(Stage::Scheduled).map(|job| job.due).filter(|due| *due > now).min();
    let next = next.map(|due| match context() {
        cx if due.duration_since(now) < hours(24) => {
            format!(", next {}", cx.zone().to_datetime(due).strftime("%H:%M"))
        }
        cx => format!(", next {}", text::time(due, &cx)),
    });
    (!parts.is_empty()).then(|| parts.join(" · ") + &next.unwrap_or_default())
}
