//! `transfer`, from a shell.

use auto_continue::core::Harness::Codex;

use crate::home::Home;
use crate::wire::Wire;

fn stopped(home: &Home) -> Wire<'_> {
    let mut session = Wire::start(home, Codex);
    session.command("on");
    session.prompt("work");
    session.limit(3 * 3600);
    home.job("scheduled");
    session
}

#[test]
fn the_new_session_gets_the_printed_brief_and_the_old_one_is_held() {
    let home = Home::new();
    let _session = stopped(&home);
    let brief = home.ok(&["transfer", "claude", "--print"]);
    assert!(brief.starts_with("[auto-continue] ") && brief.contains("that Codex began"), "{brief}");
    assert_eq!(home.list("jobs").len(), 1, "--print changed something");

    home.ok(&["transfer", "claude", "--mode", "plan", "--model", "sonnet"]);
    assert_eq!(home.job("done")["kind"], "transfer");
    assert_eq!(home.read("sent").trim(), brief.trim());
    assert!(home.read("arguments").contains("--permission-mode plan --model sonnet"));
    assert!(home.reason("held").contains("moved to Claude Code"));
    assert!(home.ok(&["report"]).starts_with("Nothing needs you."));
}

#[test]
fn a_transfer_that_cannot_work_changes_nothing() {
    let home = Home::new();
    let _session = stopped(&home);
    for (arguments, cause) in [
        (&["claude"][..], "--mode"),
        (&["claude", "--mode", "yolo"], "acceptEdits"),
        (&["codex", "--mode", "read-only"], "in Codex already"),
    ] {
        let said = home.fails(&[&["transfer"], arguments].concat());
        assert!(said.contains(cause), "{said}");
    }
    assert_eq!(home.list("jobs"), [home.job("scheduled")]);
}

/// `script` gives the command a terminal. Its options differ on macOS.
#[cfg(target_os = "linux")]
#[test]
fn in_a_terminal_the_harness_opens_on_a_brief_that_is_not_in_its_arguments() {
    let home = Home::new();
    let _session = stopped(&home);
    home.program(
        "claude",
        "#!/bin/sh\necho \"$*\" >\"$HOME/arguments\"; cat \"${1##* }\" >\"$HOME/sent\"",
    );
    let command = format!("'{}' transfer claude", home.binary);
    let ran = crate::home::run(home.external("script").args(["-qec", &command, "/dev/null"]), "");
    assert_eq!(ran.code, Some(0), "{ran:?}");
    assert!(home.read("sent").contains("hello") && !home.read("arguments").contains("hello"));
    assert!(home.reason("held").contains("moved to Claude Code"));
}

#[test]
fn typed_with_no_mode_it_lists_the_modes() {
    let home = Home::new();
    let reply = stopped(&home).command("transfer claude");
    assert!(reply.contains("--mode MODE. Its modes: acceptEdits, "), "{reply}");
}

#[test]
fn an_answer_in_a_session_that_was_idle_takes_its_work_back() {
    let home = Home::new();
    home.program("claude", "#!/bin/sh\nexec sleep 60");
    let mut session = Wire::start(&home, Codex);
    session.command("transfer claude --mode plan");
    home.job("running");
    session.prompt("I will do it here after all");
    session.healthy();
    assert!(home.reason("cancelled").contains("went back"));
    home.settle();
}
