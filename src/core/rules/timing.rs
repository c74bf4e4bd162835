//! How long to wait after a refusal.

use jiff::SignedDuration;

use crate::core::{Cause, Context, Failure, Moment, Timing, hours, minutes, seconds};

/// What is known of the refusals that came before this one.
pub struct Earlier {
    /// The reset that the stop before named.
    pub reset: Option<Moment>,
    /// The job's attempts so far, if this turn was one that got no answer.
    pub attempts: Option<u32>,
    /// Limits in a row, this one included, that named no reset.
    pub blind_waits: u8,
    pub streak: u8,
}

pub fn after(failure: &Failure, earlier: &Earlier, cx: &Context) -> Timing {
    let reset = match (failure.reset, earlier.reset) {
        (Some(new), Some(old)) if earlier.attempts.is_some() && is_same_clock_time(new, old) => {
            Some(old)
        }
        (new, _) => new,
    };
    let cause = if failure.is_limit() { Cause::Limit { reset } } else { Cause::Overload };
    let wait = |span| Timing { cause, lifts_at: failure.at + span, ready_at: failure.at + span };
    match reset {
        Some(reset)
            if reset.at > failure.at || failure.is_limit() && earlier.attempts.is_none() =>
        {
            Timing { cause, lifts_at: reset.at, ready_at: cx.settings.padded(reset) }
        }
        None if failure.is_limit() => {
            let doublings = earlier.blind_waits.saturating_sub(1).min(16);
            wait(seconds(i64::from(cx.settings.blind_sec) << doublings).min(hours(7 * 24)))
        }
        _ => wait(back_off(earlier.attempts.unwrap_or(u32::from(earlier.streak) + 1))),
    }
}

/// A reset that is late still says "resets 3pm" after 3pm, which would read as tomorrow's.
fn is_same_clock_time(new: Moment, known: Moment) -> bool {
    !new.exact && (new.at.duration_since(known.at) - hours(24)).abs() <= minutes(1)
}

fn back_off(attempts: u32) -> SignedDuration {
    minutes(match attempts {
        0 | 1 => 1,
        2 => 5,
        _ => 20,
    })
}
