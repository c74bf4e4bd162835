//! How far off the forecast is, on simulated days of bursty work.

use auto_continue::core::forecast::{Forecast, Reading, forecast};
use auto_continue::core::{UsageWindow, minutes};
use fastrand::Rng;

use crate::desk::at;

const LENGTH: i64 = 300;

fn reading(minute: i64, used_percent: u8) -> Reading {
    let window = UsageWindow { minutes: LENGTH as u32, used_percent, resets_at: at("05:00") };
    Reading { at: at("00:00") + minutes(minute), window }
}

/// One five-hour window. Bursts of 5 to 60 minutes alternate with pauses, of which one in five is a
/// long break. The pace differs eightfold between days and sixfold between one day's bursts, and
/// nothing is reported in a pause. Returns the readings, and the minute at which it filled.
fn bursty_window(rng: &mut Rng) -> (Vec<Reading>, Option<i64>) {
    let pace = 0.25 * 8_f64.powf(rng.f64());
    let (mut readings, mut used, mut minute) = (Vec::new(), 0.0, 0);
    while minute < LENGTH {
        let (rate, end) = (pace * 0.4 * 6_f64.powf(rng.f64()), minute + rng.i64(5..=60));
        while minute < end.min(LENGTH) {
            (used, minute) = (used + rate * 2.0 * rng.f64(), minute + 1);
            if used >= 100.0 {
                return (readings, Some(minute));
            } else if rng.u8(..3) == 0 {
                readings.push(reading(minute, used as u8));
            }
        }
        minute += if rng.u8(..5) == 0 { rng.i64(30..=120) } else { rng.i64(2..=20) };
    }
    (readings, None)
}

/// `docs/commands.md` quotes these figures. `--nocapture` prints them.
#[test]
fn its_error_on_bursty_days_is_what_the_manual_says() {
    let mut rng = Rng::with_seed(1);
    let (mut errors, mut forecasts, mut right) = (Vec::new(), 0, 0);
    for _ in 0..2000 {
        let (readings, filled) = bursty_window(&mut rng);
        for minute in (10..filled.unwrap_or(LENGTH)).step_by(10) {
            let now = at("00:00") + minutes(minute);
            let known = &readings[..readings.partition_point(|it| it.at <= now)];
            let Some(said) = known.last().and_then(|it| forecast(&it.window, known, now)) else {
                continue;
            };
            forecasts += 1;
            right += usize::from(filled.is_some() == (said != Forecast::LastsUntilReset));
            if let (Forecast::FillsAt(time), Some(filled)) = (said, filled) {
                errors.push((time.duration_since(at("00:00")).as_mins() - filled).abs());
            }
        }
    }
    errors.sort_unstable();
    let figures =
        (100 * right / forecasts, errors[errors.len() / 2], errors[errors.len() * 9 / 10]);
    assert_eq!(
        figures,
        (82, 25, 92),
        "percent right about filling; median and 90th percentile minutes off"
    );
}

#[test]
fn steady_use_is_forecast_exactly_and_too_little_data_not_at_all() {
    let of = |readings: &[Reading]| {
        let last = readings.last().unwrap();
        forecast(&last.window, readings, last.at)
    };
    assert_eq!(
        of(&[reading(0, 0), reading(10, 10), reading(20, 20)]),
        Some(Forecast::FillsAt(at("01:40")))
    );
    assert_eq!(
        of(&[reading(0, 0), reading(30, 2), reading(60, 4)]),
        Some(Forecast::LastsUntilReset)
    );
    assert_eq!(of(&[reading(0, 0), reading(20, 20)]), None);
    assert_eq!(of(&[reading(0, 0), reading(1, 10), reading(2, 20)]), None);
    assert_eq!(of(&[reading(0, 5), reading(20, 5), reading(40, 6)]), None);
}
