//! When the machine lets us down. Each case ends in a send or in a reason that the user can see.

use std::fs::{self, File};

use auto_continue::core::Harness::Claude;
use auto_continue::os;
use jiff::Timestamp;

use crate::home::{Home, eventually, run};
use crate::wire::Wire;

/// Queues a prompt for a closed session of its own, and returns its resumer's process id.
fn waiting(home: &Home, time: &str) -> String {
    let session = format!("s{}", fastrand::u64(..));
    home.ok(&["add", "--harness", "claude", "--session", &session, "at", time, "work"]);
    eventually("a resumer", || home.resumer(&session).filter(|_| home.has_resumer()))
}

#[test]
fn a_full_disk_refuses_the_prompt_and_loses_no_other() {
    let home = Home::new();
    home.add(&["at", "+1h", "kept"]);
    let script =
        "trap '' XFSZ; ulimit -f 0; exec \"$0\" add --harness claude --session closed refused";
    let ran = run(home.external("sh").args(["-c", script, home.binary.as_str()]), "");
    assert!(ran.code == Some(1) && ran.err.contains("could not write"), "{ran:?}");
    assert_eq!(
        home.list("jobs").iter().map(|job| job["prompt"].clone()).collect::<Vec<_>>(),
        ["kept"]
    );
}

/// A folder where the draft belongs stops every write of the session, even by root.
#[test]
fn a_claim_that_cannot_be_written_sends_nothing_until_it_can() {
    let home = Home::new();
    let paused = home.pause();
    home.add(&["work"]);
    let obstacle = home.state().join("active/claude-closed.json.draft");
    fs::create_dir(&obstacle).unwrap();
    drop(paused);
    eventually("the failure", || {
        home.read(".auto-continue/failures.log").contains("could not write").then_some(())
    });
    assert_eq!(home.sent(), [""; 0]);
    fs::remove_dir(obstacle).unwrap();
    home.job("done");
    assert_eq!(home.sent(), ["work"]);
}

#[test]
fn a_resumer_whose_state_was_deleted_says_so_and_leaves() {
    let home = Home::new();
    let paused = home.pause();
    let resumer = waiting(&home, "+1s");
    for folder in ["active", "run", "prompts"] {
        eventually("the removal", || fs::remove_dir_all(home.state().join(folder)).ok());
    }
    drop(paused);
    eventually("it to leave", || (!os::is_running(resumer.parse().unwrap())).then_some(()));
    eventually("the failure", || {
        home.read(".auto-continue/failures.log").contains("its state was deleted").then_some(())
    });
    assert_eq!(home.sent(), [""; 0]);
}

#[test]
fn a_truncated_file_is_set_aside_and_the_rest_keeps_working() {
    let home = Home::new();
    home.add(&["at", "+1h", "kept"]);
    home.write(".auto-continue/active/codex-cut.json", "{\"version\":1,\"state\":{\"key\"");
    home.write(".auto-continue/accounts.json", "");
    assert_eq!(home.list("jobs").len(), 1);
    assert_eq!(home.files(&home.state().join("damaged")).len(), 2);
    assert!(home.fails(&["doctor"]).contains("damaged state was set aside"));
}

#[test]
fn newer_state_is_left_alone() {
    let home = Home::new();
    let newer = "{\"version\":99,\"something\":\"else\"}";
    home.write(".auto-continue/active/claude-new.json", newer);
    assert!(home.fails(&["on", "--session", "new"]).contains("newer version"));
    home.ok(&["wait", &home.add(&["work"])]);
    assert_eq!(home.read(".auto-continue/active/claude-new.json"), newer);
}

#[test]
fn a_resumer_that_meets_newer_state_hands_over_to_the_installed_binary() {
    let home = Home::with_own_binary();
    let paused = home.pause();
    home.add(&["work"]);
    eventually("a resumer", || home.has_resumer().then_some(()));
    home.program("upgrade", "#!/bin/sh\necho \"$*\" >>~/upgraded");
    fs::rename(home.path.join("bin/upgrade"), &home.binary).unwrap();
    home.write(".auto-continue/active/claude-closed.json", "{\"version\":3}");
    drop(paused);
    eventually("the new binary", || {
        home.read("upgraded").starts_with("resume claude-closed").then_some(())
    });
}

#[test]
fn a_waiting_resumer_outlives_its_binary() {
    let home = Home::with_own_binary();
    let paused = home.pause();
    waiting(&home, "+1s");
    fs::remove_file(&home.binary).unwrap();
    run(home.external("cp").args([crate::home::BINARY, home.binary.as_str()]), "");
    drop(paused);
    eventually("the send", || (home.sent() == ["work"]).then_some(()));
}

#[test]
fn a_stuck_lock_never_blocks_the_harness() {
    let home = Home::new();
    let mut wire = Wire::start(&home, Claude);
    let paused = home.pause();
    home.add(&["work"]);
    let lock = File::open(home.state().join("lock")).unwrap();
    lock.lock().unwrap();
    drop(paused);
    assert!(
        wire.prompt("hello")["systemMessage"]
            .as_str()
            .unwrap()
            .contains("another process has held it")
    );
    assert!(wire.took.get().as_secs() < 10, "the harness would have killed the hook");
    assert_eq!(home.sent(), [""; 0]);
    lock.unlock().unwrap();
    home.job("done");
}

#[test]
fn a_deleted_project_holds_the_job() {
    let home = Home::new();
    let paused = home.pause();
    home.add(&["work"]);
    fs::remove_dir_all(home.path.join("project")).unwrap();
    drop(paused);
    assert!(home.reason("held").ends_with("project, is gone"));
}

#[test]
fn a_missing_harness_holds_the_job_until_it_is_back() {
    let mut home = Home::new();
    home.variables.insert("PATH", home.path.join("bin").into());
    fs::remove_file(home.path.join("bin/claude")).unwrap();
    home.add(&["work"]);
    assert!(home.reason("held").contains("claude was not found"));
    home.program("claude", "#!/bin/sh\n");
    home.ok(&["release", "all"]);
    assert_eq!(home.job("done")["attempts"], 1);
}

#[test]
fn a_harness_that_hangs_is_ended_though_it_ignores_the_request() {
    let home = Home::new();
    home.configure("silent_after = '1s'");
    home.program("claude", "#!/bin/sh\ntrap '' TERM; while :; do sleep 1; done");
    home.add(&["work"]);
    assert!(home.reason("held").contains("no sign of life"));
    eventually("the run and its resumer to end", || (!home.has_resumer()).then_some(()));
}

#[test]
fn a_resumer_stopped_across_the_due_time_sends_once_when_it_goes_on() {
    let home = Home::new();
    // It must not be stopped with the state lock in its hand.
    let paused = home.pause();
    let resumer = waiting(&home, "+2s");
    home.signal("STOP", &resumer);
    let due: Timestamp = home.job("scheduled")["due"].as_str().unwrap().parse().unwrap();
    eventually("the due time", || {
        (Timestamp::now().as_second() > due.as_second() + 1).then_some(())
    });
    drop(paused);
    assert_eq!((home.list("jobs")[0]["state"].as_str(), home.sent().len()), (Some("scheduled"), 0));
    home.signal("CONT", &resumer);
    home.job("done");
    assert_eq!(home.sent(), ["work"]);
}

/// Starts a run that lasts until the file `finish` appears. Returns its resumer and its runner.
fn running(home: &Home) -> [String; 2] {
    let wait = "while [ -d ~ ] && [ ! -e ~/finish ]; do sleep 0.1; done";
    home.program(
        "claude",
        &format!("#!/bin/sh\necho $PPID >~/runner; echo \"$(cat)\" >>~/sent; {wait}"),
    );
    let resumer = waiting(home, "+1s");
    eventually("the run", || home.sent().pop());
    home.job("running");
    [resumer, home.read("runner").trim().to_owned()]
}

#[test]
fn a_run_that_outlives_its_resumer_is_seen_through() {
    let home = Home::new();
    let [resumer, _] = running(&home);
    home.signal("KILL", &resumer);
    home.job("running");
    home.write("finish", "");
    home.job("done");
    assert_eq!(home.sent(), ["work"]);
}

#[test]
fn a_run_that_outlives_its_resumer_and_its_runner_is_not_sent_again() {
    let home = Home::new();
    running(&home).iter().for_each(|process| home.signal("KILL", process));
    home.job("running");
    home.write("finish", "");
    assert!(home.reason("held").contains("may have run already"));
    assert_eq!(home.sent(), ["work"]);
}

#[rstest::rstest]
fn a_runner_whose_files_were_deleted_leaves_when_its_run_ends(#[values("run", "")] folder: &str) {
    let home = Home::new();
    let [resumer, runner] = running(&home);
    // Nothing could wake it once its bell is gone.
    home.signal("KILL", &resumer);
    eventually("the removal", || fs::remove_dir_all(home.state().join(folder)).ok());
    home.configure("");
    home.write("finish", "");
    eventually("it to leave", || (!os::is_running(runner.parse().unwrap())).then_some(()));
    assert_eq!(home.sent(), ["work"]);
}
