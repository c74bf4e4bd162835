//! A stopped session's work moves to a new session in another harness, with a brief.

use crate::clock::{HOURS, LATENESS, ROOM, before_reset, now, undisturbed};
use crate::mock::{Call, Refusal, Request};
use crate::rig::claude::{ACCEPT_EDITS, OWN_WAIT};
use crate::rig::home::{PROJECT, configure, write};
use crate::rig::{Machine, Window, claude, codex, copilot, kilo, opencode, pi};

crate::cases![
    claude_falls_back_to_codex_and_its_own_wait_stays_quiet,
    codex_is_transferred_to_opencode_from_a_shell,
    opencode_is_transferred_to_claude_from_its_window,
    pi_is_transferred_to_kilo_from_its_window,
    kilo_is_transferred_to_pi_from_a_shell,
    copilot_is_transferred_to_claude_from_its_window,
    claude_is_transferred_to_copilot_from_a_shell,
];

/// Gives the session a task, and a tool's output that the brief must leave out.
fn begin_the_work(window: &Window) {
    let machine = window.machine;
    write("project/token.txt", "s3cret-output");
    machine.mock.on("lexer", Call::Run("cat token.txt"));
    window.submit("port the lexer");
    let last = machine.request(0.0, |it| it.step == 1);
    assert!(last.mentions("s3cret-output"), "the tool did not run");
    window.shows_answer_to(&last);
}

/// Meets a limit that only the window's own harness has.
fn stop(window: &Window, how: Refusal, seconds: i64, applies_to: fn(&Request) -> bool) -> f64 {
    window.turn_ends();
    let limit = window.machine.mock.refuse_if(how, seconds, applies_to);
    window.submit("then port the parser");
    limit.reset()
}

#[track_caller]
fn check_the_brief(brief: &str) {
    for expected in ["port the lexer", "then port the parser", "answer 2"] {
        assert!(brief.contains(expected), "{expected:?} is not in\n{brief}");
    }
    assert!(!brief.contains("s3cret-output"), "{brief}");
}

/// Sees the work arrive in `harness`, and returns its request.
#[track_caller]
fn arrives_in(machine: &Machine, harness: &str) -> Request {
    let request = machine.request(0.0, |it| it.harness() == harness);
    assert!(request.is_ours() && request.mentions(PROJECT), "{request:?}");
    check_the_brief(&request.prompt);
    machine.job_where("done", |job| job["kind"] == "transfer");
    request
}

fn claude_falls_back_to_codex_and_its_own_wait_stays_quiet() {
    let machine = Machine::with(&["claude", "codex"]).with_short_margin();
    configure(
        "fallback_after = '5s'\n[fallback]\nclaude = [{ harness = 'codex', mode = 'workspace-write' }]",
    );
    codex::trust_hooks(&machine);
    let window = claude::open_in(&machine, PROJECT, ACCEPT_EDITS);
    claude::arm(&window);
    begin_the_work(&window);
    let queued = machine.add(&["at", "+5h", "write the changelog"]);
    let reset = before_reset(
        || stop(&window, Refusal::FiveHour, ROOM, |it| it.harness() == "claude"),
        || drop(arrives_in(&machine, "codex")),
    );
    assert!(codex::recorded(r#""sandbox_policy":{"type":"workspace-write""#) > 0);
    window.shows("Codex");
    assert!(machine.becomes(&queued, "held")["reason"].is_string());
    machine.expect_only(0.0, 4, reset + OWN_WAIT);
}

/// The session is not armed.
fn codex_is_transferred_to_opencode_from_a_shell() {
    let machine = Machine::quick(&["codex", "opencode"]);
    let window = codex::open(&machine, "--sandbox danger-full-access");
    begin_the_work(&window);
    stop(&window, Refusal::FiveHour, HOURS, |it| it.harness() == "codex");
    window.turn_ends();

    check_the_brief(&machine.ac(&["transfer", "opencode", "--print"]));
    assert!(machine.list("jobs").is_empty(), "--print changed something");
    let request = undisturbed(|| {
        machine.ac(&["transfer", "opencode", "--mode", "plan", "--model", "anthropic/other"]);
        arrives_in(&machine, "opencode")
    });
    assert!(request.model() == "other" && opencode::is_plan(&request));
    machine.expect_only(0.0, 4, now() + 5.0);
}

fn opencode_is_transferred_to_claude_from_its_window() {
    let machine = Machine::quick(&["opencode", "claude"]);
    let window = opencode::open(&machine, "");
    opencode::arm(&window);
    begin_the_work(&window);
    let transfer = || {
        machine.job("scheduled");
        window.submit("/auto-continue transfer claude --mode acceptEdits");
        machine.job_where("done", |job| job["kind"] == "transfer");
    };
    let reset = before_reset(
        || stop(&window, Refusal::Forbidden, ROOM, |it| it.harness() == "opencode"),
        transfer,
    );
    arrives_in(&machine, "claude");
    machine.expect_only(0.0, 4, reset + LATENESS);
}

fn pi_is_transferred_to_kilo_from_its_window() {
    let machine = Machine::quick(&["pi", "kilo"]);
    let window = pi::open(&machine, "");
    pi::arm(&window);
    begin_the_work(&window);
    stop(&window, Refusal::Forbidden, HOURS, |it| it.harness() == "pi");
    machine.job("scheduled");
    let request = undisturbed(|| {
        window.submit("/auto-continue transfer kilo --mode code --model anthropic/other");
        arrives_in(&machine, "kilo")
    });
    assert_eq!(request.model(), "other");
    machine.expect_only(0.0, 4, now() + 5.0);
}

fn kilo_is_transferred_to_pi_from_a_shell() {
    let machine = Machine::quick(&["kilo", "pi"]);
    let window = kilo::open(&machine, "--auto");
    begin_the_work(&window);
    stop(&window, Refusal::Forbidden, HOURS, |it| it.harness() == "kilo");
    window.turn_ends();
    let request = undisturbed(|| {
        machine.ac(&["transfer", "pi", "--mode", "read-only", "--model", "mock/other"]);
        arrives_in(&machine, "pi")
    });
    assert!(request.model() == "other" && request.offers("read") && !request.offers("bash"));
    machine.expect_only(0.0, 4, now() + 5.0);
}

fn copilot_is_transferred_to_claude_from_its_window() {
    let machine = copilot::signed_in(Machine::quick(&["copilot", "claude"]));
    let window = copilot::open(&machine, "--allow-all-tools");
    copilot::arm(&window);
    begin_the_work(&window);
    stop(&window, Refusal::ForbiddenUntil, HOURS, |it| it.harness() == "copilot");
    machine.job("scheduled");
    window.submit("/auto-continue transfer claude --mode acceptEdits");
    arrives_in(&machine, "claude");
    machine.expect_only(0.0, 4, now() + 5.0);
}

fn claude_is_transferred_to_copilot_from_a_shell() {
    let machine = copilot::signed_in(Machine::quick(&["claude", "copilot"]));
    let window = claude::open_in(&machine, PROJECT, ACCEPT_EDITS);
    begin_the_work(&window);
    stop(&window, Refusal::FiveHour, HOURS, |it| it.harness() == "claude");
    window.turn_ends();
    let request = undisturbed(|| {
        machine.ac(&["transfer", "copilot", "--mode", "allow-all-tools", "--model", "other"]);
        arrives_in(&machine, "copilot")
    });
    assert_eq!(request.model(), "other");
    machine.expect_only(0.0, 4, now() + 5.0);
}
