//! One set of behaviours, over all the adapters.

use auto_continue::core::Harness::{self, *};
use jiff::Timestamp;
use rstest::rstest;

use crate::home::{Home, eventually};
use crate::wire::Wire;

#[track_caller]
fn is_due_at(home: &Home, reset: i64) {
    let due = Timestamp::from_second(reset).unwrap().to_string();
    eventually("the exact reset", || (home.job("scheduled")["due"] == due).then_some(()));
}

fn stopped(home: &Home, harness: Harness, seconds: i64) -> Wire<'_> {
    let mut wire = Wire::start(home, harness);
    assert!(wire.command("on").starts_with("Auto-continue armed"));
    wire.prompt("work");
    is_due_at(home, wire.limit(seconds));
    wire
}

#[rstest]
fn a_stop_that_is_reported_twice_gets_one_continuation(
    #[values(Claude, Codex, OpenCode, Cursor, Copilot, Pi, Kilo)] harness: Harness,
) {
    let home = Home::new();
    stopped(&home, harness, 3600).limit(3600);
    assert_eq!(
        (home.list("jobs").len(), home.list("sessions")[0]["state"].as_str()),
        (1, Some("scheduled"))
    );
}

#[rstest]
fn arming_after_the_stop_schedules_and_off_cancels(
    #[values(Claude, Codex, OpenCode, Cursor, Copilot, Pi, Kilo)] harness: Harness,
) {
    let home = Home::new();
    let mut wire = Wire::start(&home, harness);
    wire.prompt("work");
    let reset = wire.limit(3600);
    assert!(home.list("jobs").is_empty());
    assert!(wire.command("").contains("resumes around"));
    is_due_at(&home, reset);
    wire.command("off");
    assert_eq!(home.reason("cancelled"), "auto-continue was turned off");
}

#[rstest]
fn a_message_cancels_the_continuation(
    #[values(Claude, Codex, OpenCode, Cursor, Copilot, Pi, Kilo)] harness: Harness,
) {
    let home = Home::new();
    stopped(&home, harness, 3600).prompt("I am back");
    assert_eq!(home.reason("cancelled"), "you sent a message");
}

#[rstest]
fn a_close_holds_the_continuation_and_now_sends_it(
    #[values(Claude, Codex, OpenCode, Cursor, Copilot, Pi, Kilo)] harness: Harness,
) {
    let home = Home::new();
    stopped(&home, harness, 3600).close();
    home.ok(&["now", home.job("held")["id"].as_str().unwrap()]);
    home.job("done");
    assert!(matches!(home.sent().as_slice(), [one] if one.starts_with("[auto-continue] ")));
}

#[rstest]
#[case(Claude, "--resume ID --print --output-format json --permission-mode auto --effort medium")]
#[case(Codex, "exec resume --skip-git-repo-check --model gpt-5.5 ID -")]
#[case(OpenCode, "run --session ID --dir DIR --format json --agent build --model mock/m1")]
#[case(Cursor, "--print --resume ID --workspace DIR --output-format text --model example-model")]
#[case(Copilot, "--resume=ID --output-format=json --model m1")]
#[case(Pi, "--print --session FILE --model mock/m1 --thinking off")]
#[case(Kilo, "run --session ID --dir DIR --format json --agent code --model mock/m1")]
fn prompts_follow_the_continuation_into_a_closed_session_after_the_reset(
    #[case] harness: Harness,
    #[case] arguments: &str,
) {
    let home = Home::new();
    let mut wire = Wire::start(&home, harness);
    wire.command("on detached");
    wire.prompt("work");
    let paused = home.pause();
    let reset = Timestamp::from_second(wire.limit(4)).unwrap();
    let reply = wire.command("first $(x)");
    home.ok(&["add", "-second"]);
    let continuation = home.list("jobs").into_iter().find(|job| job["kind"] == "continuation");
    let way_to_drop_it = format!("cancel {}", continuation.unwrap()["id"].as_str().unwrap());
    assert!(reply.contains(&way_to_drop_it), "{reply}");
    wire.close();
    drop(paused);
    eventually("the first send", || home.sent().pop());
    assert!(Timestamp::now() >= reset);
    home.ok(&["wait"]);
    let sent = home.sent();
    assert!(sent[0].starts_with("[auto-continue] "), "{sent:?}");
    assert_eq!(sent[1..], ["first $(x)", "-second"]);
    let expected = arguments.replace("ID", &wire.id).replace("DIR", wire.directory.as_str());
    let expected = expected.replace("FILE", home.path.join(wire.transcript()).as_str());
    let expected = if cfg!(windows) { expected } else { format!("{} {expected}", wire.directory) };
    assert_eq!(home.read("arguments").replace('"', "").lines().next(), Some(expected.as_str()));
}

#[rstest]
fn work_taken_up_in_a_subdirectory_holds_the_old_session(
    #[values(Claude, Codex, OpenCode, Cursor, Copilot, Pi, Kilo)] old: Harness,
    #[values(Claude, Codex, OpenCode, Cursor, Copilot, Pi, Kilo)] new: Harness,
) {
    let home = Home::new();
    stopped(&home, old, 3600);
    let mut successor = Wire::new(&home, new);
    successor.directory = home.write("project/sub/file", "").parent().unwrap().to_owned();
    let answer = successor.prompt("I will do it here").to_string();
    let id = home.job("held")["id"].as_str().unwrap().to_owned();
    assert!(answer.contains(&format!("{} release {id}", new.command())), "{answer}");
    successor.command(&format!("release {id}"));
    home.job("scheduled");
}

#[cfg(unix)]
#[test]
fn a_symlink_is_the_same_place_and_a_linked_worktree_is_not() {
    let home = Home::new();
    stopped(&home, Claude, 3600);
    let mut elsewhere = Wire::new(&home, Claude);
    elsewhere.directory =
        home.write("project/trees/other/.git", "gitdir: ../../.git").parent().unwrap().to_owned();
    elsewhere.prompt("other work");
    home.job("scheduled");
    let mut linked = Wire::new(&home, Claude);
    linked.directory = home.path.join("link");
    std::os::unix::fs::symlink("project", &linked.directory).unwrap();
    linked.prompt("the same work");
    home.job("held");
}
