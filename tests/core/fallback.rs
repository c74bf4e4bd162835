//! Carrying on with another model.

use auto_continue::core::messages::AlertKind;
use auto_continue::core::*;
use rstest::rstest;

use crate::desk::*;

const TWO_MODELS: &str = "fallback.claude = [{ model = 'sonnet' }, { model = 'haiku' }]";

fn opus_is_limited() -> Desk {
    let mut desk = Desk::with(TWO_MODELS);
    desk.stop_on_opus("a", Some("opus"));
    desk
}

/// The model that the next job goes to, if one goes now.
fn sends_to(desk: &mut Desk) -> Option<String> {
    desk.sends("a").and(desk.session("a").model().map(str::to_owned))
}

#[test]
fn the_work_goes_on_at_once_and_returns_after_the_reset() {
    let mut desk = Desk::with(TWO_MODELS);
    let news = desk.news("a", |desk| desk.stop_on_opus("a", Some("opus")));
    assert_eq!(news.alerts[0].event, AlertKind::Fallback);
    desk.types("a", "at 4am later");
    assert_eq!(sends_to(&mut desk).as_deref(), Some("sonnet"));
    desk.set_up("a", |it| it.profile.model = Some("claude-sonnet-5".to_owned()));
    desk.ends("a", Ending::Healthy);
    desk.go_to("03:01");
    assert!(!desk.native_continuation("a"));
    desk.go_to("04:01");
    assert_eq!(sends_to(&mut desk).as_deref(), Some("claude-opus-5"));
}

#[test]
fn a_message_brings_the_session_back_to_its_own_model() {
    let mut desk = opus_is_limited();
    desk.resumes("a");
    desk.ends("a", Ending::Healthy);
    desk.writes("a");
    assert_eq!(desk.session("a").model(), Some("claude-opus-5"));
}

#[rstest]
fn each_entry_is_tried_once_and_then_it_waits(#[values(true, false)] worked: bool) {
    let mut desk = opus_is_limited();
    for model in ["sonnet", "haiku"] {
        assert_eq!(sends_to(&mut desk).as_deref(), Some(model));
        let reset = Some(Moment::exact(at("09:00")));
        desk.fails_with("a", Failure { reset, ..desk.limit_on(Some(model)) }, worked);
    }
    assert_eq!((desk.sends("a"), desk.due("a")), (None, at("03:00:15")));
    assert_eq!(desk.session("a").streak(), if worked { 2 } else { 0 });
    desk.go_to("03:01");
    assert_eq!(sends_to(&mut desk).as_deref(), Some("claude-opus-5"));
}

#[test]
fn an_entry_that_the_harness_cannot_take_is_passed_over() {
    let mut desk = opus_is_limited();
    let Step::Send(send) = desk.step("a") else { panic!("nothing was sent") };
    desk.delivers("a", Delivery::NotSent(send.job, "mods are off".to_owned()));
    assert!(desk.why("a").contains("sonnet did not help: mods are off"));
    assert_eq!(sends_to(&mut desk).as_deref(), Some("haiku"));
}

#[rstest]
#[case::the_whole_account(TWO_MODELS, None, "the limit covers it too")]
#[case::a_near_reset(
    "fallback.claude = [{ model = 'sonnet' }]\nfallback_after = '3h'",
    Some("opus"),
    "waiting for the reset"
)]
#[case::by_default("", Some("opus"), "waiting for the reset")]
fn it_waits_if_no_entry_is_of_use(
    #[case] settings: &str,
    #[case] limited: Option<&str>,
    #[case] why: &str,
) {
    let mut desk = Desk::with(settings);
    desk.stop_on_opus("a", limited);
    assert!(desk.sends("a").is_none() && desk.why("a").contains(why));
}

#[test]
fn off_during_a_fallback_that_is_refused_ends_the_matter() {
    let mut desk = opus_is_limited();
    desk.resumes("a");
    desk.types("a", "off");
    desk.fails_with("a", desk.limit_on(Some("sonnet")), false);
    assert_eq!(desk.states("a"), [JobState::Cancelled(Cancel::Off)]);
}

#[rstest]
#[case(Some("opus"), "sonnet", true)]
#[case(Some("opus"), "claude-opus-4", false)]
#[case(None, "sonnet", false)]
fn choosing_a_model_that_is_not_limited_resumes_at_once(
    #[case] limited: Option<&str>,
    #[case] chosen: &str,
    #[case] goes: bool,
) {
    let mut desk = Desk::new();
    desk.stop_on_opus("a", limited);
    desk.event("a", Event::ModelChosen(chosen.to_owned()));
    assert_eq!(desk.sends("a").is_some(), goes);
}
