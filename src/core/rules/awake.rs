//! When the machine is kept from going to sleep.

use jiff::{SignedDuration, Timestamp};

use crate::core::{Context, hours};

const SOON: SignedDuration = hours(8);

/// `first_due` is the earliest time among the jobs that are scheduled or running. `on_mains_power` is
/// asked last, since that may start a process.
pub fn keeps_awake(
    first_due: Option<Timestamp>,
    on_mains_power: fn() -> bool,
    cx: &Context,
) -> bool {
    cx.settings.keep_awake && first_due.is_some_and(|due| due <= cx.now + SOON) && on_mains_power()
}
