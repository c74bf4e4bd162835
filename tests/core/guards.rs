//! Lateness, and the guards that settings turn on.

use auto_continue::core::messages::AlertKind;
use auto_continue::core::*;
use rstest::rstest;

use crate::desk::*;

#[rstest]
#[case("before", false)]
#[case("after", true)]
fn the_continuation_says_if_the_worktree_changed(#[case] later: &str, #[case] says_so: bool) {
    let mut desk = Desk::stopped("");
    for fingerprint in ["before", later] {
        let snapshot = desk.snapshot("a");
        assert_eq!(desk.wake("a", snapshot), Step::Survey);
        desk.delivers(
            "a",
            Delivery::Surveyed { worktree: Some(fingerprint.to_owned()), window: true },
        );
        desk.go_to("03:01");
    }
    assert_eq!(desk.sends("a").unwrap().contains("The worktree changed"), says_so);
}

#[test]
fn a_late_job_gives_five_minutes_notice() {
    let mut desk = Desk::stopped("");
    desk.go_to("03:31");
    let news = desk.news("a", |desk| assert_eq!(desk.sends("a"), None));
    assert_eq!((news.alerts[0].event, desk.wait("a")), (AlertKind::Late, span("5m")));
    desk.resumes("a");
}

#[rstest]
#[case("", "27h")]
#[case("stale_after = '2 hours'", "5h")]
fn a_stale_job_is_held_until_released(#[case] settings: &str, #[case] slept: &str) {
    let mut desk = Desk::stopped(settings);
    desk.pass(slept);
    assert_eq!((desk.step("a"), desk.states("a")), (Step::Exit, vec![JobState::Held(Hold::Stale)]));
    desk.types("a", "release");
    assert!(desk.sends("a").is_some());
}

#[test]
fn waiting_behind_a_long_turn_is_not_being_late() {
    let mut desk = Desk::new();
    desk.writes("a");
    desk.types("a", "next");
    for _ in 0..30 {
        desk.pass("4m");
        desk.step("a");
    }
    desk.ends("a", Ending::Healthy);
    assert!(desk.sends("a").is_some());
}

#[test]
fn a_large_context_is_held_until_released() {
    let mut desk = Desk::with("max_context_tokens = 100_000");
    desk.event("a", Event::Tokens(100_001));
    desk.stop_armed("a");
    assert!(desk.why("a").contains("about 100k tokens"));
    desk.types("a", "release");
    desk.resumes("a");
}

#[test]
fn the_reserve_and_quiet_hours_put_a_job_off_and_now_does_not_wait() {
    let mut desk = Desk::with("reserve_percent = 20");
    desk.event(
        "a",
        Event::Usage(vec![UsageWindow { minutes: 300, used_percent: 81, resets_at: at("01:20") }]),
    );
    assert!(desk.types("a", "work").contains("around 01:20"));
    assert_eq!(desk.sends("a"), None);
    desk.go_to("01:20");
    assert!(desk.sends("a").is_some());

    let mut desk = Desk::stopped("quiet_hours = '11pm - 7am'");
    desk.go_to("03:01");
    assert!(desk.sends("a").is_none() && !desk.native_continuation("a"));
    assert!(desk.types("a", "status").contains("around 07:00"));
    desk.types("a", "now");
    assert!(desk.sends("a").is_some());
}

#[test]
fn broken_settings_hold_jobs_until_they_are_mended() {
    let mut desk = Desk::stopped("");
    desk.go_to("03:01");
    desk.cx.broken = Some("line 1: unknown field `quiet`".to_owned());
    assert!(
        matches!(desk.step("a"), Step::Wait { poll: Some(_), .. })
            && desk.why("a").contains("`quiet`")
    );
    desk.cx.broken = None;
    assert!(desk.sends("a").is_some());
}

#[test]
fn the_user_is_told_of_a_resume_an_approval_a_failure_and_a_hold() {
    let mut desk = Desk::stopped("");
    desk.types("a", "at 4am next");
    let events =
        |news: messages::News| news.alerts.iter().map(|alert| alert.event).collect::<Vec<_>>();
    assert_eq!(events(desk.news("a", |desk| drop(desk.resumes("a")))), [AlertKind::Resumed]);
    let asks = desk.news("a", |desk| drop(desk.event("a", Event::Approval { pending: true })));
    assert_eq!(events(asks), [AlertKind::NeedsApproval]);
    let fails = desk.news("a", |desk| desk.fails("a", FailureKind::Auth, None, false));
    assert_eq!(events(fails), [AlertKind::Failed, AlertKind::Held]);
}
