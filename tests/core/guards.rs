//! Hand-off, lateness, and the guards that settings turn on.

use auto_continue::core::messages::AlertKind;
use auto_continue::core::*;
use rstest::rstest;

use crate::desk::{Desk, at, key, span};

const HANDED_OFF: [JobState; 1] = [JobState::Held(Hold::HandOff)];

fn beside_a(desk: &mut Desk, name: &str) {
    desk.session(name).setup.place = "/a".into();
}

fn unarmed_stop(settings: &str) -> Desk {
    let mut desk = Desk::with(settings);
    desk.writes("a");
    desk.limit("a", Some("03:00"), true);
    beside_a(&mut desk, "b");
    desk
}

#[test]
fn a_message_in_another_harness_holds_the_old_session_and_release_sticks() {
    let mut desk = Desk::stopped("");
    beside_a(&mut desk, "x");
    let notice = desk.writes("x").notice.unwrap();
    assert!(notice.ends_with(&format!("$auto-continue release {}", desk.id("a"))), "{notice}");
    desk.ends("x", Ending::Healthy);
    assert_eq!(desk.states("a"), HANDED_OFF);
    desk.types("x", "release all");
    assert_eq!((desk.writes("x").notice, desk.states("a")), (None, vec![JobState::Scheduled]));
}

#[rstest]
#[case::refused(false, JobState::Scheduled)]
#[case::after_some_work(true, JobState::Held(Hold::HandOff))]
fn a_hand_off_lifts_only_if_no_work_was_done(#[case] worked: bool, #[case] expected: JobState) {
    let mut desk = Desk::stopped("");
    beside_a(&mut desk, "b");
    desk.writes("b");
    desk.limit("b", Some("03:00"), worked);
    assert_eq!(desk.states("a"), [expected]);
}

#[rstest]
#[case::a_neighbour("29m", JobState::Scheduled)]
#[case::a_successor("31m", JobState::Held(Hold::HandOff))]
fn a_session_at_work_before_the_stop_holds_nothing(#[case] gap: &str, #[case] expected: JobState) {
    let mut desk = Desk::new();
    beside_a(&mut desk, "b");
    desk.writes("b");
    desk.ends("b", Ending::Healthy);
    desk.pass(gap);
    desk.stop_armed("a");
    desk.writes("b");
    assert_eq!(desk.states("a"), [expected]);
}

#[test]
fn a_new_conversation_in_the_same_window_is_never_a_neighbour() {
    let mut desk = Desk::new();
    desk.types("x1", "on");
    desk.writes("x1");
    desk.pass("1m");
    for name in ["x1", "x2"] {
        desk.session(name).setup =
            Setup { place: "/a".into(), process: Some(9), ..Setup::default() };
    }
    desk.writes("x2");
    desk.limit("x1", Some("03:00"), true);
    desk.writes("x2");
    assert_eq!(desk.states("x1"), HANDED_OFF);
}

#[test]
fn only_a_persons_message_in_the_same_worktree_hands_off() {
    let mut desk = Desk::stopped("");
    desk.writes("elsewhere");
    beside_a(&mut desk, "b");
    desk.types("b", "status");
    desk.prompt("b", Author::Machine, "from a script");
    assert_eq!(desk.states("a"), [JobState::Scheduled]);
}

#[test]
fn a_hand_off_leaves_a_prompt_that_was_for_later() {
    let mut desk = Desk::stopped("");
    desk.types("a", "at 2am soon");
    desk.types("a", "at 9am later");
    beside_a(&mut desk, "b");
    desk.writes("b");
    assert_eq!(
        desk.states("a")[..2],
        [JobState::Held(Hold::HandOff), JobState::Held(Hold::HandOff)]
    );
    assert_ne!(desk.states("a")[2], JobState::Held(Hold::HandOff));
}

#[rstest]
#[case("", false)]
#[case("guard_unarmed = false", true)]
fn moving_on_blocks_the_harness_in_an_unarmed_session(
    #[case] settings: &str,
    #[case] passes: bool,
) {
    let mut desk = unarmed_stop(settings);
    desk.writes("b");
    desk.go_to("03:01");
    assert_eq!(desk.own_continuation("a"), passes);

    let mut desk = unarmed_stop(settings);
    desk.prompt("a", Author::Machine, "a task has ended");
    desk.ends("a", Ending::Healthy);
    assert_eq!(desk.own_continuation("a"), passes);
}

#[test]
fn an_unarmed_session_that_nothing_has_replaced_is_left_to_the_harness() {
    let mut desk = unarmed_stop("");
    desk.go_to("03:01");
    assert!(desk.own_continuation("a"));
}

#[test]
fn releasing_an_unarmed_session_resumes_it_once_whoever_does() {
    let mut desk = unarmed_stop("");
    desk.writes("b");
    desk.types("b", "release all");
    desk.go_to("03:01");
    assert!(desk.sends("a").is_none() && desk.own_continuation("a"));

    let mut desk = unarmed_stop("");
    desk.writes("b");
    desk.go_to("03:01");
    assert!(!desk.own_continuation("a"));
    desk.types("b", "release all");
    assert!(desk.sends("a").is_some());
}

#[rstest]
#[case("before", false)]
#[case("after", true)]
fn the_continuation_says_if_the_worktree_changed(#[case] later: &str, #[case] says_so: bool) {
    let mut desk = Desk::stopped("");
    for fingerprint in ["before", later] {
        let sight = desk.sight("a");
        assert_eq!(desk.world.next_step(&key("a"), &sight, &desk.cx), Step::Survey);
        desk.world.hear(
            &key("a"),
            Delivery::Surveyed { worktree: Some(fingerprint.to_owned()), window: true },
            &desk.cx,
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
    desk.session("a").tokens = Some(100_001);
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
    assert!(desk.sends("a").is_none() && !desk.own_continuation("a"));
    assert!(desk.types("a", "status").contains("around 07:00"));
    desk.types("a", "now");
    assert!(desk.sends("a").is_some());
}

#[test]
fn broken_settings_hold_jobs_until_they_are_mended() {
    let mut desk = Desk::stopped("");
    desk.go_to("03:01");
    desk.cx.broken = Some("line 1: unknown field `quiet`".to_owned());
    assert!(matches!(desk.step("a"), Step::Wait(_)) && desk.why("a").contains("`quiet`"));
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
