//! The harness's own continuation, and its own retry.

use auto_continue::core::*;
use rstest::rstest;

use crate::desk::*;

#[test]
fn the_harness_may_continue_only_a_stop_that_is_neither_claimed_nor_held() {
    let mut desk = Desk::stopped("");

    desk.resumes("a");
    desk.ends("a", Ending::Healthy);
    assert!(!desk.native_continuation("a"), "the claim outlives the turn");

    let mut desk = Desk::stopped("");
    desk.go_to("03:00:05");
    assert!(desk.native_continuation("a"));
    desk.go_to("03:01");
    assert_eq!(
        (desk.sends("a"), desk.states("a")),
        (None, vec![JobState::Running { approval: None }])
    );

    let mut desk = Desk::stopped("");
    desk.types("a", "hold");
    desk.go_to("03:01");
    assert!(!desk.native_continuation("a"), "it is held");
}

#[test]
fn a_retry_of_the_harnesss_own_is_left_to_it_and_counts() {
    let mut desk = Desk::new();
    desk.types("o", "on");
    desk.writes("o");
    desk.event("o", Event::NativeRetry(desk.failure(FailureKind::UsageLimit, Some(at("03:00")))));
    desk.go_to("03:01");
    assert_eq!(desk.sends("o"), None);
    desk.ends("o", Ending::Healthy);
    assert_eq!((desk.states("o"), desk.session("o").streak()), (vec![JobState::Done], 1));
}

/// A headless run that means to retry at `reset`.
fn retrying_headless(settings: &str, reset: jiff::Timestamp) -> Desk {
    let mut desk = Desk::with(settings);
    desk.types("o", "work");
    desk.event("o", Event::Closed(Leaving::Vanished));
    desk.resumes("o");
    desk.event("o", Event::NativeRetry(desk.failure(FailureKind::UsageLimit, Some(reset))));
    desk
}

#[test]
fn a_headless_run_that_waits_out_a_short_limit_is_not_silent() {
    let mut desk = retrying_headless("silent_after = '1m'", at("01:04"));
    let snapshot = desk.snapshot("o");
    desk.go_to("01:03");
    desk.wake("o", snapshot);
    desk.ends("o", Ending::Healthy);
    assert_eq!(desk.states("o"), [JobState::Done]);
}

#[rstest]
#[case("2h", JobState::Scheduled)]
#[case("12d", JobState::Held(Hold::FarReset))]
fn a_headless_run_does_not_wait_out_a_long_limit(#[case] wait: &str, #[case] next: JobState) {
    let mut desk = retrying_headless("", at("01:00") + span(wait));
    assert_eq!(desk.step("o"), Step::Terminate);
    desk.ends("o", Ending::Interrupted);
    assert_eq!((desk.sends("o"), desk.states("o")), (None, vec![JobState::CutShort, next]));
    desk.types("o", "release");
    assert!(desk.resumes("o").starts_with("[auto-continue]"));
}

#[test]
fn a_try_of_the_harnesss_that_is_too_early_costs_no_attempt_and_no_time() {
    let mut desk = Desk::stopped("");
    assert!(desk.native_continuation("a"));
    desk.limit("a", Some("03:00"), false);
    assert_eq!((desk.due("a"), desk.session("a").streak()), (at("03:00:15"), 0));
    assert_eq!(desk.session("a").queue().head().unwrap().attempts(), 0);
}

fn retrying(arming: &str) -> Desk {
    let mut desk = Desk::new();
    desk.types("o", arming);
    desk.writes("o");
    desk.event("o", Event::NativeRetry(desk.limit_on(None)));
    desk
}

#[rstest]
fn a_retry_is_aborted_at_the_users_word(
    #[values("on", "status")] arming: &str,
    #[values("off", "cancel", "hold", "now")] verb: &str,
) {
    let mut desk = retrying(arming);
    assert!(!desk.news("o", |desk| drop(desk.types("o", "status"))).abort);
    assert!(desk.news("o", |desk| drop(desk.types("o", verb))).abort);
    assert_eq!(desk.sends("o"), None, "its turn has not ended yet");
    desk.ends("o", Ending::Interrupted);
    assert_eq!(desk.sends("o").is_some(), verb == "now");
    desk.go_to("03:01");
    desk.types("o", "release");
    assert_eq!(desk.sends("o").is_some(), verb == "hold");
}

#[test]
fn a_headless_run_that_is_ended_because_its_limit_lifted_is_continued() {
    let mut desk = retrying_headless("", at("01:04"));
    desk.pass("1s");
    desk.has_turn("o2", Progress::Answered);
    assert_eq!(desk.step("o"), Step::Terminate);
    desk.ends("o", Ending::Interrupted);
    assert!(desk.sends("o").unwrap().starts_with("[auto-continue]"));
}

#[test]
fn a_continuation_that_has_to_wait_for_a_retry_counts_once() {
    let mut desk = Desk::new();
    desk.stop_armed("o");
    desk.resumes("o");
    desk.event("o", Event::NativeRetry(desk.failure(FailureKind::UsageLimit, Some(at("04:00")))));
    desk.go_to("04:00");
    desk.ends("o", Ending::Healthy);
    assert_eq!(desk.session("o").streak(), 1);
}

#[test]
fn off_blocks_the_harness_after_our_continuation_has_failed() {
    let mut desk = Desk::stopped("");
    desk.resumes("a");
    desk.fails("a", FailureKind::Auth, None, false);
    desk.types("a", "off");
    assert!(!desk.native_continuation("a"));
}

#[test]
fn off_says_that_a_retry_inside_the_turn_goes_on() {
    let mut desk = Desk::new();
    desk.writes("a");
    assert!(!desk.types("a", "off").contains("Esc"));
    let full = UsageWindow { minutes: 300, used_percent: 100, resets_at: at("03:00") };
    desk.event("a", Event::Usage(vec![full]));
    assert!(desk.types("a", "off").contains("Esc"));
    desk.ends("a", Ending::Interrupted);
    assert!(!desk.types("a", "off").contains("Esc"));
}
