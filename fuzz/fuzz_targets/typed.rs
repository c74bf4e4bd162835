//! Typed commands, times and settings: a prompt is always the end of the line, untouched.
#![no_main]

use auto_continue::core::{Command, Context, Settings, parse};
use jiff::tz::TimeZone;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let now = "2027-12-31T23:30:00Z".parse().unwrap();
    let cx = Context { now, zone: || TimeZone::UTC, settings: Settings::default(), broken: None };
    let arguments = parse::arguments(text).unwrap_or_else(|| text.to_owned());
    if let Ok(Command::Queue { at, text, .. }) = parse::command(&arguments, &cx) {
        assert!(if at.is_some() { arguments.ends_with(&text) } else { arguments == text });
    }
    let _ = parse::moment_before(text, now, &TimeZone::UTC);
    let _ = Settings::parse(&format!("quiet_hours = '{text}'"));
});
