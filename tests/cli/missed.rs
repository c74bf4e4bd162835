//! A stop is not lost to a hook that never ran, to a late transcript, or to a mistake in the settings.

use auto_continue::core::Harness::{self, *};
use jiff::Timestamp;
use rstest::rstest;
use serde_json::{Value, json};

use crate::home::{Home, eventually};
use crate::wire::Wire;

fn working(home: &Home, harness: Harness) -> Wire<'_> {
    let mut wire = Wire::start(home, harness);
    wire.command("on detached");
    wire.prompt("work");
    wire
}

#[rstest]
fn any_look_finds_a_stop_that_no_hook_reported(
    #[values(Claude, Codex, Cursor)] harness: Harness,
    #[values("list", "report", "status", "close")] look: &str,
) {
    let home = Home::new();
    let mut wire = working(&home, harness);
    let reset = Timestamp::now().as_second() + 3600;
    wire.record_limit(reset);
    match look {
        "status" => drop(wire.command(look)),
        "close" => wire.close(),
        command => drop(home.run(&[command])),
    }
    eventually("a resumer", || home.has_resumer().then_some(()));
    assert_eq!(home.job("scheduled")["due"], Timestamp::from_second(reset).unwrap().to_string());
    assert_eq!(home.list("jobs").len(), 1);
}

#[rstest]
fn a_session_that_died_with_its_hook_is_continued_once(
    #[values(Claude, Copilot)] harness: Harness,
) {
    let home = Home::new();
    let mut wire = Wire::launch(&home, harness, &[]);
    wire.command("on detached");
    wire.prompt("work");
    wire.record_limit(Timestamp::now().as_second() + 2);
    drop(wire);
    home.ok(&["wait"]);
    home.settle();
    assert!(matches!(&home.sent()[..], [one] if one.starts_with("[auto-continue] ")));
}

#[test]
fn a_huge_line_does_not_hide_the_work_before_a_limit() {
    let home = Home::new();
    let mut wire = working(&home, Claude);
    wire.healthy();
    wire.command("migrate");
    let id = eventually("the send", || {
        let job = home.list("jobs").pop()?;
        (job["attempts"] == 1).then(|| job["id"].as_str().unwrap().to_owned())
    });
    wire.prompt("migrate");
    let picture = json!([{ "type": "tool_result", "content": "x".repeat(12 << 20) }]);
    wire.append(&wire.own("transcript-user-human.jsonl", &json!({ "content": "migrate" })));
    wire.append(
        &wire.own("transcript-assistant-healthy.jsonl", &json!({ "stop_reason": "tool_use" })),
    );
    wire.append(&wire.own("transcript-user-human.jsonl", &json!({ "content": picture })));
    let reset = json!({ "resetsAt": Timestamp::now().as_second() + 3600 });
    wire.append(&wire.own("transcript-limit-5h.jsonl", &reset));
    wire.send("hook-stop-failure-5h.json", &json!({}));

    assert_eq!(home.job("scheduled")["kind"], "continuation");
    assert!(home.job_named(&id)["reason"].as_str().unwrap().contains("cut short"));
}

#[rstest]
#[case::an_unknown_key("max_paralel = 2")]
#[case::a_wrong_value("max_parallel = 'many'")]
#[case::broken_syntax("quiet_hours = \"22:00")]
fn a_mistake_in_the_settings_loses_no_stop_and_no_notification(#[case] mistake: &str) {
    let home = Home::new();
    let sound = "arm = 'all'\nnotify_command = 'cat >>~/told'";
    home.configure(&format!("{mistake}\n{sound}"));
    let mut wire = Wire::start(&home, Claude);
    wire.prompt("work");
    wire.limit(3600);
    assert!(home.reason("held").contains("config.toml: line 3"));
    let told: Value = eventually("notify_command", || {
        serde_json::from_str(home.read("told").lines().next()?).ok()
    });
    assert_eq!(told["event"], "held");
    assert!(told["message"].as_str().unwrap().contains("config.toml"));
    assert!(wire.command("status").contains("config.toml"));

    home.configure(sound);
    assert_eq!(home.job("scheduled")["kind"], "continuation");
}

/// A folder in the file's place stops every save, even by root.
#[test]
fn a_stop_that_its_hook_could_not_save_is_saved_later_unasked() {
    let home = Home::new();
    let wire = working(&home, Claude);
    let (path, aside) =
        (home.state().join(format!("active/claude-{}.json", wire.id)), home.path.join("aside"));
    std::fs::rename(&path, &aside).unwrap();
    std::fs::create_dir(&path).unwrap();
    wire.limit(3600);
    let paused = home.pause();
    std::fs::remove_dir(&path).unwrap();
    std::fs::rename(&aside, &path).unwrap();
    drop(paused);
    eventually("a resumer", || home.has_resumer().then_some(()));
    home.job("scheduled");
}
