//! Jobs that share an account, and warm-ups.

use auto_continue::core::*;
use rstest::rstest;

use crate::desk::*;

const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

fn five_stopped(settings: &str) -> Desk {
    let mut desk = Desk::with(settings);
    NAMES.iter().for_each(|name| desk.stop_armed(name));
    desk.go_to("03:00:15");
    desk
}

/// Those that send when each resumer wakes, youngest first.
fn round(desk: &mut Desk) -> Vec<&'static str> {
    NAMES.into_iter().rev().filter(|name| desk.sends(name).is_some()).collect()
}

#[test]
fn the_oldest_goes_ahead_and_the_rest_fill_the_slots() {
    let mut desk = five_stopped("");
    assert_eq!(round(&mut desk), ["a"]);
    assert!(round(&mut desk).is_empty() && desk.why("b").contains("went first"));
    desk.pass("4s");
    assert_eq!(round(&mut desk), ["c", "b"]);
    assert!(round(&mut desk).is_empty() && desk.why("d").contains("3 slots"));
    desk.event("b", Event::Approval { pending: true });
    assert_eq!(round(&mut desk), ["d"]);
    desk.event("c", Event::Closed(Leaving::Vanished));
    assert_eq!(round(&mut desk), ["e"]);
}

#[test]
fn another_account_has_slots_of_its_own() {
    let mut desk = Desk::with("max_parallel = 1");
    let sent = ["a", "b", "x"].map(|name| {
        desk.types(name, "work");
        desk.sends(name).is_some()
    });
    assert_eq!(sent, [true, false, true]);
}

#[test]
fn priority_goes_first_until_another_has_waited_an_hour() {
    let mut desk = five_stopped("max_parallel = 1");
    desk.command("d", Command::On(Arm { priority: Some(1), ..Arm::default() }), PERSON);
    assert_eq!(round(&mut desk), ["d"]);
    for _ in 0..16 {
        desk.pass("4m");
        round(&mut desk);
    }
    desk.types("d", "more");
    desk.ends("d", Ending::Healthy);
    assert_eq!(round(&mut desk), ["a"]);
}

#[test]
fn a_stopped_resumer_does_not_keep_its_place_for_long() {
    let mut desk = five_stopped("");
    assert_eq!(desk.sends("b"), None);
    desk.pass("10s");
    assert!(desk.sends("b").is_some());
}

#[test]
fn those_on_the_same_limit_move_with_a_refused_probe() {
    let mut desk = five_stopped("");
    desk.types("later", "on");
    desk.writes("later");
    let reset = Some(Moment::exact(at("03:30")));
    desk.fails_with("later", Failure { reset, ..desk.limit_on(Some("opus")) }, true);
    assert_eq!(round(&mut desk), ["a"]);
    desk.limit("a", Some("05:00"), false);
    assert_eq!(NAMES.map(|name| desk.due(name)), [at("05:00:15"); 5]);
    assert_eq!(desk.due("later"), at("03:30:15"));
}

fn warm_up(desk: &mut Desk, daily: bool) {
    let (settings, at) = (Box::default(), rough(at("06:00")).into());
    desk.input(Input::Warmup { key: key("warmup"), settings, at, daily, caller: PERSON });
}

#[test]
fn a_daily_warmup_is_one_job_that_keeps_its_last_result() {
    let mut desk = Desk::new();
    warm_up(&mut desk, true);
    assert_eq!(desk.resumes("warmup"), continuation::WARMUP_PROMPT);
    desk.ends("warmup", Ending::Healthy);
    assert_eq!(
        (desk.due("warmup"), desk.why("warmup").as_str()),
        (at("06:00") + span("24h"), "last result: opened a window")
    );
    desk.pass("26h");
    assert!(desk.sends("warmup").is_none() && desk.why("warmup").contains("missed"));
    assert_eq!(desk.states("warmup"), [JobState::Scheduled]);
}

#[test]
fn a_warmup_is_skipped_while_a_short_window_is_open() {
    for (minutes, skipped) in [(300, true), (10_080, false)] {
        let mut desk = Desk::new();
        desk.event(
            "a",
            Event::Usage(vec![UsageWindow { minutes, used_percent: 5, resets_at: at("06:30") }]),
        );
        warm_up(&mut desk, false);
        desk.go_to("06:00");
        assert_eq!(
            (desk.sends("warmup").is_none(), desk.why("warmup").starts_with("skipped")),
            (skipped, skipped)
        );
    }
}

#[test]
fn the_latest_report_of_a_usage_window_stands() {
    let window =
        |used_percent, reset| [UsageWindow { minutes: 300, used_percent, resets_at: at(reset) }];
    let mut account = Account::default();
    account.learn(&window(12, "05:00"), at("01:00"));
    account.learn(&window(100, "04:59"), at("02:00"));
    account.learn(&window(50, "05:00"), at("01:30"));
    assert!(account.open_windows(at("02:00")).eq(&window(100, "04:59")));
}

#[test]
fn guessed_resets_move_with_a_refused_probe_too() {
    let mut desk = Desk::new();
    for name in ["a", "b"] {
        desk.writes(name);
        desk.limit(name, None, true);
        desk.types(name, "on");
    }
    desk.resumes("a");
    desk.limit("a", None, false);
    assert_eq!(desk.wait("b"), span("1h"));
}

#[rstest]
#[case::running_or_overdue("", Some("00:00"), || true, true)]
#[case::due_in_eight_hours("", Some("09:00"), || true, true)]
#[case::due_later("", Some("09:01"), || true, false)]
#[case::no_job("", None, || true, false)]
#[case::on_battery("", Some("03:00"), || false, false)]
#[case::turned_off("keep_awake = false", Some("03:00"), || true, false)]
fn the_machine_stays_awake_only_for_a_job_that_is_due_soon(
    #[case] settings: &str,
    #[case] due: Option<&str>,
    #[case] on_mains_power: fn() -> bool,
    #[case] expected: bool,
) {
    assert_eq!(keeps_awake(due.map(at), on_mains_power, &context(settings)), expected);
}
