//! Commands, times and settings as people type them.

use auto_continue::core::*;
use rstest::rstest;

use crate::desk::{Desk, at, context};

fn command(line: &str) -> Result<Command, String> {
    parse::command(&parse::arguments(line).expect("it is our command"), &context(""))
}

#[rstest]
#[case("/auto-continue", Command::On(Arm::default()))]
#[case("  $auto-continue:auto-continue  ON \r\n", Command::On(Arm::default()))]
#[case("/auto-continue on Detached", Command::On(Arm { detached: true, ..Arm::default() }))]
#[case("/Auto-Continue:auto-continue\u{a0}off", Command::Off)]
#[case("/auto-continue:auto-continue-status", Command::Status)]
#[case("/auto-continue-cancel ALL", Command::Act(JobAction::Cancel, Target::All))]
#[case("/auto-continue now K3x9", Command::Act(JobAction::Now, Target::Id("k3x9".to_owned())))]
fn verbs(#[case] line: &str, #[case] expected: Command) {
    assert_eq!(command(line), Ok(expected));
}

#[rstest]
fn other_lines_are_not_ours(
    #[values("/auto-continued", "see /auto-continue", "auto-continue on", "/auto-continue:x")] line: &str,
) {
    assert_eq!(parse::arguments(line), None);
}

#[rstest]
fn a_line_that_only_begins_like_a_verb_is_a_prompt(
    #[values(
        "on the login page, fix the test",
        "at least run the tests",
        "off by one: find it",
        "cancel the pending orders",
        "status of the build?",
        "at a minimum,\n  keep \"this\"  spacing ",
        "at tomorrow's meeting, say why",
        "at"
    )]
    text: &str,
) {
    assert_eq!(
        command(&format!("/auto-continue {text}")),
        Ok(Command::Queue { at: None, text: text.to_owned(), origin: None })
    );
}

#[rstest]
#[case("3pm", "2027-01-04T15:00Z", false)]
#[case("3:30 PM", "2027-01-04T15:30Z", false)]
#[case("3:30\u{202f}p.m.,", "2027-01-04T15:30Z", false)]
#[case("１５：３０", "2027-01-04T15:30Z", false)]
#[case("3pm EST", "2027-01-04T20:00Z", false)]
#[case("2 hours", "2027-01-04T03:00Z", true)]
#[case("friday at 9 am", "2027-01-08T09:00Z", false)]
#[case("15:30", "2027-01-04T15:30Z", false)]
#[case("12am", "2027-01-05T00:00Z", false)]
#[case("0:59", "2027-01-05T00:59Z", false)]
#[case("noon", "2027-01-04T12:00Z", false)]
#[case("+5H", "2027-01-04T06:00Z", true)]
#[case("90m", "2027-01-04T02:30Z", true)]
#[case("+30s", "2027-01-04T01:00:30Z", true)]
#[case("1h30m", "2027-01-04T02:30Z", true)]
#[case("Tomorrow 9AM", "2027-01-05T09:00Z", false)]
#[case("9am tomorrow", "2027-01-05T09:00Z", false)]
#[case("2027-03-01t08:00:00+05:30", "2027-03-01T02:30Z", true)]
#[case("2027-03-01T08:00:00Z", "2027-03-01T08:00Z", true)]
fn times(#[case] time: &str, #[case] expected: &str, #[case] exact: bool) {
    let at = Some(Moment { at: expected.parse().unwrap(), exact });
    let expected = Command::Queue { at, text: "run the tests".to_owned(), origin: None };
    assert_eq!(command(&format!("/auto-continue AT {time} run the tests")), Ok(expected));
}

#[rstest]
fn a_prompt_that_begins_like_part_of_a_time_stays_whole(
    #[values(
        "a second pass",
        "5 more tests",
        "Monday's report",
        "est 3 things",
        "-1 is wrong",
        "may 3 be done",
        "z"
    )]
    text: &str,
    #[values("3pm", "+1h")] time: &str,
) {
    let Ok(Command::Queue { at: Some(when), text: kept, .. }) =
        command(&format!("/auto-continue at {time} {text}"))
    else {
        panic!("it is a timed prompt")
    };
    assert_eq!((kept.as_str(), when.at), (text, at(if time == "3pm" { "15:00" } else { "02:00" })));
}

#[rstest]
#[case("at 25:00 run", "\"25:00\" is not a time")]
#[case("at 3 run", "\"3\" is not a time")]
#[case("at 13pm run", "\"13pm\" is not a time")]
#[case("at +5x run", "\"+5x\" is not a time")]
#[case("at tomorrow run", "\"tomorrow\" is not a time")]
#[case("at ٣pm run", "\"٣pm\" is not a time")]
#[case("at 2020-01-01T00:00:00Z run", "has passed")]
#[case("at 3pm", "The prompt is empty")]
#[case("cancel k3x9", "No job has the id \"k3x9\"")]
#[case("/auto-continue off", "itself an auto-continue command")]
fn a_mistake_names_its_cause_and_queues_nothing(#[case] arguments: &str, #[case] cause: &str) {
    let mut desk = Desk::new();
    let reply = desk.types("a", arguments);
    assert!(reply.contains(cause) && desk.states("a").is_empty(), "{reply}");
}

#[rstest]
#[case("8h", "2027-01-03T17:00Z")]
#[case("10pm", "2027-01-03T22:00Z")]
#[case("0:30", "2027-01-04T00:30Z")]
#[case("sat 9am", "2027-01-02T09:00Z")]
#[case("2026-12-01T00:00:00Z", "2026-12-01T00:00Z")]
fn since_looks_back(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(
        parse::moment_before(text, at("01:00"), &jiff::tz::TimeZone::UTC),
        Ok(expected.parse().unwrap())
    );
}

#[test]
fn settings_read_the_same_however_they_were_saved() {
    let clean =
        Settings::parse("arm = \"all\"\nquiet_hours = \"23:00-07:00\"\nstale_after = \"36h\"\n")
            .unwrap();
    let saved = "\u{feff}# Größe\r\n  arm='ALL'\r\n\r\nquiet_hours = \" 11 PM – 7am \"\r\nstale_after = \"1 day 12 Hours\"";
    assert_eq!(Settings::parse(saved), Ok(clean));
}

#[rstest]
#[case("\nmax_paralel = 2", "line 2: unknown field `max_paralel`")]
#[case("max_parallel = 0", "line 1: invalid value")]
#[case("reserve_percent = 150", "reserve_percent is 150")]
#[case("quiet_hours = \"night\"", "\"night\" is not a range of times")]
#[case("[headless_args]\nclod = []", "unknown variant `clod`")]
fn a_mistyped_setting_is_named(#[case] text: &str, #[case] expected: &str) {
    let problem = Settings::parse(text).unwrap_err();
    assert!(problem.contains(expected), "{problem}");
}

#[test]
fn a_sessions_variables_outrank_the_file() {
    let mut desk = Desk::with("pad_sec = 100");
    desk.session("a").setup.variables.insert("AC_PAD_SEC".to_owned(), " 5 ".to_owned());
    desk.stop_armed("a");
    assert_eq!(desk.due("a"), at("03:00:05"));
}
