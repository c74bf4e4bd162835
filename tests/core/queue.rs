//! Queued prompts.

use auto_continue::core::*;
use rstest::rstest;

use crate::desk::{Desk, at};

#[test]
fn prompts_go_one_at_a_time_by_due_time_then_by_queueing() {
    let mut desk = Desk::new();
    desk.writes("a");
    for line in ["at 1:10am last", "first", "second"] {
        desk.types("a", line);
    }
    assert_eq!(desk.sends("a"), None, "the user's turn is still running");
    for expected in ["first", "second", "last"] {
        desk.ends("a", Ending::Healthy);
        assert_eq!((desk.resumes("a").as_str(), desk.sends("a")), (expected, None));
    }
    assert!(desk.cx.now >= at("01:11"), "a typed time has a minute's margin");
}

#[test]
fn a_prompt_takes_the_continuations_place_and_on_puts_that_back() {
    let mut desk = Desk::stopped("");
    assert!(desk.types("a", "do this instead").contains("takes the pending continuation's place"));
    assert_eq!(
        (desk.states("a")[0].clone(), desk.due("a")),
        (JobState::Cancelled(Cancel::Replaced), at("03:00:15"))
    );
    desk.types("a", "on");
    assert!(desk.resumes("a").starts_with("[auto-continue]"));
    desk.ends("a", Ending::Healthy);
    assert_eq!(desk.resumes("a"), "do this instead");
}

#[test]
fn a_timed_prompt_leaves_the_continuation_alone() {
    let mut desk = Desk::stopped("");
    assert!(!desk.types("a", "at 9am later").contains("place"));
    assert_eq!(desk.states("a"), [JobState::Scheduled, JobState::Scheduled]);
}

#[test]
fn an_unarmed_queue_continues_its_work_before_the_next_prompt() {
    let mut desk = Desk::new();
    desk.types("a", "first");
    desk.types("a", "second");
    desk.resumes("a");
    desk.limit("a", Some("03:00"), true);
    assert!(!desk.types("a", "third").contains("place"));
    assert_eq!(desk.session("a").continuation().unwrap().part, 2);
    assert!(desk.resumes("a").starts_with("[auto-continue]"));
    desk.ends("a", Ending::Healthy);
    assert_eq!(desk.resumes("a"), "second");
}

#[rstest]
fn the_users_own_turn_is_continued_if_prompts_are_waiting_on_it(
    #[values("then this", "at 2am then this")] line: &str,
) {
    let mut desk = Desk::new();
    desk.writes("a");
    desk.types("a", line);
    desk.limit("a", Some("03:00"), true);
    assert!(desk.resumes("a").starts_with("[auto-continue]"));
}

#[rstest]
#[case::a_failure(|desk: &mut Desk| desk.fails("a", FailureKind::Auth, None, false))]
#[case::an_interruption(|desk: &mut Desk| desk.ends("a", Ending::Interrupted))]
#[case::a_cancel(|desk: &mut Desk| { let running = desk.session("a").jobs[0].id.clone(); desk.types("a", &format!("cancel {running}")); desk.ends("a", Ending::Healthy) })]
#[case::a_close(|desk: &mut Desk| drop(desk.event("a", Event::Closed(Leaving::Exit))))]
fn the_prompts_behind_a_broken_job_are_held(#[case] breaks: fn(&mut Desk)) {
    let mut desk = Desk::new();
    desk.types("a", "first");
    let first = desk.id("a");
    desk.types("a", "second");
    desk.resumes("a");
    breaks(&mut desk);
    assert_eq!(
        (desk.states("a").pop(), desk.step("a")),
        (Some(JobState::Held(Hold::AfterFailure(first))), Step::Exit)
    );
    desk.types("a", "release all");
    assert_eq!(desk.resumes("a"), "second");
}

#[test]
fn a_held_prompt_keeps_its_place_but_not_against_one_queued_since() {
    let mut desk = Desk::new();
    desk.types("a", "first");
    let first = desk.id("a");
    desk.types("a", "second");
    desk.types("a", &format!("hold {}", &first.as_str()[..4].to_uppercase()));
    assert_eq!(desk.states("a")[1], JobState::Held(Hold::Behind(first.clone())));
    desk.types("a", "third");
    assert_eq!(desk.resumes("a"), "third");
    desk.ends("a", Ending::Healthy);
    desk.types("a", &format!("cancel {first}"));
    assert_eq!(desk.resumes("a"), "second");
}

#[test]
fn prompts_outlive_the_session_and_off() {
    let mut desk = Desk::stopped("");
    desk.types("a", "at 4am later");
    assert!(desk.types("a", "off").contains("Queued prompts will still be sent"));
    desk.event("a", Event::Closed(Leaving::Exit));
    assert_eq!(desk.resumes("a"), "later");
    assert!(desk.session("a").run.is_some());
}

#[test]
fn an_event_that_comes_twice_queues_once() {
    let mut desk = Desk::new();
    desk.session("a");
    for origin in ["1", "1", "2"] {
        desk.world.obey_typed(
            &crate::desk::key("a"),
            "again",
            Some(origin.to_owned()),
            false,
            &desk.cx,
        );
    }
    assert_eq!(desk.states("a").len(), 2);
}

#[test]
fn the_thousand_and_first_job_is_refused() {
    let mut desk = Desk::new();
    for _ in 0..1000 {
        desk.types("a", "at 9am more");
    }
    assert!(desk.types("b", "one more").starts_with("1000 jobs are pending"));
    assert_eq!(desk.world.jobs().count(), 1000);
}

#[test]
fn clearing_the_conversation_holds_the_prompts_that_were_to_follow_its_continuation() {
    let mut desk = Desk::stopped("");
    let continuation = desk.id("a");
    desk.types("a", "at 2am then deploy");
    desk.event("a", Event::Closed(Leaving::Switch));
    assert_eq!(desk.states("a")[1], JobState::Held(Hold::AfterFailure(continuation)));
}
