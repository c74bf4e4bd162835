//! Jobs whose time passed while the machine slept, and clocks that are set back.

use jiff::{SignedDuration, Timestamp};

use super::{daily, warmup};
use crate::core::{Context, Delay, DelayCause, Due, Hold, Job, Session, hours, minutes};

const LATE: SignedDuration = minutes(30);
const NOTICE: SignedDuration = minutes(5);

/// How long a job has been due with nobody there to send it.
fn lateness(session: &Session, job: &Job, now: Timestamp) -> SignedDuration {
    now.duration_since(session.earliest(job).max(job.asked()).max(session.queue().watched_to()))
}

/// By the time that a late job could go, the user may have moved on. So it gives notice first, or is held.
pub fn delay_or_hold(session: &mut Session, cx: &Context) {
    let allowance = LATE.min(cx.settings.stale_after.max(NOTICE * 2));
    while let Some(job) = session.queue().head().filter(|job| !job.is_forced()) {
        let (id, late_by) = (job.id().clone(), lateness(session, job, cx.now));
        let missed_its_day =
            job.repeat().is_some() && late_by > cx.settings.stale_after.min(hours(12));
        if late_by <= allowance {
            break;
        } else if warmup::finish_if_warmup(
            session,
            &id,
            "missed: nothing was running at that time",
            cx,
        ) {
            continue;
        } else if missed_its_day {
            daily::skip_to_next(session, &id, cx);
        } else if late_by > cx.settings.stale_after {
            session.edit_job(&id, |job| job.put_on_hold(Hold::Stale, cx.now));
        } else {
            let notice = Delay { until: cx.now + NOTICE, cause: DelayCause::Late };
            session.edit_job(&id, |job| job.set_delay(Some(notice)));
        }
    }
    let is_watching = session.queue().head().is_some_and(|job| session.earliest(job) <= cx.now);
    if is_watching && cx.now.duration_since(session.queue().watched_to()) >= NOTICE {
        session.queue_mut().watch_until(cx.now);
    }
}

/// If the clock has been set back, what was meant as "now" or "in a minute" moves with it.
pub fn follow_the_clock(session: &mut Session, cx: &Context) {
    let ahead = |at: Timestamp| Some(at.duration_since(cx.now)).filter(|by| *by > minutes(1));
    let jump = session.stop().and_then(|stop| ahead(stop.at()));
    if let Some(by) = jump {
        session.edit_stop(|stop| stop.move_back(by));
    }
    for job in session.queue_mut().jobs_mut().filter(|job| job.is_waiting()) {
        if matches!(job.due(), Due::Asap(at) if at > cx.now) {
            job.set_due(Due::Asap(cx.now));
        }
        let Some(delay) = job.delay() else { continue };
        let until = match delay.cause {
            DelayCause::Refused => delay.until - jump.unwrap_or_default(),
            DelayCause::Late | DelayCause::NoWindow => delay.until.min(cx.now + NOTICE),
        };
        job.set_delay(Some(Delay { until, ..delay }));
    }
}
