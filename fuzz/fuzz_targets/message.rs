//! Error messages: a reset, if one is read, is a time that the rules can do sums with.
#![no_main]

use auto_continue::core::{parse, text::steers_terminal};
use jiff::tz::{TimeZone, TimeZoneDatabase};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let zone = TimeZoneDatabase::bundled().get("America/Santiago").unwrap();
    let failure = parse::failure(text, "2027-04-04T02:30:00Z".parse().unwrap(), &zone);
    let year = failure.reset.map(|reset| TimeZone::UTC.to_datetime(reset.at).year());
    assert!(year.is_none_or(|year| (1999..=2100).contains(&year)));
    assert!(!failure.message.contains(steers_terminal));
});
