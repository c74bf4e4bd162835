//! Jobs that start a session of their own.

use auto_continue::core::*;

use crate::desk::*;

#[test]
fn it_is_continued_in_the_session_that_it_made() {
    let mut desk = Desk::new();
    let reply = desk.types("a", "--new work");
    for words in ["will be denied", "from a shell", "To drop it: /auto-continue cancel"] {
        assert!(reply.contains(words), "{reply}");
    }
    assert_eq!(desk.starts("made"), "work");
    desk.limit("made", Some("03:00"), true);
    assert!(desk.resumes("made").starts_with("[auto-continue]"));
    desk.ends("made", Ending::Healthy);
    assert_eq!(desk.states("made"), [JobState::CutShort, JobState::Done]);
}

#[test]
fn it_waits_for_a_limit_that_another_session_has_met() {
    let mut desk = Desk::stopped("");
    desk.types("b", "--new work");
    let new = desk.awaiting();
    assert_eq!(desk.step(&new), Step::Wait { until: Some(at("03:00:15")), poll: None });
    desk.go_to("03:01");
    desk.resumes("a");
    assert!(desk.sends(&new).is_some());
}

#[test]
fn it_waits_for_the_jobs_in_its_worktree_and_is_no_hand_off() {
    let mut desk = Desk::stopped("");
    desk.beside_a("x");
    desk.types("x", "--new work");
    let new = desk.awaiting();
    assert!(desk.sends(&new).is_none() && desk.why(&new).contains("same worktree"));
    desk.types("x", &format!("now {}", &new[new.len() - 6..]));
    desk.starts("x2");
    desk.ends("x2", Ending::Healthy);
    assert_eq!(desk.states("a"), [JobState::Scheduled]);
}

#[test]
fn one_that_is_refused_before_it_has_a_session_is_tried_again() {
    let mut desk = Desk::new();
    desk.types("a", "--new work");
    let new = desk.awaiting();
    desk.resumes(&new);
    desk.limit(&new, Some("03:00"), false);
    assert_eq!(desk.due(&new), at("03:00:15"));
}
