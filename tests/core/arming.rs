//! Arming, stops, continuations and the cap.

use auto_continue::core::messages::AlertKind;
use auto_continue::core::*;
use rstest::rstest;

use crate::desk::*;

#[test]
fn an_unarmed_stop_says_how_to_arm_and_arming_then_schedules() {
    let mut desk = Desk::new();
    desk.writes("a");
    let news = desk.news("a", |desk| desk.limit("a", Some("03:00"), true));
    assert_eq!(news.notices, ["To resume this session after the reset, type /auto-continue on"]);
    assert_eq!((desk.session("a").state(), desk.step("a")), (SessionState::Off, Step::Exit));

    desk.event("a", Event::Tokens(84_200));
    let reply = desk.types("a", "");
    let id = desk.id("a");
    assert_eq!(
        reply,
        format!(
            "Auto-continue armed, resumes around 03:00 (in 2h 0m). It will re-read about 84k tokens. To cancel: /auto-continue cancel {id}"
        )
    );
    assert_eq!(
        (desk.session("a").state(), desk.due("a")),
        (SessionState::Scheduled, at("03:00:15"))
    );
}

#[test]
fn nothing_goes_before_the_margin_has_passed() {
    let mut desk = Desk::stopped("");
    desk.go_to("03:00:14");
    assert_eq!(desk.sends("a"), None);
    desk.go_to("03:00:15");
    let text = desk.sends("a").unwrap();
    assert!(
        text.starts_with("[auto-continue] This message is automatic.")
            && text.contains("subagents")
    );
    desk.ends("a", Ending::Healthy);
    assert_eq!(
        (desk.states("a"), desk.session("a").state()),
        (vec![JobState::Done], SessionState::On)
    );
}

#[test]
fn arm_all_leaves_out_scripts_and_sessions_that_were_turned_off() {
    let mut desk = Desk::with("arm = 'all'");
    desk.session("person");
    desk.set_up("script", |it| it.host = Host::Script);
    desk.types("off", "off");
    let armed = ["person", "script", "off"].map(|name| {
        desk.input(Input::ArmByDefault { key: key(name), asked: None });
        desk.session(name).armed().is_some()
    });
    assert_eq!(armed, [true, false, false]);
}

#[test]
fn the_transcript_sharpens_a_time_that_a_hook_gave_to_the_minute() {
    let mut desk = Desk::new();
    desk.types("a", "on");
    desk.writes("a");
    let exact = desk.failure(FailureKind::UsageLimit, Some(at("03:00:40")));
    let failure = Failure { reset: Some(rough(at("03:00"))), ..exact.clone() };
    let failing = Event::Failing { turn: Some("1".into()), failure, ends_turn: true };
    assert!(desk.news("a", |desk| drop(desk.event("a", failing.clone()))).notices.is_empty());
    assert_eq!(desk.due("a"), at("03:01"));

    let ending = Some(Ending::Failed { failure: exact, worked: Some(true) });
    let tail = TranscriptTail {
        turn: Some("1".into()),
        active_at: desk.cx.now,
        ending,
        ..TranscriptTail::default()
    };
    let news = desk.news("a", |desk| desk.reads("a", tail));
    assert_eq!(news.notices.len(), 1);
    desk.event("a", failing);
    assert_eq!((desk.due("a"), desk.states("a").len()), (at("03:00:55"), 1));
}

#[test]
fn the_previous_stops_record_is_not_taken_for_this_ones() {
    let mut desk = Desk::stopped("");
    let failure = desk.failure(FailureKind::UsageLimit, Some(at("03:00")));
    let ending = Some(Ending::Failed { failure, worked: Some(true) });
    let stale = TranscriptTail {
        turn: Some("1".into()),
        active_at: desk.cx.now,
        ending,
        ..TranscriptTail::default()
    };
    desk.pass("10s");
    desk.writes("a");
    let failure = desk.failure(FailureKind::UsageLimit, Some(at("08:00")));
    desk.event("a", Event::Failing { turn: Some("2".into()), failure, ends_turn: true });
    desk.reads("a", stale);
    assert_eq!(desk.due("a"), at("08:00:15"));
}

#[test]
fn a_limit_with_no_time_waits_twice_as_long_each_time() {
    let mut desk = Desk::new();
    desk.types("a", "on");
    desk.writes("a");
    for wait in ["30m", "1h", "2h"] {
        desk.limit("a", None, false);
        assert_eq!(desk.wait("a"), span(wait));
        desk.resumes("a");
    }
}

#[rstest]
#[case::arming("on")]
#[case::releasing("release")]
#[case::queueing("at +100h later")]
fn a_far_reset_is_held_until_the_user_has_seen_it(#[case] command: &str) {
    let mut desk = Desk::new();
    desk.types("a", "on");
    desk.writes("a");
    desk.fails("a", FailureKind::UsageLimit, Some(at("02:00") + span("24h")), true);
    assert_eq!(desk.states("a"), [JobState::Held(Hold::FarReset)]);
    assert!(desk.types("a", command).contains("Jan"), "the reply must give the date");
    assert_eq!(desk.states("a")[0], JobState::Scheduled);
}

#[test]
fn a_message_of_the_users_replaces_all_but_the_marker() {
    let mut desk = Desk::stopped("");
    let arm = Arm { message: Some("Go on, in French.".to_owned()), ..Arm::default() };
    desk.command("a", Command::On(arm), PERSON);
    assert_eq!(desk.resumes("a"), "[auto-continue] Go on, in French.");
}

#[rstest]
#[case::off(|desk: &mut Desk| drop(desk.types("a", "off")), Cancel::Off)]
#[case::cancel(|desk: &mut Desk| drop(desk.types("a", "cancel")), Cancel::User)]
#[case::a_message(|desk: &mut Desk| desk.has_turn("a", Progress::Answered), Cancel::Message)]
#[case::esc(|desk: &mut Desk| drop(desk.event("a", Event::NativeWaitCancelled)), Cancel::WaitCancelled)]
#[case::exit(|desk: &mut Desk| drop(desk.event("a", Event::Closed(Leaving::Exit))), Cancel::Left)]
#[case::clear(|desk: &mut Desk| drop(desk.event("a", Event::Closed(Leaving::Switch))), Cancel::Left)]
#[case::rewind(|desk: &mut Desk| drop(desk.event("a", Event::Rewound)), Cancel::Left)]
fn walking_away_stops_us_and_the_harness(#[case] walk_away: fn(&mut Desk), #[case] why: Cancel) {
    let mut desk = Desk::stopped("");
    walk_away(&mut desk);
    desk.go_to("03:01");
    assert_eq!((desk.states("a"), desk.step("a")), (vec![JobState::Cancelled(why)], Step::Exit));
    assert!(!desk.native_continuation("a"));
}

#[test]
fn a_scripts_healthy_turn_takes_the_continuations_place() {
    let mut desk = Desk::stopped("");
    desk.set_up("a", |it| it.host = Host::Script);
    desk.prompt("a", Author::Machine, "go on");
    desk.ends("a", Ending::Healthy);
    assert_eq!(desk.states("a"), [JobState::Cancelled(Cancel::MovedOn)]);
}

#[test]
fn a_notice_that_is_answered_shows_that_the_limit_has_lifted() {
    let mut desk = Desk::stopped("");
    desk.event("a", Event::AutomaticPrompts(vec!["check the build".to_owned()]));
    desk.prompt("a", Author::Person, "check the build");
    desk.ends("a", Ending::Healthy);
    assert!(desk.sends("a").unwrap().starts_with("[auto-continue]"));
}

#[test]
fn our_commands_and_task_notifications_cancel_nothing() {
    let mut desk = Desk::stopped("");
    desk.types("a", "status");
    desk.prompt("a", Author::Machine, "a task has ended");
    assert_eq!(desk.states("a"), [JobState::Scheduled]);
}

fn stop_after_work(desk: &mut Desk) {
    desk.fails("a", FailureKind::UsageLimit, Some(desk.cx.now + span("1h")), true);
}

#[test]
fn three_continuations_meet_the_cap_and_a_message_lifts_it() {
    let mut desk = Desk::stopped("");
    desk.resumes("a");
    let news = desk.news("a", stop_after_work);
    assert!(news.footer.flatten().unwrap().ends_with("part 2 pending"));
    desk.cx.now = desk.due("a") - span("5s");
    assert!(desk.native_continuation("a"), "the harness's own continuation counts too");
    stop_after_work(&mut desk);
    desk.resumes("a");
    let news = desk.news("a", stop_after_work);
    assert_eq!(news.alerts[0].event, AlertKind::Capped);
    assert!(news.notices[0].contains("Any message re-enables"));

    desk.pass("2h");
    assert_eq!((desk.session("a").state(), desk.step("a")), (SessionState::Capped, Step::Exit));
    assert!(!desk.native_continuation("a"));
    desk.writes("a");
    stop_after_work(&mut desk);
    assert_eq!(desk.session("a").state(), SessionState::Scheduled);
}

#[test]
fn a_person_can_reset_the_cap_with_a_command_and_an_agent_cannot() {
    let mut desk = Desk::stopped("");
    for _ in 0..3 {
        desk.resumes("a");
        stop_after_work(&mut desk);
    }
    let agent = Caller { is_person: false, ..PERSON };
    desk.command("a", Command::On(Arm::default()), agent);
    desk.command("a", Command::Queue(desk.request("more")), agent);
    desk.command("a", Command::Act(JobAction::Release, Target::Here), agent);
    assert_eq!(desk.session("a").state(), SessionState::Capped);
    desk.types("a", "status");
    assert_eq!(
        (desk.session("a").streak(), desk.step("a")),
        (0, Step::Exit),
        "it resets the cap, and nothing else"
    );
    desk.types("a", "on");
    assert_eq!(desk.session("a").state(), SessionState::Scheduled);
}

#[rstest]
#[case::scheduled("status", JobState::Scheduled)]
#[case::cancelled("cancel", JobState::Cancelled(Cancel::User))]
#[case::held("hold", JobState::Held(Hold::User))]
fn a_notification_that_the_same_limit_refuses_changes_nothing(
    #[case] command: &str,
    #[case] expected: JobState,
) {
    let mut desk = Desk::stopped("");
    desk.types("a", command);
    desk.prompt("a", Author::Machine, "a task has ended");
    let failure = desk.failure(FailureKind::UsageLimit, Some(at("03:00")));
    desk.event("a", Event::Failing { turn: None, failure, ends_turn: true });
    desk.limit("a", Some("03:00"), false);
    assert_eq!(desk.states("a"), [expected]);
}

#[test]
fn arming_every_session_overrules_no_cancel_and_no_hand_off() {
    let mut desk = Desk::stopped("");
    desk.types("a", "cancel");
    desk.writes("b");
    desk.limit("b", Some("03:00"), true);
    desk.types("b", "on");
    desk.set_up("c", |it| it.worktree.path = "/b".into());
    desk.writes("c");
    for name in ["a", "b"] {
        let all = Command::On(Arm { blanket: true, ..Arm::default() });
        desk.command(name, all, PERSON);
    }
    assert_eq!(
        [desk.states("a"), desk.states("b")],
        [[JobState::Cancelled(Cancel::User)], [JobState::Held(Hold::HandOff)]]
    );
}

#[test]
fn a_continuation_that_is_held_for_two_weeks_is_dropped() {
    let mut desk = Desk::stopped("");
    desk.event("a", Event::Closed(Leaving::Vanished));
    desk.pass("15d");
    desk.step("a");
    let now = desk.cx.now;
    assert_eq!(
        (desk.states("a"), desk.session("a").is_active(now)),
        (vec![JobState::Cancelled(Cancel::Expired)], false)
    );
}

#[test]
fn a_far_wait_that_the_user_accepted_stays_accepted_after_another_try() {
    let mut desk = Desk::new();
    let reset = Some(at("02:00") + span("72h"));
    desk.writes("a");
    desk.fails("a", FailureKind::UsageLimit, reset, true);
    desk.types("a", "on");
    desk.writes("a");
    desk.fails("a", FailureKind::UsageLimit, reset, false);
    assert_eq!(desk.states("a")[1], JobState::Scheduled);
}

#[test]
fn arming_every_session_keeps_their_options_and_wakes_no_stop_that_is_long_past() {
    let mut desk = Desk::new();
    let arm =
        Arm { detached: true, priority: Some(2), message: Some("Go.".to_owned()), blanket: false };
    desk.command("a", Command::On(arm), PERSON);
    for (name, reset) in [("b", "03:00"), ("c", "09:00")] {
        desk.writes(name);
        desk.limit(name, Some(reset), true);
    }
    desk.go_to("09:30");
    for name in ["a", "b", "c"] {
        desk.command(name, Command::On(Arm { blanket: true, ..Arm::default() }), PERSON);
    }
    let kept = Armed { detached: true, priority: 2, message: Some("Go.".to_owned()) };
    assert_eq!(desk.session("a").armed(), Some(&kept));
    assert_eq!([desk.sends("b").is_some(), desk.sends("c").is_some()], [false, true]);
}

#[test]
fn on_brings_back_a_continuation_that_failed_and_the_prompts_behind_it() {
    let mut desk = Desk::stopped("");
    desk.types("a", "then this");
    desk.resumes("a");
    desk.fails("a", FailureKind::Auth, None, false);
    desk.types("a", "on");
    assert!(desk.resumes("a").starts_with("[auto-continue]"));
    desk.ends("a", Ending::Healthy);
    assert_eq!(desk.resumes("a"), "then this");
}
