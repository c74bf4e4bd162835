//! A whole night: work lined up in three projects in the evening, and the report in the morning.

use serde_json::Value;

use crate::clock::{BRIEF, ROOM, before_reset, now};
use crate::mock::{Call, Refusal};
use crate::rig::home::{OTHER_PROJECT, PROJECT, THIRD_PROJECT, configure, exists, read, write};
use crate::rig::{Machine, Window, claude, codex, id, story, text};

crate::cases![from_the_evenings_queue_to_the_mornings_report];

/// The prompt whose turn meets the second limit.
const PORT: &str = "port the GATED tests";

fn from_the_evenings_queue_to_the_mornings_report() {
    let machine =
        Machine::quick(&["claude", "codex"]).with_variable("EDITOR", "sed -i s/draft/publish/");
    configure("notify_command = 'cat >> ~/alerts'");
    codex::trust_hooks(&machine);
    let window = claude::open_in(&machine, PROJECT, claude::ACCEPT_EDITS);
    claude::arm(&window);

    machine.mock.on(PORT, Call::Write("ported.txt"));
    machine.mock.refuse_if(Refusal::NoCredit, 600, |it| it.harness() == "codex");
    let second_limit =
        machine.mock.refuse_if(Refusal::FiveHour, BRIEF, |it| it.prompt == PORT && it.step > 0);
    let reset = before_reset(|| window.hit(Refusal::FiveHour, ROOM), || line_up(&machine));

    // The new session finishes first. Its healthy turn would show that the second limit had gone.
    machine.request(reset, |it| it.prompt == PORT);
    machine.job_where("done", |job| job["prompt"] == "WRITE the front page");
    machine.mock.open_gate();
    machine.request(reset, |it| it.prompt == "publish the changelog");
    machine.resumers_leave();
    check_the_work(&window, reset, second_limit.reset());
    check_the_report(&machine);
}

fn line_up(machine: &Machine) {
    machine.job("scheduled");
    let changelog = machine.add(&["draft the changelog"]);
    write("task.txt", &format!("\u{feff}{PORT}"));
    let port = machine.add(&["--file", "/tmp/home/task.txt"]);
    machine.ac(&["edit", id(&changelog)]);
    machine.ac(&["edit", id(&port), "--before", id(&changelog)]);

    let new = |harness, directory, mode, rest: &[&str]| {
        machine.add(
            &[&["--new", "--harness", harness, "--dir", directory, "--mode", mode], rest].concat(),
        )
    };
    new("claude", OTHER_PROJECT, "acceptEdits", &["--at", "reset", "WRITE the front page"]);
    new("codex", THIRD_PROJECT, "workspace-write", &["proofread the manual"]);
    assert_eq!(machine.ac(&["list", "--line"]).lines().count(), 1);
}

fn check_the_work(window: &Window, reset: f64, second_reset: f64) {
    let machine = window.machine;
    let interrupted = machine.mock.since(0.0).remove(0);
    let (in_window, others): (Vec<_>, Vec<_>) =
        machine.mock.since(0.0).into_iter().partition(|it| it.session() == interrupted.session());
    let expected = ["do the work", "continue", PORT, "continue", "publish the changelog"];
    assert_eq!(story(&in_window), expected);
    let continuations: Vec<_> = in_window.iter().filter(|it| it.is_ours()).collect();
    assert!(continuations[0].at >= reset && continuations[1].at >= second_reset);
    window.shows_answer_to(in_window.last().unwrap());

    let (in_claude, in_codex): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|it| it.harness() == "claude");
    assert_eq!(
        [story(&in_claude), story(&in_codex)],
        [["WRITE the front page"], ["proofread the manual"]]
    );
    assert!(in_claude[0].at >= reset, "the new session did not wait for the reset");
    assert!(exists("project/ported.txt") && exists("website/written.txt"));
    machine.expect_only(0.0, in_window.len() + 3, now() + 5.0);
}

fn check_the_report(machine: &Machine) {
    let night = machine.json(&["report"]);
    let sessions = night["sessions"].as_array().unwrap();
    let jobs: Vec<&Value> = sessions.iter().flat_map(|it| it["jobs"].as_array().unwrap()).collect();
    let job =
        |prompt: &str| *jobs.iter().find(|it| it["prompt"] == prompt).expect("it is reported");
    let (page, failed) = (job("WRITE the front page"), job("proofread the manual"));
    assert!(
        jobs.iter().all(|it| it["state"] == if *it == failed { "failed" } else { "done" }),
        "{jobs:#?}"
    );
    assert_eq!(night["needs_you"].as_array().unwrap().len(), 1, "{night:#}");
    let outcome = &page["outcome"];
    assert!(text(&outcome["last_message"]).starts_with("answer "), "{outcome}");
    assert!(!outcome["diffstat"].is_null() && outcome["ran_seconds"].is_number(), "{outcome}");

    let shown = machine.json(&["show", id(page)]);
    assert!(shown["outcome"] == *outcome && !shown["history"].is_null(), "{shown}");
    assert!(text(&shown["reopen"]).contains(text(&page["session"])), "{shown}");

    // What needs the user comes first, and the whole night fits on a screen.
    let report = machine.ac(&["report"]);
    assert!(report.starts_with("Needs you") && report.lines().count() <= 50, "{report}");
    let top = report.lines().take(6).collect::<Vec<_>>().join(" ");
    assert!(top.contains(id(failed)) && top.contains("Quota"), "{report}");
    for expected in
        ["project", "website", "manual", text(&outcome["last_message"]), "claude --resume "]
    {
        assert!(report.contains(expected), "{expected:?} is not in\n{report}");
    }
    assert!(read("alerts").contains(id(failed)), "the failure was not announced");
    assert_eq!(machine.ac(&["list", "--line"]), "", "nothing is pending");
}
