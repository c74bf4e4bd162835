//! The time and the settings under which a rule is applied.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::core::{RunSettings, Settings};

#[derive(Clone)]
pub struct Context {
    pub now: Timestamp,
    /// Finds the zone that a value of `TZ` means. It is a function, because a lookup costs as much
    /// as the rest of a healthy hook.
    pub find_zone: fn(Option<&str>) -> TimeZone,
    /// The `TZ` of whoever reads the messages.
    pub tz: Option<String>,
    pub settings: Settings,
    /// What is wrong with the settings, if anything. The keys that could be read still apply, and
    /// jobs are held.
    pub broken: Option<String>,
}

impl Context {
    /// This context with the `AC_*` variables that were in force for a session.
    pub fn within(&self, session: &RunSettings) -> Self {
        let mut cx = self.clone();
        if let Err(problem) = cx.settings.apply(&session.variables) {
            cx.broken.get_or_insert(problem);
        }
        cx
    }

    pub fn at(&self, now: Timestamp) -> Self {
        Self { now, ..self.clone() }
    }

    /// The reader's zone, for messages and for times that they type.
    pub fn zone(&self) -> TimeZone {
        (self.find_zone)(self.tz.as_deref())
    }

    /// A session's own zone, for its quiet hours and daily times.
    pub fn zone_of(&self, session: &RunSettings) -> TimeZone {
        (self.find_zone)(session.launch.tz())
    }

    /// Whether `span` has passed since `start`. A clock set back by more than `span` counts too,
    /// so that no timeout outlasts a jump.
    pub fn elapsed(&self, start: Timestamp, span: SignedDuration) -> bool {
        self.now.duration_since(start).abs() >= span
    }
}
