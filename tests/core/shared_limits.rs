//! What one session learns about a limit holds for the others.

use auto_continue::core::*;
use rstest::rstest;

use crate::desk::*;

fn healthy_turn(desk: &mut Desk, name: &str, model: &str) {
    desk.pass("1s");
    desk.set_up(name, |it| it.profile.model = Some(model.to_owned()));
    desk.has_turn(name, Progress::Answered);
}

fn report_says_allowed(desk: &mut Desk) {
    let report = UsageReport { allowed: Some(true), ..UsageReport::default() };
    let account = desk.session("a").account();
    desk.input(Input::Usage { account, quota: String::new(), report });
}

#[rstest]
#[case::the_account(None, "b", "sonnet", true)]
#[case::the_same_model(Some("opus"), "b", "claude-opus-5", true)]
#[case::another_model(Some("opus"), "b", "sonnet", false)]
#[case::another_account(None, "x", "claude-opus-5", false)]
fn a_healthy_turn_lifts_the_limit_that_would_have_refused_it(
    #[case] limited: Option<&str>,
    #[case] name: &str,
    #[case] model: &str,
    #[case] goes: bool,
) {
    let mut desk = Desk::new();
    desk.stop_on_opus("a", limited);
    healthy_turn(&mut desk, name, model);
    assert_eq!(desk.sends("a").is_some(), goes);
}

#[test]
fn a_turn_with_another_key_or_from_before_the_stop_shows_nothing() {
    let mut desk = Desk::new();
    desk.writes("before");
    desk.pass("1s");
    desk.stop_on_opus("a", None);
    desk.ends("before", Ending::Healthy);
    desk.set_up("keyed", |it| it.launch.endpoint = "gateway".to_owned());
    healthy_turn(&mut desk, "keyed", "sonnet");
    assert_eq!(desk.sends("a"), None);
}

#[test]
fn a_stop_on_one_model_delays_no_work_on_another() {
    let mut desk = Desk::new();
    desk.stop_on_opus("a", Some("opus"));
    desk.set_up("b", |it| it.profile.model = Some("sonnet".to_owned()));
    desk.types("b", "--new work");
    assert!(desk.sends(&desk.awaiting()).is_some());
}

#[test]
fn a_stale_answer_costs_one_request_and_no_attempt() {
    let mut desk = Desk::new();
    desk.stop_on_opus("a", None);
    desk.stop_on_opus("b", None);
    report_says_allowed(&mut desk);
    assert!(desk.sends("a").is_some() && desk.sends("b").is_none());
    desk.fails_with("a", desk.limit_on(None), false);
    report_says_allowed(&mut desk);
    assert_eq!([desk.due("a"), desk.due("b")], [at("03:00:15"); 2]);
    let session = desk.session("a");
    assert_eq!((session.queue().head().unwrap().attempts(), session.streak()), (0, 0));
}

#[test]
fn one_resumer_an_account_asks_every_half_hour() {
    let mut desk = Desk::new();
    for name in ["a", "b"] {
        desk.stop_on_opus(name, None);
        desk.step(name);
    }
    let asked = ["01:29", "01:31", "01:32", "02:02"].map(|clock| {
        desk.go_to(clock);
        let asks = |name: &&str| {
            let snapshot = desk.snapshot(name);
            desk.wake(name, snapshot) == Step::AskUsage
        };
        ["a", "b"].into_iter().filter(asks).count()
    });
    assert_eq!(asked, [0, 1, 0, 1]);
}
