//! From the parts of a time to the instant that they mean.

use jiff::civil::{Date, Time, Weekday};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{Timestamp, ToSpan};

use crate::core::Moment;

#[derive(Clone, Debug, Default)]
pub struct Parts {
    pub day: Option<Day>,
    /// The time of day, and whether it counts seconds.
    pub clock: Option<(Time, bool)>,
    pub zone: Option<TimeZone>,
}

#[derive(Clone, Copy, Debug)]
pub enum Day {
    /// Today or tomorrow.
    Ahead(i8),
    Weekday(Weekday),
    Date {
        year: Option<i16>,
        month: i8,
        day: i8,
    },
}

impl Parts {
    pub fn has_date(&self) -> bool {
        matches!(self.day, Some(Day::Date { .. }))
    }

    pub fn wants_zone(&self) -> bool {
        self.zone.is_none() && (self.clock.is_some() || self.day.is_some())
    }

    /// The first instant from `earliest` on that fits. A time that can only mean the past, such as
    /// a full date or last week's `Jan 5`, is returned as it is.
    pub fn first_from(
        &self,
        earliest: Timestamp,
        now: Timestamp,
        local: &TimeZone,
    ) -> Option<Moment> {
        let zone = self.zone.as_ref().unwrap_or(local);
        let today = zone.to_datetime(now).date();
        let (time, exact) = self.clock.unwrap_or_default();
        let around = || (-1..=7).filter_map(|n: i64| today.checked_add(n.days()).ok());
        let dates: Vec<Date> = match self.day {
            None => around().collect(),
            Some(Day::Weekday(weekday)) => {
                around().filter(|date| date.weekday() == weekday).collect()
            }
            Some(Day::Ahead(days)) => vec![today.checked_add(days.days()).ok()?],
            Some(Day::Date { year: Some(year), month, day }) => {
                vec![Date::new(year, month, day).ok().filter(|_| (2000..2100).contains(&year))?]
            }
            Some(Day::Date { year: None, month, day }) => {
                let years = (-1..=1).filter_map(|n| Date::new(today.year() + n, month, day).ok());
                let a_month_ago = today.checked_sub(1.month()).ok()?;
                years.filter(|date| *date > a_month_ago).take(1).collect()
            }
        };
        let instants: Vec<_> =
            dates.into_iter().flat_map(|date| instants(date, time, zone)).collect();
        let at = instants.iter().find(|at| **at >= earliest).or(instants.last())?;
        Some(Moment { at: *at, exact })
    }
}

/// The instants that show `time` on `date`: two when the clocks go back over it.
fn instants(date: Date, time: Time, zone: &TimeZone) -> impl Iterator<Item = Timestamp> + use<> {
    let civil = zone.to_ambiguous_timestamp(date.to_datetime(time));
    let repeated = matches!(civil.offset(), AmbiguousOffset::Fold { .. });
    [civil.compatible().ok(), civil.later().ok().filter(|_| repeated)].into_iter().flatten()
}

/// The first instant after `now` at which the clock shows `time`.
pub fn next_occurrence(time: Time, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let parts = Parts { clock: Some((time, false)), ..Parts::default() };
    Some(parts.first_from(now + 1.nanosecond(), now, zone)?.at)
}
