//! Prompts that repeat every day.

use auto_continue::core::*;
use rstest::rstest;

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

/// New York's clocks go forward on 14 March 2027, and back on 7 November.
#[rstest]
#[case::skipped("03-13T12:00", "2:30am", ["03-14T07:31", "03-15T06:31"])]
#[case::shown_twice("11-06T12:00", "1:30am", ["11-07T05:31", "11-08T06:31"])]
#[case::utc("03-13T12:00", "3pm UTC", ["03-13T15:01", "03-14T15:01"])]
#[case::an_offset("03-13T12:00", "2027-03-13T20:30+05:30", ["03-13T15:01", "03-14T15:01"])]
#[case::another_zone("03-13T12:00", "4pm Europe/Berlin", ["03-13T15:01", "03-14T15:01"])]
fn it_keeps_the_typed_time_when_the_clocks_change(
    #[case] now: &str,
    #[case] time: &str,
    #[case] runs: [&str; 2],
    #[values(false, true)] is_edited: bool,
) {
    let utc = |text: &str| format!("2027-{text}Z").parse().unwrap();
    let mut desk = Desk::new();
    desk.cx.now = utc(now);
    desk.cx.find_zone = |_| parse::zone("America/New_York").unwrap();
    desk.types("a", &format!("--daily at {} tidy up", if is_edited { "9am JST" } else { time }));
    if is_edited {
        let (id, when) = (desk.id("a"), parse::when(time, desk.cx.now, &desk.cx.zone()).unwrap());
        desk.input(Input::Edit(id, Edit::Time(when), PERSON));
    }
    for run in runs {
        assert_eq!(desk.due("a"), utc(run));
        desk.resumes("a");
        desk.ends("a", Ending::Healthy);
    }
}
