//! Stops that look healthy, stops outside the main request, and stops that no hook told of.

use auto_continue::core::*;

use crate::desk::*;

fn armed_and_working() -> Desk {
    let mut desk = Desk::new();
    desk.types("a", "on");
    desk.writes("a");
    desk
}

fn stall(desk: &mut Desk, model: Option<&str>) {
    let agent = StalledAgent {
        id: "agent-1".to_owned(),
        description: "port it".to_owned(),
        failure: desk.limit_on(model),
    };
    desk.event("a", Event::AgentStalled(agent));
    desk.ends("a", Ending::Healthy);
}

#[test]
fn a_wrap_up_takes_its_reset_from_the_window_that_is_full() {
    let mut desk = armed_and_working();
    desk.event(
        "a",
        Event::Usage(vec![UsageWindow { minutes: 300, used_percent: 100, resets_at: at("03:00") }]),
    );
    desk.fails_with("a", Failure { site: Site::WrapUp, reset: None, ..desk.limit_on(None) }, true);
    desk.event("a", Event::Finishing { turn: None, agents: Vec::new() });
    assert_eq!(desk.due("a"), at("03:00:15"));
    assert!(desk.resumes("a").contains("wrap up no longer applies"));
}

#[test]
fn a_compaction_that_the_user_typed_is_continued() {
    let mut desk = armed_and_working();
    desk.ends("a", Ending::Healthy);
    let failure = Failure { site: Site::Compaction, ..desk.limit_on(None) };
    desk.event("a", Event::Failing { turn: None, failure, ends_turn: false });
    assert!(desk.resumes("a").contains("Compacting this conversation was cut short"));
}

#[test]
fn subagents_that_a_limit_ended_are_named_after_their_reset() {
    let mut desk = armed_and_working();
    stall(&mut desk, Some("haiku"));
    desk.pass("1s");
    desk.prompt("a", Author::Machine, "a task has ended");
    desk.ends("a", Ending::Healthy);
    assert_eq!(desk.due("a"), at("03:00:15"), "the main model was never limited");
    assert!(desk.resumes("a").contains("- agent-1 (port it)"));
    desk.ends("a", Ending::Healthy);
    assert_eq!(desk.step("a"), Step::Exit);
}

#[test]
fn subagents_are_named_if_their_limit_lifts_early() {
    let mut desk = armed_and_working();
    stall(&mut desk, None);
    desk.has_turn("b", Progress::Answered);
    assert!(desk.sends("a").unwrap().contains("- agent-1 (port it)"));
    desk.ends("a", Ending::Healthy);
    assert_eq!(desk.step("a"), Step::Exit);
}

#[test]
fn a_stop_whose_hooks_never_fired_is_caught_up_once() {
    let mut desk = armed_and_working();
    desk.ends("a", Ending::Healthy);
    desk.go_to("01:30");
    let tail = TranscriptTail {
        turn: Some("missed".to_owned()),
        prompt: Some((at("01:20"), Author::Person, "work".to_owned())),
        active_at: at("01:30"),
        ending: Some(Ending::Failed { failure: desk.limit_on(None), worked: Some(true) }),
        ..TranscriptTail::default()
    };
    desk.reads("a", tail.clone());
    assert_eq!(desk.due("a"), at("03:00:15"));
    desk.types("a", "cancel");
    desk.reads("a", tail);
    assert_eq!(desk.states("a"), [JobState::Cancelled(Cancel::User)]);
}

#[test]
fn a_throttle_that_names_a_time_is_continued_then() {
    let mut desk = armed_and_working();
    desk.fails("a", FailureKind::Transient, Some(at("01:04")), true);
    assert_eq!(desk.due("a"), at("01:04:15"));
}

#[test]
fn a_continuation_that_is_sent_again_names_what_cut_the_work_short() {
    let mut desk = Desk::stopped("");
    for cause in ["a usage limit", "a passing service error"] {
        assert!(desk.resumes("a").contains(cause));
        desk.fails("a", FailureKind::Transient, None, false);
        assert!(desk.resumes("a").contains(cause));
        desk.fails("a", FailureKind::Transient, None, true);
    }
}

#[test]
fn a_continuation_that_is_refused_says_the_same_again() {
    for (site, words) in [(Site::WrapUp, "wrap up"), (Site::Subagents, "- agent-1 (port it)")] {
        let mut desk = armed_and_working();
        match site {
            Site::Subagents => stall(&mut desk, None),
            _ => desk.fails_with("a", Failure { site, ..desk.limit_on(None) }, true),
        }
        let first = desk.resumes("a");
        for reset in ["04:00", "05:00"] {
            desk.limit("a", Some(reset), false);
            assert_eq!(desk.resumes("a"), first);
        }
        desk.limit("a", Some("06:00"), true);
        assert!(first.contains(words) && !desk.resumes("a").contains(words));
    }
}
