//! Several sessions that share a worktree and a limit.

use crate::claude::{OWN_WAIT, arm, hit_limit, open};
use crate::codex;
use crate::machine::{Machine, eventually, now};
use crate::mock::Refusal;
use crate::window::Window;

crate::cases![
    six_windows_each_resume_once,
    a_late_reset_costs_six_windows_one_refusal,
    work_taken_up_in_claude_holds_the_old_windows,
    work_taken_up_in_codex_holds_the_old_windows,
];

fn six_stopped_windows(machine: &Machine) -> (Vec<Window<'_>>, f64) {
    let windows: Vec<_> = (0..6).map(|_| open(machine, "")).collect();
    eventually("six sessions", now() + 30.0, || {
        (machine.list("sessions").len() == 6).then_some(())
    });
    assert_eq!(machine.ac(&["on", "--all"]).matches("Auto-continue armed").count(), 6);
    let reset = machine.mock.refuse(Refusal::FiveHour, 40);
    for (n, window) in windows.iter().enumerate() {
        window.submit(&format!("task {n}"));
        window.shows("Auto-continue armed, resumes around");
    }
    assert!(now() < reset, "the case ran too slowly to show anything");
    (windows, reset)
}

fn each_resumed_once(machine: &Machine, windows: &[Window]) {
    for window in windows {
        window.shows("● answer");
    }
    let jobs = machine.list("jobs");
    assert_eq!(jobs.iter().filter(|job| job["state"] == "done").count(), 6, "{jobs:#?}");
}

fn six_windows_each_resume_once() {
    let machine = Machine::with(&["claude"]);
    let (windows, reset) = six_stopped_windows(&machine);
    let requests = machine.requests(reset, 6, reset + 60.0);
    assert!(requests.iter().all(|request| request.at <= reset + 30.0), "{requests:#?}");
    machine.expect_only(reset, 6, reset + OWN_WAIT);
    each_resumed_once(&machine, &windows);
}

fn a_late_reset_costs_six_windows_one_refusal() {
    let machine = Machine::with(&["claude"]);
    let (windows, reset) = six_stopped_windows(&machine);
    machine.mock.be_late(65);
    let requests = machine.requests(reset, 7, reset + 120.0);
    assert_eq!(requests.iter().filter(|request| request.refused).count(), 1, "{requests:#?}");
    machine.expect_only(reset, 7, reset + 15.0 + OWN_WAIT);
    each_resumed_once(&machine, &windows);
}

/// Stops two windows, takes their work up in `new`, and releases them with `command` there.
fn hands_off(machine: &Machine, new: &Window, command: &str) {
    let (armed, unarmed) = (open(machine, ""), open(machine, ""));
    arm(&armed);
    hit_limit(machine, &armed, 30);
    let reset = hit_limit(machine, &unarmed, 25);
    machine.mock.lift();
    new.converse("I will finish this here");
    assert_eq!(
        new.shows("Held the stopped session").matches(&format!("{command} release ")).count(),
        2
    );

    let taken_up = now();
    assert!(taken_up < reset, "the case ran too slowly to show anything");
    machine.expect_only(taken_up, 0, reset + OWN_WAIT);
    unarmed.shows("this session is held. To resume: /auto-continue release");

    new.submit(&format!("{command} release all"));
    armed.shows("● answer");
    unarmed.shows("● answer");
    machine.expect_only(taken_up, 2, now() + 5.0);
}

fn work_taken_up_in_claude_holds_the_old_windows() {
    let machine = Machine::with(&["claude"]);
    let new =
        Window::open(&machine, "cd sub && claude --permission-mode manual", "? for shortcuts");
    hands_off(&machine, &new, "/auto-continue");
}

fn work_taken_up_in_codex_holds_the_old_windows() {
    let machine = Machine::with(&["claude", "codex"]);
    let new = codex::open(&machine, "");
    hands_off(&machine, &new, "$auto-continue");
}
