//! Prompts that repeat every day.

use auto_continue::core::*;

use crate::desk::*;

fn daily() -> Desk {
    let mut desk = Desk::new();
    desk.types("a", "--daily at 2am tidy up");
    desk
}

#[test]
fn it_keeps_its_id_and_its_time_until_it_is_cancelled() {
    let mut desk = daily();
    let id = desk.id("a");
    for day in 0..3 {
        assert_eq!((desk.due("a"), desk.id("a")), (at("02:01") + hours(24 * day), id.clone()));
        assert_eq!(desk.resumes("a"), "tidy up");
        desk.ends("a", Ending::Healthy);
    }
    desk.types("a", &format!("cancel {id}"));
    assert_eq!(desk.step("a"), Step::Exit);
    assert_eq!(desk.states("a")[..3], [JobState::Done, JobState::Done, JobState::Done]);
}

#[test]
fn missed_days_are_not_made_up() {
    let mut desk = daily();
    desk.pass("3d");
    assert_eq!((desk.sends("a"), desk.due("a")), (None, at("02:01") + span("3d")));
}

#[test]
fn it_never_overlaps_its_own_continuation() {
    let mut desk = daily();
    desk.resumes("a");
    desk.fails("a", FailureKind::UsageLimit, Some(at("01:50") + span("1d")), true);
    assert!(desk.resumes("a").starts_with("[auto-continue]"));
    desk.pass("15m");
    assert_eq!(desk.sends("a"), None);
    desk.ends("a", Ending::Healthy);
    assert_eq!(desk.sends("a").as_deref(), Some("tidy up"));
}

#[test]
fn a_failure_holds_it() {
    let mut desk = daily();
    desk.resumes("a");
    desk.fails("a", FailureKind::Auth, None, false);
    assert!(matches!(
        desk.states("a")[..],
        [JobState::Failed(_), JobState::Held(Hold::AfterFailure(_))]
    ));
    desk.types("a", "release");
    assert_eq!(desk.due("a"), at("02:01") + span("1d"));
}

#[test]
fn one_for_new_sessions_starts_another_each_day() {
    let mut desk = Desk::new();
    desk.types("a", "--new --daily at 2am tidy up");
    for name in ["monday", "tuesday"] {
        assert_eq!(desk.starts(name), "tidy up");
        desk.ends(name, Ending::Healthy);
        assert_eq!((desk.step(name), desk.states(name)), (Step::Exit, vec![JobState::Done]));
    }
    assert_eq!(desk.due(&desk.awaiting()), at("02:01") + span("2d"));
}
