//! Another time zone, or a clock that is set, changes no outcome.

use auto_continue::core::Harness::Claude;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::home::{Home, eventually};
use crate::wire::Wire;

/// Twelve hours apart.
const OWN_ZONE: &str = "Asia/Tokyo";
const OTHER_ZONE: &str = "America/Sao_Paulo";

fn clock_in(zone: &str, at: Timestamp, format: &str) -> String {
    let at = chrono::DateTime::from_timestamp(at.as_second(), 0).unwrap();
    at.with_timezone(&zone.parse::<chrono_tz::Tz>().unwrap()).format(format).to_string()
}

fn due(home: &Home) -> Timestamp {
    home.job("scheduled")["due"].as_str().unwrap().parse().unwrap()
}

#[test]
fn a_reset_with_no_zone_is_read_in_the_sessions_zone_whoever_finds_it() {
    let mut home = Home::new();
    home.variables.insert("TZ", OWN_ZONE.to_owned());
    let mut wire = Wire::start(&home, Claude);
    wire.command("on");
    wire.prompt("work");
    let reset = Timestamp::now() + SignedDuration::from_hours(3);
    let text = format!("You've hit your limit · resets {}", clock_in(OWN_ZONE, reset, "%-I:%M%P"));
    let content = json!([{ "type": "text", "text": text }]);
    wire.append(&wire.own("transcript-user-human.jsonl", &json!({})));
    wire.append(&wire.own("transcript-limit-no-reset.jsonl", &json!({ "content": content })));
    drop(wire);

    home.variables.insert("TZ", OTHER_ZONE.to_owned());
    assert!(due(&home).duration_since(reset).abs() <= SignedDuration::from_mins(2));
}

#[test]
fn quiet_hours_are_the_sessions_own_for_a_resumer_from_another_zone() {
    let mut home = Home::new();
    let hour =
        |hours| clock_in(OTHER_ZONE, Timestamp::now() + SignedDuration::from_hours(hours), "%H:00");
    home.configure(&format!("quiet_hours = '{}-{}'", hour(-2), hour(2)));
    home.program("claude", "#!/bin/sh\necho \"$(cat) in $TZ\" >>~/sent");
    let (paused, mut ids) = (home.pause(), Vec::new());
    for (session, zone) in [("awake", OWN_ZONE), ("asleep", OTHER_ZONE)] {
        home.variables.insert("TZ", zone.to_owned());
        let session = format!("{session}{}", fastrand::u32(..));
        let arguments = ["add", "--harness", "claude", "--session", &session, "at", "+1s", "work"];
        ids.push(home.ok(&arguments).split_once("Queued: ").unwrap().1[..6].to_owned());
        home.kill_resumer(&session);
    }
    drop(paused);
    for (id, zone) in ids.iter().zip([OTHER_ZONE, OWN_ZONE]) {
        home.variables.insert("TZ", zone.to_owned());
        home.ok(&["hold", id]);
        home.ok(&["release", id]);
    }
    home.ok(&["wait", &ids[0]]);
    let is_put_off = || home.job_named(&ids[1])["reason"] == "put off until quiet_hours end";
    eventually("the other to be put off", || is_put_off().then_some(()));
    assert_eq!(home.sent(), [format!("work in {OWN_ZONE}")]);
}

/// Every process of this home takes the wall clock's offset from the file `clock`.
#[cfg(target_os = "linux")]
fn with_a_clock_to_set() -> Home {
    let mut home = Home::new();
    let library =
        format!("/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1", std::env::consts::ARCH);
    assert!(std::fs::exists(&library).unwrap(), "{library} is missing");
    let clock = home.write("clock", "+0");
    home.variables.extend([("LD_PRELOAD", library), ("FAKETIME_TIMESTAMP_FILE", clock.into())]);
    home.variables.extend(
        ["FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"]
            .map(|name| (name, "1".to_owned())),
    );
    home
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs Debian's libfaketime"]
fn a_wait_follows_a_clock_that_jumps_both_ways() {
    let home = with_a_clock_to_set();
    let paused = home.pause();
    home.add(&["at", "+3s", "work"]);
    home.write("clock", "-2h");
    drop(paused);
    let past_due = Timestamp::now().as_second() + 6;
    eventually("the old due time", || (Timestamp::now().as_second() > past_due).then_some(()));
    assert_eq!(home.sent(), [""; 0]);
    // The kernel does not see this jump, so it is the lookout's round that must.
    home.write("clock", "+10m");
    crate::home::within(70, "the send", || (home.sent() == ["work"]).then_some(()));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs Debian's libfaketime"]
fn a_prompt_with_no_time_does_not_wait_for_a_clock_that_was_set_back() {
    let home = with_a_clock_to_set();
    let paused = home.pause();
    home.add(&["work"]);
    home.write("clock", "-2h");
    drop(paused);
    eventually("the send", || (home.sent() == ["work"]).then_some(()));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs Debian's libfaketime"]
fn a_run_is_not_taken_for_silent_when_the_clock_jumps() {
    use auto_continue::store::{self, Store};
    let (home, session) = (with_a_clock_to_set(), format!("s{}", fastrand::u64(..)));
    home.program("claude", "#!/bin/sh\nwhile [ -d ~ ] && [ ! -e ~/finish ]; do sleep 0.1; done");
    home.ok(&["add", "--harness", "claude", "--session", &session, "work"]);
    home.job("running");
    let descriptors = format!("/proc/{}/fd", home.resumer(&session).unwrap());
    let is_looking = || {
        store::entries(descriptors.as_ref())
            .any(|it| it.read_link().is_ok_and(|it| it.ends_with("gate")))
    };
    for offset in ["+0", "+9h", "-9h"] {
        let paused = home.pause();
        home.write("clock", offset);
        Store::at(home.state()).inboxes("resumer-").for_each(|(_, inbox)| inbox.ring());
        eventually("the resumer to wake", || is_looking().then_some(()));
        drop(paused);
        eventually("it to have looked", || (!is_looking()).then_some(()));
        home.job("running");
    }
    home.write("finish", "");
    assert_eq!(home.job("done")["attempts"], 1);
}
