//! What `wait`, `list` and `report` all ask: is the work done, and does anything need the user?

use auto_continue::core::messages::AlertKind;
use auto_continue::core::*;
use rstest::rstest;

use crate::desk::*;

fn is_done(desk: &mut Desk, job: Option<&JobId>) -> Option<bool> {
    desk.step("a");
    verdict(desk.session("a"), job, at("01:00")).done
}

fn needs_user(desk: &mut Desk) -> Vec<String> {
    let session = desk.world.session(&key("a")).unwrap();
    let say = |it: &Trouble| messages::trouble(&desk.world, session, it, &desk.cx);
    troubles(session, at("01:00")).iter().map(say).collect()
}

#[test]
fn a_wait_follows_a_job_through_its_continuations() {
    let mut desk = Desk::new();
    desk.types("a", "work");
    let job = desk.id("a");
    desk.resumes("a");
    desk.limit("a", Some("03:00"), true);
    assert_eq!(is_done(&mut desk, Some(&job)), None);
    desk.resumes("a");
    desk.ends("a", Ending::Healthy);
    assert_eq!([is_done(&mut desk, Some(&job)), is_done(&mut desk, None)], [Some(true); 2]);
    assert!(needs_user(&mut desk).is_empty());
}

#[rstest]
#[case::held(|desk: &mut Desk| drop(desk.types("a", "hold")), Some("auto-continue release"))]
#[case::cancelled(|desk: &mut Desk| drop(desk.types("a", "cancel")), None)]
#[case::failed(|desk: &mut Desk| { desk.resumes("a"); desk.fails("a", FailureKind::Auth, None, false) }, Some("To try again: auto-continue on"))]
fn work_that_is_left_undone_is_never_green(
    #[case] happens: fn(&mut Desk),
    #[case] remedy: Option<&str>,
) {
    let mut desk = Desk::stopped("");
    let job = desk.id("a");
    happens(&mut desk);
    assert_eq!([is_done(&mut desk, Some(&job)), is_done(&mut desk, None)], [Some(false); 2]);
    let said = needs_user(&mut desk);
    assert!(
        said.len() == remedy.iter().len() && remedy.is_none_or(|it| said[0].contains(it)),
        "{said:?}"
    );
}

#[test]
fn a_continuation_that_another_has_replaced_is_not_done() {
    let mut desk = Desk::stopped("");
    let job = desk.id("a");
    desk.prompt("a", Author::Machine, "a task has ended");
    desk.limit("a", Some("08:00"), true);
    assert_eq!([is_done(&mut desk, Some(&job)), is_done(&mut desk, None)], [Some(false), None]);
}

#[test]
fn an_unarmed_stop_needs_the_user() {
    let mut desk = Desk::new();
    desk.writes("a");
    desk.limit("a", Some("03:00"), true);
    assert_eq!(
        needs_user(&mut desk),
        ["stopped at 01:00, and is not armed. To resume it: auto-continue on --session a"]
    );
    assert_eq!(is_done(&mut desk, None), Some(false));
}

#[test]
fn the_end_of_a_queue_is_told_with_its_outcome_as_plain_text() {
    let mut desk = Desk::new();
    desk.types("a", "work");
    desk.resumes("a");
    desk.pass("12m");
    desk.event("a", Event::Said("\x1b[31mAll\npassing.".to_owned()));
    desk.ends("a", Ending::Healthy);
    let measured =
        Delivery::Measured { job: desk.id("a"), diffstat: Some("2 files changed".to_owned()) };
    let news = desk.news("a", |desk| desk.delivers("a", measured));
    assert_eq!(news.alerts[0].event, AlertKind::Done);
    assert!(
        news.alerts[0].message.ends_with("Ran 12m, 2 files changed. \"All passing.\""),
        "{news:?}"
    );
}

#[test]
fn a_failed_prompt_has_a_next_step_and_needs_the_user_until_it_is_dismissed() {
    let mut desk = Desk::new();
    desk.types("a", "work");
    desk.resumes("a");
    desk.fails("a", FailureKind::Auth, None, false);
    let dismiss = format!("cancel {}", desk.id("a"));
    desk.types("a", "cancel all");
    let said = needs_user(&mut desk).concat();
    assert!(said.contains("add --session a PROMPT") && said.ends_with(&dismiss), "{said}");
    assert!(desk.types("a", &dismiss).ends_with("failed: the cause; you dismissed it."));
    assert!(needs_user(&mut desk).is_empty() && !desk.types("a", "status").contains("failed"));
    assert_eq!(is_done(&mut desk, None), Some(false));
}
