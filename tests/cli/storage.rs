//! Prompts, state files and logs that are altered, unreadable, old or large.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use auto_continue::core::Harness::Claude;
use rstest::rstest;

use crate::home::{Home, eventually};
use crate::wire::Wire;

const LOG_CAP: u64 = 4 << 20;

#[rstest]
#[case::cut_short(Some("delete the build folder"))]
#[case::emptied(Some(""))]
#[case::removed(None)]
fn a_prompt_that_is_not_what_was_queued_is_held(#[case] found: Option<&str>) {
    const PROMPT: &str = "delete the build folder's logs";
    let home = Home::new();
    let id = home.add(&["at", "+1h", PROMPT]);
    let path = home.state().join(format!("prompts/{id}.txt"));
    found.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
    home.ok(&["now", &id]);
    let why = if found.is_some() { "no longer what was queued" } else { "could not read" };
    assert!(home.reason("held").contains(why));
    assert_eq!(home.sent(), [""; 0]);

    fs::write(path, PROMPT).unwrap();
    home.ok(&["now", &id]);
    home.job("done");
    assert_eq!(home.sent(), [PROMPT]);
}

/// A folder in a file's place cannot be read, even by root.
#[test]
fn an_unreadable_file_stops_only_its_own_session() {
    let home = Home::new();
    let mut broken = Wire::start(&home, Claude);
    broken.command("on");
    broken.prompt("work");
    broken.limit(3600);
    home.job("scheduled");
    let path = home.state().join(format!("active/claude-{}.json", broken.id));
    let paused = home.pause();
    fs::rename(&path, home.path.join("saved")).unwrap();
    fs::create_dir(&path).unwrap();
    drop(paused);

    assert!(broken.command("status").contains("could not read"));
    assert!(Wire::start(&home, Claude).command("on").starts_with("Auto-continue armed"));
    home.ok(&["wait", &home.add(&["other work"])]);
    let listed = home.run(&["list"]);
    assert!((listed.out + &listed.err).replace('\n', "").contains(path.file_name().unwrap()));

    fs::remove_dir(&path).unwrap();
    fs::rename(home.path.join("saved"), &path).unwrap();
    assert_eq!(home.job("scheduled")["kind"], "continuation");
}

fn age_everything(home: &Home) {
    let long_ago = SystemTime::now() - Duration::from_secs(15 * 86_400);
    for file in home.files(&home.state()).iter().filter(|file| file.is_file()) {
        File::open(file).unwrap().set_modified(long_ago).unwrap();
    }
}

fn is_on_disk(home: &Home, name: &str) -> bool {
    home.files(&home.state()).iter().any(|path| path.as_str().contains(name))
}

#[test]
fn a_new_session_starts_the_daily_sweep_which_removes_only_what_nothing_refers_to() {
    let home = Home::new();
    let done = home.add(&["old"]);
    home.ok(&["wait", &done]);
    let open = Wire::launch(&home, Claude, &[]);
    home.ok(&["add", "--harness", "claude", "--session", "pending", "at", "+900h", "kept"]);
    let pending = home.id("scheduled");
    home.ok(&["hold", &pending]);
    home.settle();
    let strangers = ["prompts/notes.txt", "logs/mine.log", "run/mine", "run/mine.md", "notes.md"];
    for name in strangers.iter().chain(&["prompts/k3x9aa.txt", "run/editor-k3x9aa.md", "swept"]) {
        home.write(&format!(".auto-continue/{name}"), "text");
    }
    age_everything(&home);

    Wire::start(&home, Claude);
    let unused = [done.as_str(), "closed", "k3x9aa"];
    eventually("the sweep", || unused.iter().all(|it| !is_on_disk(&home, it)).then_some(()));
    for name in strangers.into_iter().chain([open.id.as_str(), &format!("{pending}.log")]) {
        assert!(is_on_disk(&home, name), "{name}");
    }
    home.ok(&["now", &pending]);
    home.ok(&["wait", &pending]);
    assert_eq!(home.sent(), ["old", "kept"]);
}

#[rstest]
#[case::damaged("{\"version\":2,\"state\":{")]
#[case::newer("{\"version\":99}")]
fn the_sweep_keeps_the_prompts_of_a_session_that_it_cannot_read(#[case] text: &str) {
    let home = Home::new();
    let id = home.add(&["at", "+1h", "kept"]);
    home.ok(&["hold", &id]);
    home.settle();
    home.write(".auto-continue/active/claude-closed.json", text);
    age_everything(&home);
    home.ok(&["sweep"]);
    assert_eq!(home.read(&format!(".auto-continue/prompts/{id}.txt")), "kept");
}

#[rstest]
#[case::in_lines("yes")]
#[case::in_one_line("yes | tr -d '\\n'")]
fn a_log_keeps_to_its_cap_while_it_is_written(#[case] flood: &str) {
    let home = Home::new();
    let wait = "while [ -d ~ ] && [ ! -e ~/finish ]; do sleep 0.1; done";
    let script = format!("#!/bin/sh\n{flood} | head -c 20000000; printf '\\nthe end\\n'; {wait}");
    home.program("claude", &script);
    let id = home.add(&["work"]);
    let log = format!(".auto-continue/logs/{id}.log");
    eventually("all the output", || {
        let text = home.read(&log);
        // A piece is written whole before the log is trimmed.
        assert!(text.len() as u64 <= 2 * LOG_CAP, "{}", text.len());
        (text.ends_with("the end\n") && text.len() as u64 <= LOG_CAP).then_some(())
    });
    home.job("running");
    home.write("finish", "");
    home.job("done");
}
