//! Typed commands, times and settings: a prompt is always the end of the line, untouched.
#![no_main]

use auto_continue::core::{Settings, parse};
use jiff::tz::TimeZone;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let now = "2027-12-31T23:30:00Z".parse().unwrap();
    let arguments = parse::arguments(text).unwrap_or_else(|| text.to_owned());
    if let Ok(parse::Typed::Queue(request)) = parse::command(&arguments, now, &TimeZone::UTC) {
        assert!(arguments.ends_with(&request.text));
    }
    let _ = parse::moment_before(text, now, &TimeZone::UTC);
    let _ = Settings::parse(&format!("quiet_hours = '{text}'"));
});
