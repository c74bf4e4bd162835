//! Routes, claims, receipts and retries.

use auto_continue::core::*;
use rstest::rstest;

use crate::desk::{Desk, at, key, span};

fn order(step: Step) -> Order {
    let Step::Send(order) = step else { panic!("{step:?} is no send") };
    order
}

#[test]
fn a_vanished_session_is_held_until_the_user_reopens_it() {
    let mut desk = Desk::stopped("");
    desk.reach = Reach::Closed;
    desk.go_to("03:01");
    assert_eq!(
        (desk.step("a"), desk.states("a")),
        (Step::Exit, vec![JobState::Held(Hold::Vanished)])
    );
    desk.event("a", Event::Opened { by_user: false });
    assert_eq!(desk.states("a"), [JobState::Held(Hold::Vanished)]);
    desk.event("a", Event::Opened { by_user: true });
    desk.reach = Reach::Inside { idle: true };
    assert!(!order(desk.step("a")).headless);
}

#[rstest]
#[case::detached("on detached", Leaving::Exit, None)]
#[case::forced("on", Leaving::Vanished, Some(Command::Act(JobAction::Now, Target::Here)))]
#[case::armed_while_closed("off", Leaving::Exit, Some(Command::On(Arm::default())))]
fn a_closed_session_goes_headless_if_the_user_said_so(
    #[case] before: &str,
    #[case] leaving: Leaving,
    #[case] after: Option<Command>,
) {
    let mut desk = Desk::stopped("");
    desk.types("a", before);
    desk.event("a", Event::Closed(leaving));
    if let Some(command) = after {
        desk.world
            .obey(&key("a"), command, Caller { command: "ac", is_person: true }, &desk.cx)
            .unwrap();
    }
    for _ in 0..2 {
        desk.resumes("a");
        assert!(desk.session("a").run.is_some() && !desk.session("a").is_open());
        desk.limit("a", Some("08:00"), true);
    }
}

#[test]
fn opening_a_session_ends_our_run_and_holds_its_job() {
    let mut desk = Desk::new();
    desk.types("a", "work");
    desk.event("a", Event::Closed(Leaving::Exit));
    desk.resumes("a");
    desk.event("a", Event::Opened { by_user: true });
    assert_eq!(
        (desk.step("a"), desk.states("a")),
        (Step::Terminate(7), vec![JobState::Held(Hold::Opened)])
    );
    desk.fails("a", FailureKind::Other, None, false);
    assert_eq!(
        (desk.step("a"), desk.states("a")),
        (Step::Exit, vec![JobState::Held(Hold::Opened)])
    );
}

#[test]
fn with_no_way_in_a_job_is_held_until_the_session_closes() {
    let mut desk = Desk::new();
    desk.reach = Reach::Sealed;
    desk.types("a", "work");
    assert_eq!(desk.sends("a"), None);
    assert!(desk.why("a").contains("no way into an open session"));
    desk.reach = Reach::Closed;
    assert!(order(desk.step("a")).headless);
}

#[test]
fn now_is_never_a_second_process_on_a_session_that_can_be_reached() {
    let mut desk = Desk::stopped("");
    desk.reach = Reach::Blocked("a dialog is open".to_owned());
    desk.types("a", "now");
    assert_eq!(desk.sends("a"), None);
    desk.reach = Reach::Sealed;
    desk.types("a", "now");
    assert!(order(desk.step("a")).headless);
}

#[test]
fn arming_in_a_mode_that_asks_says_so() {
    let mut desk = Desk::new();
    desk.session("a").setup.profile.asks = Some(true);
    assert!(desk.types("a", "on").contains("may wait for your approval"));
}

#[test]
fn the_harness_may_continue_only_a_stop_that_has_reset_and_is_unclaimed() {
    let mut desk = Desk::stopped("");
    assert!(!desk.own_continuation("a"), "it has not reset");
    desk.resumes("a");
    desk.ends("a", Ending::Healthy);
    assert!(!desk.own_continuation("a"), "the claim outlives the turn");

    let mut desk = Desk::stopped("");
    desk.go_to("03:00:05");
    assert!(desk.own_continuation("a"));
    desk.go_to("03:01");
    assert_eq!(
        (desk.sends("a"), desk.states("a")),
        (None, vec![JobState::Running { approval: None }])
    );

    let mut desk = Desk::stopped("");
    desk.types("a", "hold");
    desk.go_to("03:01");
    assert!(!desk.own_continuation("a"), "it is held");
}

#[test]
fn a_retry_of_the_harnesss_own_is_left_to_it_and_counts() {
    let mut desk = Desk::new();
    desk.types("x", "on");
    desk.writes("x");
    desk.event("x", Event::Retrying(desk.failure(FailureKind::UsageLimit, Some(at("03:00")))));
    desk.go_to("03:01");
    assert_eq!(desk.sends("x"), None);
    desk.ends("x", Ending::Healthy);
    assert_eq!((desk.states("x"), desk.session("x").streak), (vec![JobState::Done], 1));
}

#[test]
fn with_no_receipt_a_job_is_withdrawn_held_and_blocked_if_it_turns_up() {
    let mut desk = Desk::new();
    desk.types("a", "work");
    let job = order(desk.step("a")).job;
    desk.pass("59s");
    assert!(matches!(desk.step("a"), Step::Wait(_)));
    desk.pass("1s");
    let sight = desk.sight("a");
    assert_eq!(desk.world.next_step(&key("a"), &sight, &desk.cx), Step::Withdraw(job));
    assert!(desk.prompt("a", Author::Person, "work\n").block.is_some());
    assert_eq!(desk.states("a"), [JobState::Held(Hold::NoReceipt)]);
    assert_eq!(desk.writes("a").block, None, "the same words from the user pass");
}

#[test]
fn a_job_parked_for_days_with_no_resumer_is_stopped_at_its_receipt() {
    let mut desk = Desk::new();
    desk.types("a", "work");
    desk.step("a");
    desk.pass("48h");
    assert!(desk.prompt("a", Author::Person, "work").block.is_some());
}

#[rstest]
#[case::it_ended(Some(Ending::Healthy), JobState::Done)]
#[case::it_cannot_tell(None, JobState::Held(Hold::MaybeSent))]
fn after_a_crash_the_transcript_decides(
    #[case] ending: Option<Ending>,
    #[case] expected: JobState,
) {
    let mut desk = Desk::new();
    desk.types("a", "work");
    desk.event("a", Event::Closed(Leaving::Exit));
    desk.step("a");
    desk.pass("1m");
    let prompt = Some((desk.cx.now, Author::Machine, "work".to_owned()));
    let record = Some(Record { prompt, ending, active_at: desk.cx.now, ..Record::default() });
    let step = desk.world.next_step(
        &key("a"),
        &Sight { record, reach: Reach::Closed, run: RunSight::Absent },
        &desk.cx,
    );
    assert_eq!((step, desk.states("a")), (Step::Exit, vec![expected]));
}

#[test]
fn an_ending_that_fires_no_hook_is_seen_at_the_next_wake() {
    let mut desk = Desk::new();
    desk.types("a", "work");
    desk.resumes("a");
    desk.pass("10s");
    desk.reach = Reach::Inside { idle: true };
    desk.step("a");
    assert_eq!(desk.states("a"), [JobState::Cancelled(Cancel::Interrupted)]);
}

#[test]
fn a_silent_headless_run_is_ended() {
    let mut desk = Desk::with("silent_after = '1h'");
    desk.types("a", "work");
    desk.event("a", Event::Closed(Leaving::Exit));
    desk.resumes("a");
    let sight = desk.sight("a");
    desk.pass("61m");
    assert_eq!(desk.world.next_step(&key("a"), &sight, &desk.cx), Step::Terminate(7));
    assert_eq!(desk.states("a"), [JobState::Held(Hold::Silent)]);
}

#[test]
fn a_late_reset_uses_up_the_retries_and_not_the_cap() {
    let mut desk = Desk::stopped("");
    for back_off in ["1m", "5m", "20m"] {
        desk.resumes("a");
        desk.limit("a", Some("03:00"), false);
        assert_eq!((desk.wait("a"), desk.session("a").streak), (span(back_off), 0));
        assert!(!desk.own_continuation("a"), "it is put off");
    }
    desk.resumes("a");
    desk.limit("a", Some("03:00"), false);
    assert_eq!(desk.states("a"), [JobState::Failed("refused 4 times: the cause".to_owned())]);
}

#[test]
fn a_late_reset_read_from_text_is_not_taken_for_tomorrows() {
    let mut desk = Desk::stopped("");
    desk.go_to("03:10");
    desk.sends("a");
    let failure =
        parse::failure("You've hit your limit · resets 3am", desk.cx.now, &(desk.cx.zone)());
    desk.ends("a", Ending::Failed { failure, worked: false });
    assert_eq!(desk.wait("a"), span("1m"));
}

#[test]
fn a_refused_prompt_waits_for_the_new_reset_and_adds_no_continuation() {
    let mut desk = Desk::new();
    desk.types("a", "on");
    desk.types("a", "work");
    desk.resumes("a");
    desk.limit("a", Some("03:00"), false);
    assert_eq!((desk.states("a").len(), desk.due("a")), (1, at("03:00:15")));
    assert_eq!(desk.resumes("a"), "work");
}

#[test]
fn overload_is_continued_after_a_back_off_and_billing_is_not() {
    let mut desk = Desk::new();
    desk.types("a", "on");
    desk.writes("a");
    desk.fails("a", FailureKind::Transient, None, true);
    assert_eq!(desk.wait("a"), span("1m"));
    desk.resumes("a");
    desk.fails("a", FailureKind::Billing, None, false);
    assert_eq!(
        (desk.states("a"), desk.step("a")),
        (vec![JobState::Failed("the cause".to_owned())], Step::Exit)
    );
}

#[test]
fn a_wait_follows_the_wall_clock_when_it_jumps_either_way() {
    let mut desk = Desk::stopped("");
    assert_eq!(desk.step("a"), Step::Wait(span("30s")));
    desk.cx.now = at("01:00") - span("72h");
    assert_eq!(desk.step("a"), Step::Wait(span("30s")));
    desk.go_to("03:05");
    assert!(desk.sends("a").is_some());
}

#[test]
fn the_machine_stays_awake_only_for_a_job_within_eight_hours() {
    let awake = |settings, line| {
        let mut desk = Desk::with(settings);
        desk.types("a", line);
        desk.world.should_stay_awake(&key("a"), &desk.cx)
    };
    assert_eq!(
        [awake("", "at +7h go"), awake("", "at +9h go"), awake("keep_awake = false", "go")],
        [true, false, false]
    );
}

#[test]
fn a_window_that_seems_to_have_gone_gets_one_minute_to_prove_it() {
    let mut desk = Desk::stopped("");
    desk.go_to("03:01");
    for expected in ["70s", "0s"] {
        desk.world.hear(&key("a"), Delivery::Surveyed { worktree: None, window: false }, &desk.cx);
        assert_eq!(desk.wait("a"), span(expected));
        desk.pass(expected);
    }
    assert!(desk.sends("a").is_some());
}

#[test]
fn a_prompt_that_did_some_work_is_not_sent_again_though_its_error_line_is_late() {
    let mut desk = Desk::new();
    desk.types("a", "migrate");
    desk.resumes("a");
    let record = Some(Record {
        turn: Some("1".into()),
        worked: true,
        active_at: desk.cx.now,
        ..Record::default()
    });
    let failure = desk.failure(FailureKind::UsageLimit, Some(at("03:00")));
    desk.event("a", Event::Failing { turn: None, failure, ends_turn: true });
    desk.pass("3s");
    let sight = Sight { record, ..desk.sight("a") };
    desk.world.look(&key("a"), &sight, &desk.cx);
    assert!(desk.resumes("a").starts_with("[auto-continue]"));
}

#[test]
fn a_headless_run_that_waits_out_a_limit_is_not_silent() {
    let mut desk = Desk::new();
    desk.types("x", "work");
    desk.event("x", Event::Closed(Leaving::Vanished));
    desk.resumes("x");
    let sight = desk.sight("x");
    desk.event("x", Event::Retrying(desk.failure(FailureKind::UsageLimit, Some(at("20:00")))));
    desk.go_to("19:00");
    desk.world.next_step(&key("x"), &sight, &desk.cx);
    desk.ends("x", Ending::Healthy);
    assert_eq!(desk.states("x"), [JobState::Done]);
}
