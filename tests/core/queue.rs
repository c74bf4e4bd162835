//! Queued prompts.

use auto_continue::core::*;
use rstest::rstest;

use crate::desk::*;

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

#[rstest]
fn a_prompt_after_a_stop_goes_after_the_continuation(#[values("on", "status")] arming: &str) {
    let mut desk = Desk::new();
    desk.types("a", arming);
    desk.writes("a");
    desk.limit("a", Some("03:00"), true);
    let reply = desk.types("a", "then this");
    assert!(
        reply.ends_with(&format!(
            "To drop that: /auto-continue cancel {}",
            desk.session("a").queue().continuation().unwrap().id()
        )),
        "{reply}"
    );
    assert!(desk.resumes("a").starts_with("[auto-continue]"));
    desk.ends("a", Ending::Healthy);
    assert_eq!(desk.resumes("a"), "then this");
}

#[test]
fn with_the_continuation_dropped_a_prompt_still_waits_for_the_reset() {
    let mut desk = Desk::stopped("");
    let continuation = desk.id("a");
    desk.types("a", "do this instead");
    desk.types("a", &format!("cancel {continuation}"));
    assert_eq!(desk.due("a"), at("03:00:15"));
    assert_eq!(desk.resumes("a"), "do this instead");
}

#[test]
fn a_prompt_on_its_way_gives_way_to_work_that_is_cut_short_meanwhile() {
    let mut desk = Desk::new();
    desk.types("a", "queued");
    assert!(matches!(desk.step("a"), Step::Send(_)));
    desk.writes("a");
    desk.fails("a", FailureKind::Transient, None, true);
    assert!(desk.prompt("a", Author::Person, "queued").block.is_some());
    assert!(desk.resumes("a").starts_with("[auto-continue]"));
    desk.ends("a", Ending::Healthy);
    assert_eq!(desk.resumes("a"), "queued");
}

#[test]
fn a_prompt_waits_for_background_agents_and_for_the_users_own_stop_hook() {
    let mut desk = Desk::new();
    desk.writes("a");
    desk.types("a", "next");
    desk.event("a", Event::Finishing { turn: None, agents: vec!["helper".to_owned()] });
    assert!(desk.sends("a").is_none() && desk.why("a").contains("background agents"));
    desk.prompt("a", Author::Machine, "the helper has finished");
    desk.event("a", Event::Finishing { turn: None, agents: Vec::new() });
    desk.reach = Reach::Inside(Activity::Busy);
    assert_eq!(desk.sends("a"), None);
    desk.reach = Reach::Inside(Activity::Idle);
    assert!(desk.sends("a").is_some());
}

#[rstest]
#[case::a_time_that_has_passed("at 2027-01-03T09:00:00Z run it", "Sun 3 Jan 09:00 has passed.")]
#[case::an_empty_prompt("at 3pm  ", "The prompt is empty.")]
#[case::a_nested_command("-- /auto-continue on", "The prompt is itself an auto-continue command.")]
#[case::an_unknown_id("cancel k3x9", "No job has the id \"k3x9\".")]
#[case::two_words(
    "now continue",
    "No job has the id \"continue\". To send it as it is, put -- and a space before the prompt."
)]
#[case::an_unknown_reset("at reset run it", "next reset is not known")]
#[case::a_day_with_no_time("--daily run it", "needs a time of day")]
#[case::a_command_that_leaves("-- /clear", "only by typing it there")]
#[case::one_that_is_also_a_word_for_cancel("/clear", "only by typing it there")]
#[case::one_that_is_also_a_word_for_off("/exit", "only by typing it there")]
#[case::one_that_is_also_a_word_for_release("/resume", "only by typing it there")]
fn a_mistake_is_named_and_queues_nothing(#[case] line: &str, #[case] cause: &str) {
    let mut desk = Desk::new();
    let reply = desk.types("a", line);
    assert!(
        reply.contains(cause) && reply.contains("put --") == cause.contains("put --"),
        "{reply}"
    );
    assert_eq!(desk.states("a"), []);
}

#[test]
fn a_slash_command_is_queued_only_where_it_can_be_run() {
    let mut desk = Desk::new();
    let queued = [("a", "/review"), ("x", "/compact"), ("x", "/review")]
        .map(|(name, line)| desk.types(name, line).starts_with("Queued"));
    assert_eq!(queued, [true, true, false]);
}

#[test]
fn the_reset_is_known_from_another_sessions_stop_or_from_usage() {
    let mut desk = Desk::stopped("");
    desk.types("b", "at reset run it");
    desk.event(
        "x",
        Event::Usage(vec![UsageWindow { minutes: 300, used_percent: 40, resets_at: at("04:00") }]),
    );
    desk.types("x", "at reset run it");
    assert_eq!([desk.due("b"), desk.due("x")], [at("03:00:15"), at("04:00:15")]);
}

#[test]
fn a_timed_prompt_leaves_the_continuation_alone() {
    let mut desk = Desk::stopped("");
    desk.types("a", "at 9am later");
    assert_eq!(desk.states("a"), [JobState::Scheduled, JobState::Scheduled]);
}

#[test]
fn an_unarmed_queue_continues_its_work_before_the_next_prompt() {
    let mut desk = Desk::new();
    desk.types("a", "first");
    desk.types("a", "second");
    desk.resumes("a");
    desk.limit("a", Some("03:00"), true);
    desk.types("a", "third");
    assert_eq!(desk.session("a").queue().continuation().unwrap().part(), 2);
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
#[case::a_cancel(|desk: &mut Desk| { let running = desk.session("a").queue().jobs()[0].id().clone(); desk.types("a", &format!("cancel {running}")); desk.ends("a", Ending::Healthy) })]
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
fn no_prompt_goes_while_one_before_it_is_held() {
    let mut desk = Desk::new();
    desk.types("a", "first");
    let first = desk.id("a");
    desk.types("a", "second");
    desk.types("a", &format!("hold {}", &first.as_str()[..4].to_uppercase()));
    assert_eq!(desk.states("a")[1], JobState::Held(Hold::Behind(first.clone())));
    desk.types("a", "third");
    assert_eq!(desk.sends("a"), None);
    desk.types("a", &format!("cancel {first}"));
    assert_eq!(desk.resumes("a"), "second");
}

#[test]
fn a_prompt_that_may_have_run_stays_held_whatever_happens_before_it() {
    let mut desk = Desk::new();
    desk.types("a", "migrate");
    desk.event("a", Event::Closed(Leaving::Exit));
    desk.resumes("a");
    desk.event("a", Event::Opened { by_user: true });
    desk.ends("a", Ending::Interrupted);
    desk.stop_armed("a");
    desk.resumes("a");
    desk.fails("a", FailureKind::Auth, None, true);
    desk.types("a", "on");
    assert!(desk.resumes("a").starts_with("[auto-continue]"));
    assert_eq!(desk.states("a")[0], JobState::Held(Hold::Opened));
}

#[test]
fn prompts_outlive_the_session_and_off() {
    let mut desk = Desk::stopped("");
    desk.types("a", "at 4am later");
    assert!(desk.types("a", "off").contains("Queued prompts will still be sent"));
    desk.event("a", Event::Closed(Leaving::Exit));
    assert_eq!(desk.resumes("a"), "later");
    assert!(desk.session("a").queue().run().is_some());
}

#[test]
fn an_event_that_comes_twice_queues_once() {
    let mut desk = Desk::new();
    desk.session("a");
    for origin in ["1", "1", "2"] {
        let (command, turn) = (Command::Queue(desk.request("again")), Some(origin.to_owned()));
        desk.input(Input::Command { key: key("a"), command, turn, caller: PERSON });
    }
    assert_eq!(desk.states("a").len(), 2);
}

#[test]
fn the_thousand_and_first_job_is_refused() {
    let mut desk = Desk::new();
    desk.world.load_job_count(998);
    for _ in 0..2 {
        desk.types("a", "at 9am more");
    }
    assert!(desk.types("b", "one more").starts_with("1000 jobs are pending"));
    assert_eq!(desk.world.jobs().count(), 2);
}

#[test]
fn clearing_the_conversation_holds_the_prompts_that_were_to_follow_its_continuation() {
    let mut desk = Desk::stopped("");
    let continuation = desk.id("a");
    desk.types("a", "at 2am then deploy");
    desk.event("a", Event::Closed(Leaving::Switch));
    assert_eq!(desk.states("a")[1], JobState::Held(Hold::AfterFailure(continuation)));
}

#[test]
fn a_job_that_is_cancelled_in_a_window_is_measured_when_its_turn_ends() {
    for (name, can_abort, words) in
        [("a", false, "goes on until you"), ("o", true, "being stopped")]
    {
        let mut desk = Desk::new();
        desk.types(name, "work");
        desk.resumes(name);
        let news = desk.news(name, |desk| assert!(desk.types(name, "cancel").contains(words)));
        assert_eq!(news.abort, can_abort);
        let snapshot = desk.snapshot(name);
        assert!(matches!(desk.wake(name, snapshot.clone()), Step::Wait { poll: Some(_), .. }));
        desk.ends(name, Ending::Interrupted);
        assert_eq!(desk.wake(name, snapshot), Step::Measure(desk.id(name)));
        assert_eq!(desk.why(name), "you cancelled it");
    }
}

#[test]
fn a_done_job_whose_turn_goes_on_to_fail_may_still_get_a_send() {
    let mut desk = Desk::new();
    desk.has_turn("a", Progress::Answered);
    assert!(!desk.session("a").may_get_a_send());
    desk.types("a", "port the tests");
    desk.resumes("a");
    desk.ends("a", Ending::Healthy);
    let failure = desk.limit_on(None);
    desk.event("a", Event::Failing { turn: None, failure, ends_turn: true });
    assert_eq!(desk.states("a"), [JobState::Done]);
    assert!(desk.session("a").may_get_a_send());
}
