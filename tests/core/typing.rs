//! Commands and times as people type them.

use auto_continue::core::parse::{self, JobAction, Request, Typed, When};
use auto_continue::core::{Harness, Moment};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rstest::rstest;

/// A time on Monday 4 January 2027. The tests type at 01:00.
fn at(clock: &str) -> Timestamp {
    format!("2027-01-04T{clock}Z").parse().unwrap()
}

fn typed(arguments: &str) -> Result<Typed, String> {
    parse::command(arguments, at("01:00"), &TimeZone::UTC)
}

fn command(line: &str) -> Result<Typed, String> {
    typed(&parse::arguments(line).expect("it is our command"))
}

fn prompt(when: When, text: &str) -> Result<Typed, String> {
    Ok(Typed::Queue(Request { when, daily: false, new_session: false, text: text.to_owned() }))
}

fn transfer(harness: Harness, mode: Option<&str>, model: Option<&str>) -> Typed {
    Typed::Transfer { harness, mode: mode.map(str::to_owned), model: model.map(str::to_owned) }
}

#[rstest]
#[case("/auto-continue", Typed::On { detached: false })]
#[case("  $auto-continue:auto-continue  ON \r\n", Typed::On { detached: false })]
#[case("/auto-continue on Detached", Typed::On { detached: true })]
#[case("/Auto-Continue:auto-continue\u{a0}off", Typed::Off)]
#[case("/auto-continue:auto-continue-status", Typed::Status)]
#[case("/auto-continue-cancel ALL", Typed::Act(JobAction::Cancel, Some("all".to_owned())))]
#[case("/auto-continue now K3x9", Typed::Act(JobAction::Now, Some("k3x9".to_owned())))]
#[case("/auto-continue on —detached", Typed::On { detached: true })]
#[case("/auto-continue hold", Typed::Act(JobAction::Hold, None))]
#[case("/auto-continue transfer Codex", transfer(Harness::Codex, None, None))]
#[case(
    "/auto-continue transfer to claude —mode acceptEdits --model=“opus”",
    transfer(Harness::Claude, Some("acceptEdits"), Some("opus"))
)]
#[case("[$auto-continue](/a (copy) b/SKILL.md) off\n", Typed::Off)]
#[case(
    "# Context from my IDE setup:\r\n\r\n## My request for Codex:\r\n$auto-continue off\r\n",
    Typed::Off
)]
#[case(
    "# Files:\n## My request for Codex:\n[$auto-continue:auto-continue](C:\\x\\SKILL.md) status",
    Typed::Status
)]
#[case(
    "<ide_opened_file>a.rs</ide_opened_file>\n<ide_selection>b\nc</ide_selection> /auto-continue off",
    Typed::Off
)]
fn verbs(#[case] line: &str, #[case] expected: Typed) {
    assert_eq!(command(line), Ok(expected));
}

#[rstest]
fn other_lines_are_not_ours(
    #[values(
        "/auto-continued",
        "see /auto-continue",
        "auto-continue on",
        "/auto-continue:x",
        "[auto-continue](https://example.com) is neat",
        "what is\n## My request for Codex:\n$auto-continue on",
        "# Context\n$auto-continue on\n## My request for Codex:\nexplain this",
        "# Context\n## My request for Codex:\n$auto-continue on\n## My request for Codex:\nexplain this",
        "<ide_selection></ide_selection>/auto-continue on</ide_selection>explain this",
        "<ide_selection>/auto-continue on"
    )]
    line: &str,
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
        "at",
        "at one point it worked",
        "in main.rs, fix the import",
        "3 tests fail",
        "in 2 files the import is wrong",
        "404 on login",
        "404s on login",
        "in a second pass, tidy up",
        "at a second glance it is wrong",
        "30s timeout is too short",
        "5 minutes is too long",
        "2d arrays break",
        "in 3d mode it flickers",
        "reset the database",
        "reset",
        "after 3 retries give up",
        "@src/main.rs tidy this",
        "@2024-notes.md sum up",
        "+1 to that",
        "1. fix it",
        "-1 is wrong",
        "- one\n- two",
        "---\ntitle: x",
        "today's build is red",
        "one more thing",
        "now run the tests",
        "stop the dev server",
        "transfer the rows to a file",
        "continue",
        "go",
        "test",
        "commit",
        "ok",
        "yes",
        "no",
        "lint",
        "rebase",
        "fix all",
        "run all",
        "clean",
        "parse",
        "hello",
        "继续",
        "in utils add a helper",
        "march on"
    )]
    text: &str,
) {
    assert_eq!(command(&format!("/auto-continue {text}")), prompt(When::Now, text));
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
    let read = command(&format!("/auto-continue AT {time} run the tests"));
    let Ok(Typed::Queue(Request { when: When::At(typed), text, .. })) = read else {
        panic!("{read:?}")
    };
    let moment = Moment { at: expected.parse().unwrap(), exact };
    assert_eq!((typed.moment, text.as_str()), (moment, "run the tests"));
}

#[rstest]
fn a_prompt_that_begins_like_part_of_a_time_stays_whole(
    #[values(
        "a second pass",
        "5 more tests",
        "Monday's report",
        "night mode is broken",
        "later",
        "est 3 things",
        "-1 is wrong",
        "may 3 be done",
        "z"
    )]
    text: &str,
    #[values("3pm", "+1h")] time: &str,
) {
    let Ok(Typed::Queue(Request { when: When::At(when), text: kept, .. })) =
        command(&format!("/auto-continue at {time} {text}"))
    else {
        panic!("it is a timed prompt")
    };
    assert_eq!(
        (kept.as_str(), when.moment.at),
        (text, at(if time == "3pm" { "15:00" } else { "02:00" }))
    );
}

#[rstest]
#[case("at 25:00 run", "\"25:00\" is not a time")]
#[case("at 3 run", "\"3\" is not a time")]
#[case("at 13pm run", "\"13pm\" is not a time")]
#[case("at +5x run", "\"+5x\" is not a time")]
#[case("at tomorrow run", "\"tomorrow\" is not a time")]
#[case("at ٣pm run", "\"٣pm\" is not a time")]
#[case("--at soon run", "\"soon\" is not a time")]
#[case("--at", "is not a time")]
#[case("at 3pm --at 4pm run", "two times")]
#[case("--nwe run", "--nwe is not an option")]
#[case("--new —model opus run", "--model works only in a shell")]
#[case("on --priority 3", "only \"detached\"")]
#[case("transfer", "Write transfer HARNESS")]
#[case("transfer codx", "claude, codex")]
#[case("transfer codex --mode", "Write transfer HARNESS")]
#[case("every day at 9am run", "--daily")]
#[case("today 0:30 run", "has passed")]
fn a_mistake_names_its_cause_and_the_way_round_it(#[case] arguments: &str, #[case] cause: &str) {
    let problem = typed(arguments).unwrap_err();
    assert!(problem.contains(cause) && problem.contains("put --"), "{problem}");
    assert_eq!(typed(&format!("-- {arguments}")), prompt(When::Now, arguments));
}

#[rstest]
#[case("in 2h", "04T03:00")]
#[case("in 5d", "09T01:00")]
#[case("in 3 days", "07T01:00")]
#[case("In 20 minutes,", "04T01:20")]
#[case("+2h", "04T03:00")]
#[case("+30s", "04T01:00:30")]
#[case("in 30s", "04T01:00:30")]
#[case("in half an hour", "04T01:30")]
#[case("in an hour", "04T02:00")]
#[case("in an hour and a half", "04T02:30")]
#[case("in 1 hour and 5 mins", "04T02:05")]
#[case("in two hours", "04T03:00")]
#[case("in twenty five minutes", "04T01:25")]
#[case("in about 1.5 hours", "04T02:30")]
#[case("in 1h30", "04T02:30")]
#[case("2 hours later", "04T03:00")]
#[case("2 hours from now", "04T03:00")]
#[case("tomorrow 9am", "05T09:00")]
#[case("tomorrow, at 9am:", "05T09:00")]
#[case("9am", "04T09:00")]
#[case("3:30pm", "04T15:30")]
#[case("15:30", "04T15:30")]
#[case("noon", "04T12:00")]
#[case("@3pm", "04T15:00")]
#[case("@ 3 pm", "04T15:00")]
#[case("after 5pm", "04T17:00")]
#[case("tonight at 11", "04T23:00")]
#[case("at 11 tonight", "04T23:00")]
#[case("tonight at 2", "04T02:00")]
#[case("tonight at midnight", "05T00:00")]
#[case("tomorrow morning at 9", "05T09:00")]
#[case("this evening at 7:30", "04T19:30")]
#[case("at 9 in the morning", "04T09:00")]
#[case("at 3:30 in the afternoon", "04T15:30")]
#[case("on friday at 9am", "08T09:00")]
#[case("at 9am friday", "08T09:00")]
#[case("at 9am on Jan 7", "07T09:00")]
#[case("--at 3pm", "04T15:00")]
#[case("--at=3pm", "04T15:00")]
#[case("—at tomorrow 9am", "05T09:00")]
#[case("--at “tomorrow 9am”", "05T09:00")]
fn a_prompt_that_starts_with_a_time_is_scheduled(#[case] time: &str, #[case] expected: &str) {
    let read = typed(&format!("{time} sum up the logs"));
    let Ok(Typed::Queue(Request { when: When::At(time), text, .. })) = read else {
        panic!("{read:?}")
    };
    let expected = format!("2027-01-{expected}Z").parse().unwrap();
    assert_eq!((time.moment.at, text.as_str()), (expected, "sum up the logs"));
}

#[rstest]
fn the_reset_is_a_time(
    #[values(
        "at reset",
        "At the reset,",
        "after the reset",
        "@reset",
        "--at reset",
        "when the limit resets"
    )]
    time: &str,
) {
    assert_eq!(typed(&format!("{time} run it")), prompt(When::Reset, "run it"));
}

#[rstest]
fn an_unclear_time_is_refused(
    #[values(
        "tomorrow run the tests",
        "tomorrow",
        "tomorrow at 9 run it",
        "tommorow 9am run it",
        "tonight 3 tests must pass",
        "on Friday, deploy",
        "in the morning run it",
        "in a few hours run it",
        "in 2-3 hours run it",
        "in 20 run it",
        "in 20 mintues run it",
        "2h run it",
        "90m sum it up",
        "half an hour run it",
        "3:30 run it",
        "13pm run it",
        "25:00 run it",
        "@3 run it",
        "by 5pm finish it",
        "9am is the wrong default",
        "after 30 seconds it hangs",
        "after the reset button is pressed, clear it",
        "at five run it",
        "+5x run it",
        "friday night at 2 run it",
        "later run it",
        "in 3d the camera flips"
    )]
    line: &str,
) {
    let problem = typed(line).unwrap_err();
    assert!(problem.contains("time") && problem.contains("put --"), "{problem}");
}

#[rstest]
fn options_come_in_any_order_and_with_any_dashes(
    #[values(
        "--new --daily --at 9am",
        "—new –daily at 9am",
        "9am --DAILY -new",
        "--daily --new --at 9am --"
    )]
    options: &str,
) {
    let when = parse::when("9am", at("01:00"), &TimeZone::UTC).unwrap();
    let request = Request { when, daily: true, new_session: true, text: "use --new".to_owned() };
    assert_eq!(typed(&format!("{options} use --new")), Ok(Typed::Queue(request)));
}

#[rstest]
#[case("stauts", "status")]
#[case("Status.", "status")]
#[case("--status", "status")]
#[case("report", "status")]
#[case("lsit", "status")]
#[case("stop", "off")]
#[case("disbale", "off")]
#[case("of", "off")]
#[case("turn off", "off")]
#[case("off please", "off")]
#[case("pause", "hold")]
#[case("relase", "release")]
#[case("?", "help")]
#[case("cancle all", "cancel all")]
#[case("stop all", "cancel all")]
#[case("cancle k3x9", "cancel k3x9")]
#[case("on detatched", "on detached")]
#[case("trasnfer codex", "transfer codex")]
fn a_near_verb_is_asked_about(#[case] line: &str, #[case] meant: &str) {
    let problem = typed(line).unwrap_err();
    assert!(problem.starts_with(&format!("Did you mean \"{meant}\"?")), "{problem}");
    assert_eq!(typed(&format!("— {line}")), prompt(When::Now, line));
}

#[rstest]
#[case("/compact keep the tests\n", Some(("compact", "keep the tests")))]
#[case(" /my-plugin:review", Some(("my-plugin:review", "")))]
#[case("/etc/hosts is wrong", None)]
#[case("/tmp is full", None)]
#[case("/login returns 500", None)]
#[case("/main.rs", None)]
#[case("// a comment", None)]
#[case("run /compact", None)]
fn a_slash_command_is_not_a_path(#[case] text: &str, #[case] expected: Option<(&str, &str)>) {
    assert_eq!(parse::slash_command(text), expected);
}

#[rstest]
#[case("8h", "2027-01-03T17:00Z")]
#[case("10pm", "2027-01-03T22:00Z")]
#[case("0:30", "2027-01-04T00:30Z")]
#[case("sat 9am", "2027-01-02T09:00Z")]
#[case("2026-12-01T00:00:00Z", "2026-12-01T00:00Z")]
fn since_looks_back(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(
        parse::moment_before(text, at("01:00"), &TimeZone::UTC),
        Ok(expected.parse().unwrap())
    );
}

#[rstest]
fn what_only_the_shell_can_do_is_not_sent_to_the_model(
    #[values(
        "doctor",
        "Install",
        "doctor --json",
        "log k3x9",
        "config set arm all",
        "--new --mode plan go"
    )]
    line: &str,
) {
    assert!(typed(line).unwrap_err().contains("in a shell"));
    assert_eq!(typed(&format!("-- {line}")), prompt(When::Now, line));
}

#[rstest]
fn a_prompt_may_begin_with_a_command_of_the_shell(
    #[values("add tests", "explain this", "install the hooks", "add --json to list")] line: &str,
) {
    assert_eq!(typed(line), prompt(When::Now, line));
}
