//! Nothing counts as done that was not, and arming again loses nothing that the user has said.

use std::process::Stdio;
use std::time::Duration;

use auto_continue::core::Harness::{self, *};
use auto_continue::store::{Patience, Store};
use rstest::rstest;

use crate::home::{Home, eventually, run};
use crate::wire::Wire;

const ALL_WELL: &str = "Nothing needs you";

#[rstest]
#[case::done("exit 0", "done")]
#[case::failed("echo 'it broke'; exit 1", "failed")]
#[case::denied_its_tools(
    r#"echo '{"is_error":false,"permission_denials":[{"tool_name":"Bash"}]}'"#,
    "failed"
)]
#[case::killed("kill -9 $$", "failed")]
#[case::out_of_credit("echo 'Credit balance is too low'; exit 1", "failed")]
fn wait_list_and_report_agree(#[case] script: &str, #[case] state: &str) {
    let home = Home::new();
    home.program("claude", &format!("#!/bin/sh\n{script}"));
    let id = home.add(&["work"]);
    let is_done = state == "done";
    for arguments in [&["wait", &id][..], &["wait"]] {
        assert_eq!(home.run(arguments).code, Some(i32::from(!is_done)));
    }
    assert_eq!(home.job_named(&id)["state"], state);
    assert_eq!(home.ok(&["report"]).contains(ALL_WELL), is_done);
}

#[rstest]
fn a_window_that_died_while_it_waited_needs_the_user(#[values("wait", "report")] first_look: &str) {
    let home = Home::new();
    let mut wire = Wire::launch(&home, Claude, &[]);
    wire.command("on");
    wire.prompt("work");
    wire.limit(3600);
    home.job("scheduled");
    drop(wire);
    let ran = home.run(&[first_look]);
    assert!(ran.out.contains("closed while") && !ran.out.contains(ALL_WELL), "{ran:?}");
    home.fails(&["wait"]);
}

#[rstest]
#[case(Claude, "/logout")]
#[case(Codex, "/review")]
#[case(OpenCode, "/new")]
#[case(Cursor, "/compact")]
#[case(Pi, "/tree")]
#[case(Kilo, "/logout")]
#[case(Copilot, "/logout")]
fn a_slash_command_that_cannot_be_run_is_refused(#[case] harness: Harness, #[case] text: &str) {
    let home = Home::new();
    assert!(Wire::start(&home, harness).command(text).contains("only by typing it there"));
    assert!(home.fails(&["add", text]).contains(text));
    assert!(home.list("jobs").is_empty());
}

#[rstest]
#[case::a_command("/compact", false)]
#[case::a_path("/etc/hosts is wrong", true)]
fn only_a_slash_command_reaches_claude_code_as_one(#[case] text: &str, #[case] as_text: bool) {
    let home = Home::new();
    home.ok(&["wait", &home.add(&[text])]);
    assert_eq!(home.sent(), [text]);
    assert_eq!(home.read("arguments").contains("--disable-slash-commands"), as_text);
}

#[test]
fn on_brings_back_a_continuation_that_failed_and_keeps_what_was_asked_for() {
    let home = Home::new();
    home.program(
        "claude",
        "#!/bin/sh\n[ -e ~/mended ] || { echo 'it broke'; exit 1; }\necho \"$(cat)\" >>~/sent",
    );
    let mut wire = Wire::start(&home, Claude);
    home.ok(&["on", "--detached", "--priority", "5", "--message", "carry on, and lint"]);
    home.ok(&["on", "--all"]);
    wire.command("on");
    let session = &home.list("sessions")[0];
    assert!(session["detached"] == true && session["priority"] == 5, "{session}");
    wire.prompt("work");
    let paused = home.pause();
    wire.limit(1);
    wire.close();
    drop(paused);
    home.job("failed");

    home.write("mended", "");
    home.ok(&["on"]);
    home.ok(&["wait"]);
    assert!(matches!(&home.sent()[..], [one] if one.contains("carry on, and lint")));
}

#[test]
fn on_all_does_not_wake_a_session_that_the_user_gave_up() {
    let home = Home::new();
    let stopped = |project: &str| {
        let mut wire = Wire::new(&home, Claude);
        wire.directory = home.write(&format!("{project}/file"), "").parent().unwrap().to_owned();
        wire.prompt("work");
        wire.limit(3600);
        wire
    };
    let (mut given_up, waiting) = (stopped("one"), stopped("two"));
    given_up.command("off");
    home.ok(&["on", "--all"]);
    let sessions: Vec<_> = home.list("jobs").iter().map(|job| job["session"].clone()).collect();
    assert_eq!(sessions, [waiting.id]);
}

/// The run is over, and its job back in line for tomorrow, before `wait` gets to look.
#[test]
fn a_wait_that_sleeps_through_a_daily_run_in_a_new_session_still_sees_it() {
    let home = Home::new();
    let paused = home.pause();
    home.ok(&["add", "--new", "--harness", "claude", "--daily", "--at", "+1s", "triage"]);
    let id = home.id("scheduled");
    let mut wait = home.command(&["wait", &id]).stdout(Stdio::null()).spawn().unwrap();
    let store = Store::at(home.state());
    eventually("the wait to begin", || store.watchers().any(|it| it.is_held()).then_some(()));
    // It must not be stopped with the state lock in its hand.
    let locked = store.lock(Patience::Upto(Duration::from_secs(20))).unwrap();
    let process = wait.id().to_string();
    home.signal("STOP", &process);
    eventually("it to stop", || {
        let state = run(home.external("ps").args(["-o", "state=", "-p", &process]), "").out;
        state.trim().starts_with('T').then_some(())
    });
    drop((locked, paused));
    home.job("done");
    let is_back = || home.job_named(&id)["session"] == format!("new-{id}");
    eventually("tomorrow's run", || is_back().then_some(()));
    home.signal("CONT", &process);
    assert!(eventually("the wait to end", || wait.try_wait().unwrap()).success());
}

#[test]
fn lost_state_and_our_own_faults_need_the_user_until_they_are_cleared() {
    let home = Home::new();
    let shown = |what| home.ok(&[what]).split_whitespace().collect::<Vec<_>>().join(" ");
    let told = |text| ["report", "list"].map(|it| shown(it).contains(text));
    home.write(".auto-continue/active/claude-cut.json", "");
    assert!(!shown("report").contains(ALL_WELL));
    assert_eq!(told("Damaged state"), [true; 2]);
    std::fs::remove_dir_all(home.state().join("damaged")).unwrap();
    assert_eq!([told("Damaged state"), told("had a fault")], [[false; 2], [true; 2]]);
    home.write(".auto-continue/failures.log", "2020-01-01T00:00:00Z long ago\n");
    assert!(told("had a fault") == [false; 2] && shown("report").contains(ALL_WELL));
}

const NEW: [&str; 4] = ["add", "--new", "--harness", "claude"];

/// Its harness fails a prompt that says so.
fn obedient_home() -> Home {
    let home = Home::new();
    home.program("claude", "#!/bin/sh\nif grep -q fail; then echo 'it broke'; exit 1; fi");
    home
}

fn add_new(home: &Home, words: &[&str]) -> String {
    home.ok(&[&NEW, words].concat()).split_once("Queued: ").unwrap().1[..6].to_owned()
}

#[test]
fn an_older_success_does_not_hide_a_cancelled_job_from_wait() {
    let home = obedient_home();
    home.ok(&["wait", &add_new(&home, &["work"])]);
    let id = add_new(&home, &["at", "+5h", "migrate"]);
    home.ok(&["cancel", "all"]);
    assert!(home.fails(&["wait"]).contains(&id));
    add_new(&home, &["other work"]);
    home.ok(&["wait"]);
}

#[test]
fn a_later_success_does_not_hide_a_failed_job_from_wait() {
    let home = obedient_home();
    let failed = add_new(&home, &["fail"]);
    home.job("failed");
    add_new(&home, &["work"]);
    home.job("done");
    for _ in 0..2 {
        assert!(home.fails(&["wait"]).contains(&failed));
    }
    add_new(&home, &["try again"]);
    assert!(!home.ok(&["wait"]).contains(&failed));
}

#[test]
fn wait_covers_every_new_session_but_does_not_choose_among_the_users() {
    let home = obedient_home();
    let ids = ["one", "two"].map(|text| add_new(&home, &["at", "+2s", text]));
    let said = home.ok(&["wait"]);
    assert!(ids.iter().all(|id| home.job_named(id)["state"] == "done"), "{said}");
    for harness in [Claude, Codex] {
        Wire::start(&home, harness).command("at +5h nightly");
    }
    assert!(home.fails(&["wait"]).contains("Several sessions fit"));
}

#[test]
fn add_can_wait_for_its_own_job_alone() {
    let home = obedient_home();
    home.add(&["at", "+5h", "nightly"]);
    assert!(home.ok(&[&NEW[..], &["--wait", "work"]].concat()).contains("is done"));
    assert!(home.fails(&[&NEW[..], &["fail", "--wait"]].concat()).contains("it broke"));
    assert!(home.ok(&["add", "--session", "closed", "--wait", "work"]).contains("is done"));
}
