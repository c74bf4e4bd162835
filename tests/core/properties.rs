//! chrono writes a time as a harness or a person would, and our parsers, on jiff, read it back.

use auto_continue::core::{FailureKind, Settings, parse, text};
use chrono::{DateTime, Datelike, TimeZone as _};
use chrono_tz::Tz;
use jiff::Timestamp;
use jiff::tz::{TimeZone, TimeZoneDatabase};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const ZONES: [&str; 10] = [
    "UTC",
    "America/New_York",
    "America/St_Johns",
    "America/Santiago",
    "Europe/Berlin",
    "Europe/London",
    "Asia/Kathmandu",
    "Australia/Lord_Howe",
    "Pacific/Chatham",
    "Pacific/Kiritimati",
];

/// Days of 2024 on which one of those zones moves its clocks, and the year's last.
const AWKWARD_DAYS: [i64; 9] = [69, 90, 96, 97, 251, 271, 300, 307, 365];

const YEAR_2024: i64 = 1_704_067_200;
const DAY: i64 = 86_400;

fn moments() -> impl Strategy<Value = i64> {
    let awkward = (prop::sample::select(&AWKWARD_DAYS[..]), -DAY..DAY)
        .prop_map(|(day, offset)| day * DAY + offset);
    prop_oneof![awkward, 0..366 * DAY].prop_map(|offset| YEAR_2024 + offset)
}

fn shown(epoch: i64, zone: &str) -> DateTime<Tz> {
    zone.parse::<Tz>().unwrap().timestamp_opt(epoch, 0).unwrap()
}

fn ours(zone: &str) -> TimeZone {
    TimeZoneDatabase::bundled().get(zone).unwrap()
}

/// Whether `read` is `epoch` to the minute. When the clocks go back, a time names two instants,
/// and the earlier costs only a retry.
fn is_right(read: Option<Timestamp>, epoch: i64, zone: &str) -> bool {
    let minute = epoch - epoch % 60;
    read.is_some_and(|read| {
        read.as_second() <= minute
            && shown(read.as_second(), zone).naive_local() == shown(minute, zone).naive_local()
    })
}

fn reset(text: &str, now: i64, zone: &str) -> Option<Timestamp> {
    let failure = parse::failure(text, Timestamp::from_second(now).unwrap(), &ours(zone));
    failure.reset.filter(|_| failure.kind == FailureKind::UsageLimit).map(|reset| reset.at)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn claude_codes_times_read_back_from_any_zone(
        now in moments(),
        ahead in prop_oneof![1..22 * 3600_i64, 1..7 * DAY],
        zone in prop::sample::select(&ZONES[..]),
        local in prop::sample::select(&ZONES[..]),
    ) {
        let format = if ahead < 22 * 3600 { "%-I:%M%P" } else { "%b %-d, %-I:%M%P" };
        let time = shown(now + ahead, zone).format(format).to_string().replace(":00", "");
        let text = format!("You've hit your limit · resets {time} ({zone})");
        prop_assert!(is_right(reset(&text, now, local), now + ahead, zone), "{text}");
    }

    #[test]
    fn codexs_times_read_back_in_the_local_zone(now in moments(), ahead in 1..8 * DAY, zone in prop::sample::select(&ZONES[..])) {
        let then = shown(now + ahead, zone);
        let ordinal = match then.day() { 1 | 21 | 31 => "st", 2 | 22 => "nd", 3 | 23 => "rd", _ => "th" };
        let same_day = then.date_naive() == shown(now, zone).date_naive();
        let format = if same_day { "%-I:%M %p".to_owned() } else { format!("%b %-d{ordinal}, %Y %-I:%M %p") };
        let text = format!("You’ve hit your usage limit. Try again at {}.", then.format(&format));
        prop_assert!(is_right(reset(&text, now, zone), now + ahead, zone), "{text}");
    }

    #[test]
    fn durations_are_elapsed_time(now in moments(), minutes in 1..10_000_i64, zone in prop::sample::select(&ZONES[..])) {
        let text = format!("Usage limit reached. It will reset in {} days {} hours {} minutes.", minutes / 1440, minutes / 60 % 24, minutes % 60);
        prop_assert_eq!(reset(&text, now, zone).map(|at| at.as_second()), Some(now + minutes * 60));
    }

    #[test]
    fn typed_times_mean_their_next_occurrence(
        now in moments(),
        ahead in 60..22 * 3600_i64,
        zone in prop::sample::select(&ZONES[..]),
        format in prop::sample::select(&["%H:%M", "%-I:%M%P", "%-I:%M %p", "%Y-%m-%dT%H:%M:00%:z"][..]),
    ) {
        let text = shown(now + ahead, zone).format(format).to_string();
        let read = parse::moment(&text, Timestamp::from_second(now).unwrap(), &ours(zone)).ok().map(|it| it.moment.at);
        prop_assert!(is_right(read, now + ahead, zone) && read.unwrap().as_second() >= now, "{text}");
    }

    #[test]
    fn any_line_can_be_sent_as_it_is(line in "[^\\s](\\PC|\n){0,30}") {
        let read = parse::command(&format!("-- {line}"), Timestamp::UNIX_EPOCH, &TimeZone::UTC);
        prop_assert!(matches!(&read, Ok(parse::Typed::Queue(it)) if it.text == line && it.when == parse::When::Now), "{read:?}");
    }

    #[test]
    fn a_prompt_is_always_the_end_of_its_line(line in "((at|in|@|—|--at|=|“|3|pm|:30|2h|tonight|reset|é|９|,|transfer) ?){0,8}") {
        if let Ok(parse::Typed::Queue(request)) = parse::command(&line, Timestamp::UNIX_EPOCH, &TimeZone::UTC) {
            prop_assert!(line.ends_with(&request.text));
        }
    }

    #[test]
    fn no_damage_further_down_loses_a_setting(rest in "(\\[|\\]|\"|'''|=|\\{|,|\n|\r|send|notify|claude|é|\\.|#| |1){0,24}") {
        let text = format!("retries = 7\n{rest}");
        let (settings, problems) = Settings::parse(&text);
        prop_assert_eq!(settings.retries.get(), 7);
        prop_assert!(problems.iter().all(|it| it.starts_with("line ") && !it.starts_with("line 1:")), "{problems:?}");
    }

    #[test]
    fn an_excerpt_is_short_and_holds_no_control_character(text in "(\\PC|[\x00-\x1f\x7f-\u{9f}]|\x1b\\[31m){0,40}", most in 1..30_usize) {
        let excerpt = text::excerpt(&text, most);
        prop_assert!(excerpt.chars().count() <= most && !excerpt.contains(char::is_control));
    }
}
