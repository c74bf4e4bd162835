//! Moving work to another harness, so that only one session has it.

use auto_continue::core::*;
use rstest::rstest;

use crate::desk::*;

const CHAIN: &str = "
fallback.claude = [{ harness = 'codex', mode = 'm' }, { harness = 'opencode', mode = 'm' }]
fallback.codex = [{ harness = 'claude', mode = 'm' }, { harness = 'opencode', mode = 'm' }]";

/// Takes the fallback that the resumer is told to, and starts its session.
#[track_caller]
fn falls_back(desk: &mut Desk, from: &str, to: &str) {
    let Step::Transfer(_, Fallback::Harness { harness, .. }) = desk.step(from) else {
        panic!("no transfer")
    };
    assert_eq!(harness, key(to).harness);
    desk.transfers(from, harness, true);
    assert_eq!(desk.starts(to), "the brief");
}

fn moved_to_codex() -> Desk {
    let mut desk = Desk::stopped(CHAIN);
    falls_back(&mut desk, "a", "x");
    desk
}

#[test]
fn the_old_session_stays_asleep_with_its_prompts() {
    let mut desk = moved_to_codex();
    desk.types("a", "then this");
    assert!(desk.why("a").contains("moved to Codex session x"));
    desk.go_to("03:01");
    for line in ["status", "on", "release all"] {
        desk.types("a", line);
        assert!(desk.sends("a").is_none() && !desk.native_continuation("a"), "{line}");
    }
    desk.prompt("a", Author::Machine, "a scheduled tick");
    desk.limit("a", Some("08:00"), true);
    assert_eq!(desk.step("a"), Step::Exit);
}

#[test]
fn a_refusal_tries_the_next_and_then_waits_for_the_reset() {
    let mut desk = Desk::stopped(CHAIN);
    for name in ["x", "o"] {
        falls_back(&mut desk, "a", name);
        desk.limit(name, Some("02:00"), false);
        assert_eq!(
            (desk.step(name), desk.states(name)),
            (Step::Exit, vec![JobState::Cancelled(Cancel::FallbackRefused)])
        );
    }
    assert_eq!(desk.due("a"), at("03:00:15"));
    assert!(desk.resumes("a").starts_with("[auto-continue]"));
}

#[test]
fn the_work_never_goes_round_in_a_circle() {
    let mut desk = moved_to_codex();
    desk.limit("x", Some("05:00"), true);
    assert!(desk.why("x").contains("the work came from there"));
    falls_back(&mut desk, "x", "o");
    assert_eq!(desk.session("o").streak(), 2);
}

#[rstest]
#[case::planning(|it: &mut RunSettings| it.profile.permission_mode = Some("plan".to_owned()))]
#[case::restricted(|it: &mut RunSettings| it.launch.restricted = true)]
fn a_session_with_fewer_rights_is_not_moved(#[case] restrict: fn(&mut RunSettings)) {
    let mut desk = Desk::with(CHAIN);
    desk.set_up("a", restrict);
    desk.stop_armed("a");
    assert!(matches!(desk.step("a"), Step::Wait { .. }) && desk.why("a").contains("skipped codex"));
}

#[rstest]
fn a_word_from_the_user_while_the_brief_is_written_calls_it_off(
    #[values("off", "cancel", "hold")] line: &str,
) {
    let mut desk = Desk::stopped(CHAIN);
    assert!(matches!(desk.step("a"), Step::Transfer(..)));
    desk.types("a", line);
    assert!(desk.transfers("a", Harness::Codex, true).contains("called off"));
    assert_eq!(desk.world.sessions().count(), 1);
}

#[rstest]
#[case::a_release(|desk: &mut Desk| drop(desk.types("a", "release")))]
#[case::a_message_after_the_reset(|desk: &mut Desk| { desk.go_to("03:01"); desk.writes("a"); })]
#[case::an_answer_before_the_reset(|desk: &mut Desk| desk.has_turn("a", Progress::Answered))]
#[case::a_healthy_ending(|desk: &mut Desk| { desk.writes("a"); desk.ends("a", Ending::Healthy); })]
#[case::a_model_that_finishes(|desk: &mut Desk| { desk.writes("a"); desk.event("a", Event::Finishing { turn: None, agents: vec!["1".to_owned()] }); })]
fn taking_the_work_back_ends_it_wherever_it_has_got_to(#[case] take_back: fn(&mut Desk)) {
    let mut desk = moved_to_codex();
    desk.limit("x", Some("05:00"), true);
    falls_back(&mut desk, "x", "o");
    take_back(&mut desk);
    assert_eq!(desk.step("o"), Step::Terminate);
    assert!(!desk.session("x").queue().has_pending());
    assert!(!matches!(desk.step("a"), Step::Transfer(..)), "it is not moved again");
}

#[rstest]
#[case::refused(false)]
#[case::answered_and_then_cut_short(true)]
fn a_message_before_the_reset_takes_the_work_back_only_if_it_is_answered(#[case] answered: bool) {
    let mut desk = moved_to_codex();
    desk.writes("a");
    desk.limit("a", Some("03:00"), answered);
    assert_eq!(desk.step("x") == Step::Terminate, answered);
}

#[test]
fn now_sends_the_transfer_and_not_the_continuation_too() {
    let mut desk = Desk::stopped(CHAIN);
    desk.types("a", "now");
    falls_back(&mut desk, "a", "x");
    assert_eq!(desk.sends("a"), None);
}

#[test]
fn by_hand_it_holds_the_queue_of_an_unarmed_session_and_blocks_its_wait() {
    let mut desk = Desk::new();
    desk.writes("a");
    assert!(desk.types("a", "transfer codex").contains("The session is working"));
    desk.limit("a", Some("03:00"), true);
    assert!(desk.types("a", "transfer claude").contains("already"));
    assert!(desk.types("a", "transfer cursor").contains("No way is known"));
    assert!(desk.types("a", "transfer codex").starts_with("Queued"));
    desk.starts("x");
    desk.limit("x", Some("02:00"), true);
    assert!(desk.types("a", "transfer opencode").contains("transferring this work already"));
    desk.go_to("03:01");
    assert!(desk.sends("a").is_none() && !desk.native_continuation("a"));
}

/// A transfer that Codex has refused until 02:00, from a session that was stopped or idle.
fn refused_by_codex(was_stopped: bool) -> Desk {
    let mut desk = if was_stopped { Desk::stopped("") } else { Desk::new() };
    if !was_stopped {
        desk.has_turn("a", Progress::Acted);
    }
    desk.types("a", "transfer codex");
    desk.starts("x");
    desk.limit("x", Some("02:00"), false);
    assert_eq!(desk.states("x"), [JobState::Scheduled]);
    desk
}

#[rstest]
fn an_answer_in_the_old_session_ends_a_transfer_that_waits_to_be_tried_again(
    #[values(true, false)] was_stopped: bool,
) {
    let mut desk = refused_by_codex(was_stopped);
    desk.has_turn("a", Progress::Acted);
    assert_eq!(desk.states("x"), [JobState::Cancelled(Cancel::TakenBack)]);
    desk.types("a", "then this");
    assert_eq!(desk.sends("a").as_deref(), Some("then this"));
}

#[test]
fn a_session_that_was_idle_at_its_transfer_sleeps_until_it_is_released() {
    let mut desk = refused_by_codex(false);
    desk.types("a", "then this");
    assert_eq!(desk.sends("a"), None);
    desk.writes("a");
    desk.limit("a", Some("03:00"), false);
    desk.go_to("03:01");
    assert!(desk.sends("a").is_none() && !desk.native_continuation("a"));
    desk.types("a", "release");
    assert_eq!(desk.states("x"), [JobState::Cancelled(Cancel::TakenBack)]);
    assert!(desk.sends("a").is_some());
}
