//! A session's night as a bar, one cell for each slice of time.

use anstyle::Style;
use jiff::Timestamp;

use super::terminal::{DIM, GOOD, HELD, WAITING, paint};
use crate::core::{Context, Phase, Span, seconds, text};

const CELLS: i32 = 76;

/// Each phase has a glyph of its own, so that the timeline reads without colour.
fn look(phase: Phase) -> (&'static str, Style, &'static str) {
    match phase {
        Phase::Working => ("█", Style::new(), "working"),
        Phase::Limited => ("░", WAITING, "limited"),
        Phase::Resumed => ("▓", GOOD, "resumed"),
        Phase::Held => ("×", HELD, "held"),
    }
}

/// Each span gets at least one cell, so that a short turn in a long night still shows.
pub fn bar(spans: &[Span], start: Timestamp, end: Timestamp) -> String {
    let whole = end.duration_since(start).max(seconds(1));
    let cell = |at: Timestamp| {
        (at.duration_since(start).div_duration_f64(whole) * f64::from(CELLS)).round() as i32
    };
    let (mut bar, mut drawn) = ("  ".to_owned(), 0);
    for (span, later) in spans.iter().zip((0..spans.len() as i32).rev()) {
        let last = CELLS - later;
        let from = cell(span.from).clamp(drawn, last - 1);
        let to = cell(span.to.unwrap_or(end)).clamp(from + 1, last);
        let (glyph, style, _) = look(span.phase);
        bar += &paint(DIM, "·".repeat((from - drawn) as usize));
        bar += &paint(style, glyph.repeat((to - from) as usize));
        drawn = to;
    }
    bar + &paint(DIM, "·".repeat((CELLS - drawn) as usize))
}

/// The times at the two ends of the bars, and what the glyphs mean.
pub fn legend(start: Timestamp, cx: &Context) -> String {
    let (from, to) = (text::time(start, cx), text::time(cx.now, cx));
    let axis = paint(DIM, format!("  {from}{to:>width$}", width = CELLS as usize - from.len()));
    let phases = [Phase::Working, Phase::Limited, Phase::Resumed, Phase::Held].map(look);
    format!(
        "{axis}\n  {}",
        phases.map(|(glyph, style, name)| format!("{} {name}", paint(style, glyph))).join("   ")
    )
}
