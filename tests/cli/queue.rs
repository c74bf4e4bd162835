//! Lining work up from a shell, and changing it: the options of `add`, `show` and `edit`.

use std::fs;

use auto_continue::core::Harness::Claude;
use rstest::rstest;
use serde_json::Value;

use crate::home::{CLOSED, Home, eventually, run};
use crate::wire::Wire;

fn show(home: &Home, id: &str) -> Value {
    serde_json::from_str(&home.ok(&["show", id, "--json"])).unwrap()
}

fn refused(home: &Home, words: &[&str]) -> String {
    let said = home.fails(&[&["add"], &CLOSED[..], words].concat());
    assert!(home.list("jobs").is_empty(), "{words:?} queued something");
    said
}

fn add_new(home: &Home, words: &[&str]) -> String {
    home.ok(&[&["add", "--new"], words].concat()).split_once("Queued: ").unwrap().1[..6].to_owned()
}

fn hours_ahead(job: &Value) -> i64 {
    let due: jiff::Timestamp = job["due"].as_str().unwrap().parse().unwrap();
    (due.duration_since(jiff::Timestamp::now()).as_mins() + 30) / 60
}

#[rstest]
#[case(&["--at", "+2h", "run", "it"], 2, "run it")]
#[case(&["run", "it", "--at=+2h"], 2, "run it")]
#[case(&["in", "2h", "run", "it"], 2, "run it")]
#[case(&["at", "+2h", "--daily", "run", "it"], 2, "run it")]
#[case(&["at", "+2h", "--", "--force", "it"], 2, "--force it")]
#[case(&["--", "at", "+2h", "run", "it"], 2, "run it")]
#[case(&["--", "in", "2h", "it", "breaks"], 0, "in 2h it breaks")]
#[case(&["--at", "now", "--", "at", "3", "rows", "stop"], 0, "at 3 rows stop")]
#[case(&["run", "cargo", "test", "--", "--new"], 0, "run cargo test -- --new")]
fn add_tells_options_and_a_time_from_the_prompt(
    #[case] words: &[&str],
    #[case] hours: i64,
    #[case] prompt: &str,
) {
    let home = Home::new();
    let job = show(&home, &home.add(words));
    assert_eq!((hours_ahead(&job), job["prompt"].as_str().unwrap()), (hours, prompt));
    assert_eq!(job["daily"], words.contains(&"--daily"));
}

#[rstest]
#[case(&["run", "it", "--at", "tomorrow", "9am"], "middle of the prompt")]
#[case(&["--at", "+2h", "at", "+3h", "run"], "two times")]
#[case(&["at", "+2h", "--dialy", "run"], "not an option")]
#[case(&["tomorrow", "run", "it"], "not clear")]
#[case(&["--", "at", "25:99", "run"], "--at now")]
#[case(&["--daily", "run"], "needs a time")]
#[case(&["--at", "reset", "run"], "reset is not known")]
#[case(&["--model", "opus", "run"], "--new")]
#[case(&["--new", "run"], "no --session")]
#[case(&["--file", "task.md", "run"], "not both")]
#[case(&["--file", "missing.md"], "could not read missing.md")]
#[case(&[], "empty")]
fn add_refuses_what_it_cannot_be_sure_of(#[case] words: &[&str], #[case] cause: &str) {
    let said = refused(&Home::new(), words);
    assert!(said.contains(cause), "{said}");
}

#[test]
fn a_file_is_read_when_it_is_queued_however_it_was_saved() {
    let (home, text) = (Home::new(), "Port the café.\n\n  - keep it small");
    let windows = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let path = home.path.join("project/task.md");
    for bytes in [format!("{text}\n").into_bytes(), windows.into_bytes(), utf16] {
        fs::write(&path, bytes).unwrap();
        let id = home.add(&["at", "+5h", "--file", "task.md"]);
        fs::remove_file(&path).unwrap();
        assert_eq!(show(&home, &id)["prompt"], text);
    }
}

#[rstest]
#[case(b"\xef\xbb\xbf \r\n", "task.md is empty")]
#[case(b"caf\xe9", "task.md is not text")]
#[case(b"PK\x03\x04\0\0", "task.md is not text")]
fn a_file_with_no_text_is_refused(#[case] bytes: &[u8], #[case] cause: &str) {
    let home = Home::new();
    fs::write(home.path.join("project/task.md"), bytes).unwrap();
    assert!(refused(&home, &["--file", "task.md"]).contains(cause));
}

#[test]
fn with_no_prompt_the_piped_text_is_the_prompt() {
    let home = Home::new();
    let ran = run(home.command(&["add", "--at", "+5h"]).args(CLOSED), "at noon, the bell rings");
    assert_eq!(ran.code, Some(0), "{ran:?}");
    assert_eq!(home.job("scheduled")["prompt"], "at noon, the bell rings");
}

#[test]
fn at_reset_is_the_reset_that_a_stop_named() {
    let home = Home::new();
    let mut session = Wire::start(&home, Claude);
    session.prompt("work");
    session.limit(3 * 3600);
    home.list("jobs");
    let id = add_new(&home, &["--at", "reset", "write the guide"]);
    assert_eq!(hours_ahead(&show(&home, &id)), 3);
}

#[test]
fn a_new_session_gets_its_directory_mode_and_model_and_wait_follows_it() {
    let home = Home::new();
    home.write("site/index.html", "");
    let choices = ["--dir", "../site", "--mode", "acceptedits", "--model", "sonnet"];
    let id = add_new(&home, &[&["--harness", "claude", "write the guide"], &choices[..]].concat());
    assert!(home.ok(&["wait", &id]).contains("is done"));

    let (job, arguments) = (show(&home, &id), home.read("arguments"));
    let session = job["session"].as_str().unwrap();
    assert!(
        arguments.starts_with(&format!("{}/site --session-id {session}", home.path)),
        "{arguments}"
    );
    assert!(arguments.contains("--permission-mode acceptEdits --model sonnet"), "{arguments}");
    assert_eq!(job["reopen"], format!("cd {}/site && claude --resume {session}", home.path));
    assert_eq!(home.sent(), ["write the guide"]);
}

#[rstest]
#[case(&[], "--harness")]
#[case(&["--harness", "cursor"], "No way is known")]
#[case(&["--harness", "claude", "--mode", "yolo"], "acceptEdits")]
#[case(&["--harness", "claude", "--dir", "nowhere"], "nowhere is not a directory")]
#[case(&["--harness", "pi"], "pi is not on PATH")]
fn a_new_session_that_could_not_start_is_refused(#[case] options: &[&str], #[case] cause: &str) {
    let home = Home::new();
    std::fs::remove_file(home.path.join("bin/pi")).unwrap();
    let said = home.fails(&[&["add", "--new"], options, &["work"]].concat());
    assert!(said.contains(cause) && home.list("jobs").is_empty(), "{said}");
}

#[test]
fn edit_changes_the_text_the_time_and_the_order() {
    let home = Home::new();
    let [first, second] = ["first", "second"].map(|text| home.add(&["at", "+5h", text]));
    let order = || home.list("jobs").iter().map(|job| job["prompt"].clone()).collect::<Vec<_>>();
    home.ok(&["edit", &second, "--before", &first[..5]]);
    assert_eq!(order(), ["second", "first"]);
    home.write("project/task.md", "third\n");
    home.ok(&["edit", &second, "--after", &first, "--file", "task.md"]);
    assert_eq!(order(), ["first", "third"]);
    home.ok(&["edit", &first, "--at", "in", "7h"]);
    assert_eq!(
        (order(), hours_ahead(&show(&home, &first))),
        (vec!["third".into(), "first".into()], 7)
    );

    home.fails(&["edit", &first, "--file", "task.md", "--before", "z9zzzz"]);
    assert_eq!(order(), ["third", "first"], "half of a refused edit was made");
    home.ok(&["edit", &second, "--at", "now"]);
    home.ok(&["wait", &second]);
    assert_eq!(home.sent(), ["third"]);
    assert!(home.fails(&["edit", &second, "--at", "+1h"]).contains("Too late"));
}

#[rstest]
#[case("sed -i.old s/draft/lost/ \"$1\"; exit 1", "failed")]
#[case(": >\"$1\"", "is empty")]
#[case("echo /exit >\"$1\"", "your text is in")]
fn an_editor_that_goes_wrong_changes_nothing(#[case] script: &str, #[case] cause: &str) {
    let mut home = Home::new();
    home.program("editor", &format!("#!/bin/sh\n{script}"));
    home.variables.insert("EDITOR", "editor".to_owned());
    let id = home.add(&["at", "+5h", "draft"]);
    let said = home.fails(&["edit", &id]);
    assert!(said.contains("was not changed") && said.contains(cause), "{said}");
    assert_eq!(home.job("scheduled")["prompt"], "draft");
}

#[rstest]
#[case::failed("echo typed >\"$1\"; exit 1")]
#[case::not_utf8("printf 'typed caf\\351' >\"$1\"")]
fn typed_text_is_kept_even_through_the_next_edit(#[case] script: &str) {
    let mut home = Home::new();
    home.program("editor", &format!("#!/bin/sh\n{script}"));
    home.variables.insert("EDITOR", "editor".to_owned());
    let id = home.add(&["at", "+5h", "draft"]);
    let said = home.fails(&["edit", &id]);
    let kept = said.split_once("your text is in ").unwrap().1.split_once(": ").unwrap().0;
    home.variables.insert("EDITOR", "false".to_owned());
    assert!(!home.fails(&["edit", &id]).contains("your text"));
    assert!(fs::read(kept).unwrap().starts_with(b"typed"));
}

/// A terminal signals the whole group, as this editor does to the one that the test makes.
#[rstest]
fn an_interrupt_that_the_editor_outlives_does_not_end_the_edit(
    #[values("INT", "QUIT")] signal: &str,
) {
    use std::os::unix::process::CommandExt;

    let mut home = Home::new();
    let script = format!("#!/bin/sh\ntrap '' {signal}; kill -s {signal} 0; echo typed >\"$1\"");
    home.program("editor", &script);
    home.variables.insert("EDITOR", "editor".to_owned());
    let id = home.add(&["at", "+5h", "draft"]);
    let ran = run(home.command(&["edit", &id]).process_group(0), "");
    assert_eq!(ran.code, Some(0), "{ran:?}");
    assert_eq!(home.job("scheduled")["prompt"], "typed");
}

#[test]
fn a_job_cannot_go_while_it_is_in_the_editor() {
    let mut home = Home::new();
    home.program("editor", "#!/bin/sh\nread -r line; echo \"$line $1\" >\"$2\"");
    home.variables.extend([("VISUAL", "editor it".to_owned()), ("EDITOR", "false".to_owned())]);
    let paused = home.pause();
    let id = home.add(&["draft"]);
    let mut edit = home.command(&["edit", &id]);
    let mut edit = edit
        .stdin(std::process::Stdio::piped())
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    assert_eq!(home.reason("held"), "it is open in an editor");
    drop(paused);
    assert!(home.fails(&["edit", &id]).contains("another editor"));
    assert!(home.fails(&["now", &id]).contains("open in an editor"));

    std::io::Write::write_all(edit.stdin.as_mut().unwrap(), b"publish\n").unwrap();
    assert!(edit.wait().unwrap().success());
    home.ok(&["wait", &id]);
    assert_eq!(home.sent(), ["publish it"]);
}

#[test]
fn an_editor_that_is_killed_does_not_leave_the_job_held() {
    let mut home = Home::new();
    home.variables.insert("EDITOR", "read -r line; :".to_owned());
    let id = home.add(&["at", "+5h", "draft"]);
    let mut edit =
        home.command(&["edit", &id]).stdin(std::process::Stdio::piped()).spawn().unwrap();
    home.job("held");
    edit.kill().and_then(|()| edit.wait()).unwrap();
    eventually("the hold to lift", || (show(&home, &id)["state"] == "scheduled").then_some(()));
}

#[test]
fn wait_is_for_one_run_of_a_daily_job_which_then_goes_on_in_a_new_session() {
    let home = Home::new();
    let paused = home.pause();
    let id = add_new(&home, &["--harness", "claude", "--daily", "--at", "+1s", "triage"]);
    let mut wait = home.command(&["wait"]).stdout(std::process::Stdio::null()).spawn().unwrap();
    let store = auto_continue::store::Store::at(home.state());
    eventually("the wait to begin", || store.watchers().any(|it| it.is_held()).then_some(()));
    drop(paused);
    let status = eventually("the wait to end", || wait.try_wait().unwrap());
    assert!(status.success() && home.sent() == ["triage"]);

    let is_next = |job: &Value| job["session"] == format!("new-{id}") && hours_ahead(job) == 24;
    eventually("tomorrow's run", || is_next(&show(&home, &id)).then_some(()));
    let run = home.id("done");
    assert!(home.ok(&["log", &run]).contains("is done") && show(&home, &run)["prompt"] == "triage");
}
