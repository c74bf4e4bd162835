//! A person takes stopped work up in another session.

use auto_continue::core::*;
use rstest::rstest;

use crate::desk::*;

const HANDED_OFF: [JobState; 1] = [JobState::Held(Hold::HandOff)];

fn unarmed_stop(settings: &str) -> Desk {
    let mut desk = Desk::with(settings);
    desk.writes("a");
    desk.limit("a", Some("03:00"), true);
    desk.beside_a("b");
    desk
}

#[test]
fn a_message_in_another_harness_holds_the_old_session_and_release_sticks() {
    let mut desk = Desk::stopped("");
    desk.beside_a("x");
    let notice = desk.writes("x").notice.unwrap();
    assert!(notice.ends_with(&format!("$auto-continue release {}", desk.id("a"))), "{notice}");
    desk.event("x", Event::Progress(Progress::Acted));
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
    desk.beside_a("b");
    desk.writes("b");
    desk.limit("b", Some("03:00"), worked);
    assert_eq!(desk.states("a"), [expected]);
}

#[rstest]
#[case::a_neighbour("29m", JobState::Scheduled)]
#[case::a_successor("31m", JobState::Held(Hold::HandOff))]
fn a_session_at_work_before_the_stop_holds_nothing(#[case] gap: &str, #[case] expected: JobState) {
    let mut desk = Desk::new();
    desk.beside_a("b");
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
        desk.beside_a(name);
        desk.set_up(name, |it| it.process = Some(Process { id: 9, started: None }));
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
    desk.beside_a("b");
    desk.types("b", "status");
    desk.prompt("b", Author::Machine, "from a script");
    assert_eq!(desk.states("a"), [JobState::Scheduled]);
}

#[test]
fn a_hand_off_leaves_a_prompt_that_was_for_later() {
    let mut desk = Desk::stopped("");
    desk.types("a", "at 2am soon");
    desk.types("a", "at 9am later");
    desk.beside_a("b");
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
    assert_eq!(desk.native_continuation("a"), passes);

    let mut desk = unarmed_stop(settings);
    desk.has_turn("a", Progress::Answered);
    assert_eq!(desk.native_continuation("a"), passes);
}

#[test]
fn an_unarmed_session_that_nothing_has_replaced_is_left_to_the_harness() {
    let mut desk = unarmed_stop("");
    desk.types("a", "status");
    desk.prompt("a", Author::Machine, "a task has ended");
    desk.ends("a", Ending::Healthy);
    desk.go_to("03:01");
    assert!(desk.native_continuation("a"));
}

#[test]
fn releasing_an_unarmed_session_resumes_it_once_whoever_does() {
    let mut desk = unarmed_stop("");
    desk.writes("b");
    desk.types("b", "release all");
    desk.go_to("03:01");
    assert!(desk.sends("a").is_none() && desk.native_continuation("a"));

    let mut desk = unarmed_stop("");
    desk.writes("b");
    desk.go_to("03:01");
    assert!(!desk.native_continuation("a"));
    desk.types("b", "release all");
    assert!(desk.sends("a").is_some());
}

#[rstest]
#[case::talk(Progress::Answered, JobState::Scheduled)]
#[case::work(Progress::Acted, JobState::Held(Hold::HandOff))]
fn a_turn_that_only_talks_lifts_the_hold_after_a_moment(
    #[case] progress: Progress,
    #[case] expected: JobState,
) {
    let mut desk = Desk::stopped("");
    desk.beside_a("x");
    desk.has_turn("x", progress);
    let step = desk.step("a");
    assert_eq!(desk.states("a"), HANDED_OFF);
    if let Step::Wait { until: Some(until), .. } = step {
        desk.cx.now = until;
    }
    desk.step("a");
    assert_eq!(desk.states("a"), [expected]);
    assert!(desk.cx.now < at("01:00:06"));
    desk.has_turn("x", Progress::Acted);
    assert_eq!(desk.states("a"), HANDED_OFF, "a later turn that edits holds it again");
}

#[test]
fn talk_in_a_third_session_does_not_hide_work_in_the_second() {
    let mut desk = Desk::stopped("");
    desk.beside_a("b");
    desk.beside_a("c");
    desk.writes("b");
    desk.has_turn("c", Progress::Answered);
    desk.event("b", Event::Progress(Progress::Acted));
    desk.go_to("03:01");
    assert_eq!((desk.sends("a"), desk.states("a")), (None, HANDED_OFF.to_vec()));
}

#[rstest]
fn a_fork_holds_its_parent_even_if_it_only_talks(#[values(Some("a"), None)] parent: Option<&str>) {
    let mut desk = Desk::stopped("");
    desk.beside_a("b");
    desk.event("b", Event::Forked(parent.map(str::to_owned)));
    desk.has_turn("b", Progress::Answered);
    desk.go_to("03:01");
    assert!(desk.sends("a").is_none() && !desk.native_continuation("a"));
}

#[test]
fn a_neighbour_is_told_once_that_a_session_is_waiting() {
    let mut desk = Desk::new();
    desk.beside_a("b");
    desk.has_turn("b", Progress::Acted);
    desk.stop_armed("a");
    let notice = desk.writes("b").notice.unwrap();
    assert!(notice.ends_with(&format!("/auto-continue cancel {}", desk.id("a"))), "{notice}");
    desk.event("b", Event::Progress(Progress::Acted));
    assert_eq!((desk.writes("b").notice, desk.states("a")), (None, vec![JobState::Scheduled]));
}

#[rstest]
#[case::before_the_stop("00:10", JobState::Scheduled)]
#[case::after_it("01:10", JobState::Held(Hold::HandOff))]
fn a_message_that_no_hook_told_of_counts_from_when_it_was_written(
    #[case] written: &str,
    #[case] expected: JobState,
) {
    let mut desk = Desk::stopped("");
    desk.go_to("02:00");
    desk.beside_a("b");
    let prompt = Some((at(written), Author::Person, "work".to_owned()));
    desk.reads(
        "b",
        TranscriptTail {
            prompt,
            active_at: at(written),
            progress: Progress::Acted,
            ending: Some(Ending::Healthy),
            ..TranscriptTail::default()
        },
    );
    assert_eq!(desk.states("a"), [expected]);
}
