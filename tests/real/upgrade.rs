//! The last release is replaced while a continuation waits. The window keeps its old plugin.

use crate::clock::{LATENESS, ROOM, before_reset};
use crate::mock::Refusal;
use crate::rig::{Machine, Window, claude, codex, opencode};

crate::cases![claude_resumes_once, codex_resumes_once, opencode_resumes_once];

fn with_the_release(harness: &str) -> Machine {
    let machine = Machine::bare().with_short_margin();
    machine.put_binary("/tmp/target/harnesses/release/auto-continue");
    machine.install(&[harness]);
    machine
}

/// Watches until `until` seconds after the reset.
fn resumes_once(window: &Window, harness: &str, how: Refusal, until: f64) {
    let machine = window.machine;
    let stop = || {
        let reset = window.hit(how, ROOM);
        machine.job_due_after(reset);
        reset
    };
    let reset = before_reset(stop, || {
        machine.put_binary(&std::env::var("REAL_BINARY").unwrap());
        machine.install(&[harness]);
    });
    window.shows_answer_to(&machine.continuation(reset));
    machine.expect_only(reset, 1, reset + until);
    machine.job("done");
    assert_eq!(machine.list("jobs").len(), 1);
    machine.resumers_leave();
}

fn claude_resumes_once() {
    let machine = with_the_release("claude");
    let window = claude::open(&machine);
    claude::arm(&window);
    resumes_once(&window, "claude", Refusal::FiveHour, claude::OWN_WAIT);
}

fn codex_resumes_once() {
    let machine = with_the_release("codex");
    let window = codex::open(&machine, "");
    codex::arm(&window);
    resumes_once(&window, "codex", Refusal::FiveHour, LATENESS);
}

fn opencode_resumes_once() {
    let machine = with_the_release("opencode");
    let window = opencode::open(&machine, "");
    opencode::arm(&window);
    resumes_once(&window, "opencode", Refusal::Forbidden, LATENESS);
}
