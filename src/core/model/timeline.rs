//! What a session was doing, and when: for the report, and to tell a neighbour from a successor.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::minutes;

/// A hook reads and writes the whole timeline, so it must not grow with history.
const MOST_SPANS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Timeline(Vec<Span>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    pub phase: Phase,
    #[schemars(with = "String")]
    pub from: Timestamp,
    /// Absent while it lasts.
    #[schemars(with = "Option<String>")]
    pub to: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Working,
    Limited,
    Resumed,
    Held,
}

impl Timeline {
    pub fn spans(&self) -> &[Span] {
        &self.0
    }

    pub fn current(&self) -> Option<Phase> {
        self.0.last().filter(|span| span.to.is_none()).map(|span| span.phase)
    }

    /// Ends the span that is open, if any.
    pub fn end(&mut self, at: Timestamp) {
        if let Some(span) = self.0.last_mut() {
            span.to.get_or_insert(at.max(span.from));
        }
    }

    /// Begins a span. Turns a few minutes apart make one.
    pub fn begin(&mut self, phase: Phase, at: Timestamp) {
        self.end(at);
        match self.0.last_mut() {
            Some(last) if last.phase == phase && last.to >= Some(at - minutes(5)) => last.to = None,
            _ => self.0.push(Span { phase, from: at, to: None }),
        }
        self.0.drain(..self.0.len().saturating_sub(MOST_SPANS));
    }

    pub fn was_limited_after(&self, at: Timestamp) -> bool {
        self.0.iter().any(|span| span.phase == Phase::Limited && span.to.is_none_or(|to| to > at))
    }

    pub fn had_a_turn_between(&self, from: Timestamp, to: Timestamp) -> bool {
        self.0.iter().any(|span| {
            matches!(span.phase, Phase::Working | Phase::Resumed)
                && span.from <= to
                && span.to.is_none_or(|end| end >= from)
        })
    }
}
