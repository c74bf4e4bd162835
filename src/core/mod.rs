//! Every rule of the product, as pure functions.
//!
//! Nothing here does I/O or reads the clock. The rest of the program loads a [`World`], hands it
//! one input with a [`Context`], and saves the result. There are three inputs:
//!
//! - [`World::observe`]: something happened in a harness.
//! - [`World::obey`]: the user asked for something.
//! - [`World::next_step`]: a resumer asks what to do.
//!
//! What to tell the user follows from the change alone: see [`messages::news`].

mod event;
pub mod messages;
mod model;
pub mod parse;
mod rules;
mod settings;

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

pub use event::*;
pub use model::*;
pub use rules::*;
pub use settings::{ArmMode, Fallback, QuietHours, SettingRow, SettingSource, Settings};

/// The sessions and accounts that the rules may look at and change.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct World {
    pub sessions: BTreeMap<SessionKey, Session>,
    pub accounts: Accounts,
}

/// The time and the settings under which a rule is applied.
#[derive(Clone)]
pub struct Context {
    pub now: Timestamp,
    /// A function, because looking the zone up costs as much as the rest of a healthy hook.
    pub zone: fn() -> TimeZone,
    pub settings: Settings,
    /// Why the settings could not be read. `settings` then holds the defaults, and jobs are held.
    pub broken: Option<String>,
}

impl Context {
    /// This context with the `AC_*` variables that were in force for `session`.
    pub fn within(&self, session: &Session) -> Context {
        let mut cx = self.clone();
        if let Err(problem) = cx.settings.apply(&session.setup.variables) {
            cx.broken.get_or_insert(problem);
        }
        cx
    }

    /// Whether `span` has passed since `start`. A clock set back by more than `span` counts too,
    /// so that no timeout outlasts a jump.
    fn elapsed(&self, start: Timestamp, span: SignedDuration) -> bool {
        self.now.duration_since(start).abs() >= span
    }
}

const fn seconds(n: i64) -> SignedDuration {
    SignedDuration::from_secs(n)
}

const fn minutes(n: i64) -> SignedDuration {
    SignedDuration::from_mins(n)
}

const fn hours(n: i64) -> SignedDuration {
    SignedDuration::from_hours(n)
}
