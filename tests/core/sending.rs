//! Routes, claims, receipts and retries.

use auto_continue::core::*;
use rstest::rstest;

use crate::desk::*;

fn request(step: Step) -> SendRequest {
    let Step::Send(request) = step else { panic!("{step:?} is no send") };
    request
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
    desk.reach = Reach::Inside(Activity::Idle);
    assert!(!request(desk.step("a")).headless);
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
        desk.command("a", command, PERSON);
    }
    for _ in 0..2 {
        desk.resumes("a");
        assert!(desk.session("a").queue().run().is_some() && !desk.session("a").is_open());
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
        (Step::Terminate, vec![JobState::Held(Hold::Opened)])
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
    assert!(request(desk.step("a")).headless);
}

#[test]
fn now_is_never_a_second_process_on_a_session_that_can_be_reached() {
    let mut desk = Desk::stopped("");
    desk.reach = Reach::Blocked("a dialog is open".to_owned());
    desk.types("a", "now");
    assert_eq!(desk.sends("a"), None);
    desk.reach = Reach::Sealed;
    desk.types("a", "now");
    assert!(request(desk.step("a")).headless);
}

#[test]
fn arming_in_a_mode_that_asks_says_so_once() {
    let mut desk = Desk::new();
    desk.set_up("a", |it| it.profile.asks = Some(true));
    assert!(desk.types("a", "on").contains("may wait for your approval"));
    assert!(!desk.types("a", "work").contains("approval"));
}

#[test]
fn with_no_receipt_a_job_is_withdrawn_held_and_blocked_if_it_turns_up() {
    let mut desk = Desk::new();
    desk.types("a", "work");
    let job = request(desk.step("a")).job;
    desk.pass("59s");
    assert!(matches!(desk.step("a"), Step::Wait { .. }));
    desk.pass("1s");
    let snapshot = desk.snapshot("a");
    assert_eq!(desk.wake("a", snapshot), Step::Withdraw(job));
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
    let tail = Some(TranscriptTail {
        prompt,
        ending,
        active_at: desk.cx.now,
        ..TranscriptTail::default()
    });
    let snapshot = SessionSnapshot { tail, run_active_at: None, ..desk.snapshot("a") };
    for _ in 0..2 {
        desk.wake("a", snapshot.clone());
    }
    assert_eq!((desk.step("a"), desk.states("a")), (Step::Exit, vec![expected]));
    assert!(desk.session("a").live_turn().is_none(), "a turn that never ends would stop the queue");
}

#[test]
fn an_ending_that_fires_no_hook_is_seen_at_the_next_wake() {
    let mut desk = Desk::new();
    desk.types("a", "work");
    desk.resumes("a");
    desk.pass("10s");
    desk.reach = Reach::Inside(Activity::Idle);
    desk.step("a");
    assert_eq!(desk.states("a"), [JobState::Cancelled(Cancel::Interrupted)]);
}

#[test]
fn a_silent_headless_run_is_ended() {
    let mut desk = Desk::with("silent_after = '1h'");
    desk.types("a", "work");
    desk.event("a", Event::Closed(Leaving::Exit));
    desk.resumes("a");
    let snapshot = desk.snapshot("a");
    desk.pass("61m");
    assert_eq!(desk.wake("a", snapshot), Step::Terminate);
    assert_eq!(desk.states("a"), [JobState::Held(Hold::Silent)]);
}

#[test]
fn a_late_reset_uses_up_the_retries_and_not_the_cap() {
    let mut desk = Desk::stopped("");
    for back_off in ["1m", "5m", "20m"] {
        desk.resumes("a");
        desk.limit("a", Some("03:00"), false);
        assert_eq!((desk.wait("a"), desk.session("a").streak()), (span(back_off), 0));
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
        parse::failure("You've hit your limit · resets 3am", desk.cx.now, &desk.cx.zone());
    desk.ends("a", Ending::Failed { failure, worked: Some(false) });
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
    let until_the_reset = Step::Wait { until: Some(at("03:00:15")), poll: None };
    assert_eq!(desk.step("a"), until_the_reset);
    desk.cx.now = at("01:00") - span("72h");
    assert_eq!(desk.step("a"), until_the_reset);
    desk.go_to("03:05");
    assert!(desk.sends("a").is_some());
}

#[test]
fn a_window_that_seems_to_have_gone_gets_one_minute_to_prove_it() {
    let mut desk = Desk::stopped("");
    desk.go_to("03:01");
    for expected in ["70s", "0s"] {
        desk.delivers("a", Delivery::Surveyed { worktree: None, window: false });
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
    let tail = Some(TranscriptTail {
        turn: Some("1".into()),
        progress: Progress::Answered,
        active_at: desk.cx.now,
        ..TranscriptTail::default()
    });
    let failure = desk.failure(FailureKind::UsageLimit, Some(at("03:00")));
    desk.event("a", Event::Failing { turn: None, failure, ends_turn: true });
    desk.pass("3s");
    let snapshot = SessionSnapshot { tail, ..desk.snapshot("a") };
    desk.wake("a", snapshot);
    assert!(desk.resumes("a").starts_with("[auto-continue]"));
}

#[test]
fn a_job_that_ran_while_no_hook_fired_is_not_left_to_be_released() {
    let mut desk = Desk::new();
    desk.types("a", "work");
    desk.step("a");
    desk.pass("2m");
    desk.step("a");
    assert_eq!(desk.states("a"), [JobState::Held(Hold::NoReceipt)]);
    let prompt = Some((desk.cx.now, Author::Person, "work".to_owned()));
    let tail = TranscriptTail {
        prompt,
        active_at: desk.cx.now,
        progress: Progress::Acted,
        ending: Some(Ending::Healthy),
        ..TranscriptTail::default()
    };
    desk.pass("1m");
    desk.reads("a", tail);
    assert_eq!(desk.states("a"), [JobState::Done]);
}

#[test]
fn a_run_whose_launch_was_never_saved_still_counts() {
    for (is_limited, end) in [(false, JobState::Done), (true, JobState::CutShort)] {
        let mut desk = Desk::new();
        desk.types("a", "work");
        desk.event("a", Event::Closed(Leaving::Vanished));
        assert!(matches!(desk.step("a"), Step::Send(_)));
        desk.pass("2m");
        match is_limited {
            true => desk.limit("a", Some("03:00"), true),
            false => desk.ends("a", Ending::Healthy),
        }
        assert_eq!(desk.states("a")[0], end);
    }
}
