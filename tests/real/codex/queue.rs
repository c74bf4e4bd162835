//! Prompts and commands for a session that is open.

use crate::clock::{now, soon};
use crate::mock::Call;
use crate::rig::codex::{open, quit, recorded};
use crate::rig::{AWKWARD, Machine, Window, text};

crate::cases![
    a_cancelled_prompt_is_not_left_in_the_queue,
    a_prompt_gets_through_after_esc,
    a_prompt_gets_through_after_esc_without_the_daemon,
    a_command_does_not_end_a_running_turn,
    compact_runs_as_a_command_in_an_open_session,
    compact_runs_as_a_command_in_a_closed_session,
    a_prompt_waits_for_a_subagent,
    a_turn_that_a_crash_left_open_holds_nothing_up,
];

fn interrupt(window: &Window) {
    window.ask("something GATED");
    window.shows("esc to interrupt");
    window.press("Escape");
    window.shows("interrupted");
    window.turn_ends();
}

fn a_prompt_gets_through_after_esc() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "");
    interrupt(&window);
    machine.becomes(&machine.add(&["--", AWKWARD]), "done");
    window.shows("answer 2");
    assert_eq!(machine.mock.prompts()[1..], [AWKWARD]);
}

fn a_prompt_gets_through_after_esc_without_the_daemon() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "--no-daemon");
    interrupt(&window);
    machine.add(&["from the shell"]);
    assert!(text(&machine.job("held")["reason"]).contains("takes nothing after Esc"));
    window.submit("$auto-continue carry on");
    window.shows("answer 3");
    assert_eq!(machine.mock.prompts()[1..], ["from the shell", "carry on"]);
}

/// A daemon is running, but does not hold this session, so the prompt lies in a paused queue.
fn a_cancelled_prompt_is_not_left_in_the_queue() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "--no-daemon");
    machine.run("codex app-server daemon start");
    interrupt(&window);
    machine.add(&["parked words"]);
    let search = "cat ~/.codex/queue_*.sqlite* | grep -ac 'parked words' || true";
    soon("the prompt to be queued", || machine.run(search).trim() != "0");
    machine.ac(&["cancel", "all"]);
    machine.resumers_leave();
    window.converse("hello");
    machine.expect_only(0.0, 2, now() + 15.0);
    assert!(!window.screen().contains("withheld"), "it was blocked on arrival, not withdrawn");
}

fn a_command_does_not_end_a_running_turn() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "");
    window.ask("something GATED");
    window.interject("$auto-continue on");
    window.shows("Messages to be submitted");
    machine.mock.open_gate();
    window.shows("Auto-continue armed");
    assert!(machine.requests(0.0, 2)[1].mentions("has been handled"));
    window.shows("answer 2");
    assert_eq!(machine.list("sessions")[0]["state"], "on");
}

fn compacts(machine: &Machine) {
    machine.becomes(&machine.add(&["/compact"]), "done");
    assert!(
        !machine.mock.prompts().contains(&"/compact".to_owned()),
        "it went to the model as text"
    );
    soon("the compaction to be recorded", || recorded(r#""type":"compacted""#) == 1);
}

fn compact_runs_as_a_command_in_an_open_session() {
    let machine = Machine::quick(&["codex"]);
    let window = open(&machine, "");
    window.converse("hello");
    compacts(&machine);
    window.shows("Context compacted");
}

fn compact_runs_as_a_command_in_a_closed_session() {
    let machine = Machine::quick(&["codex"]);
    let window = open(&machine, "--no-daemon");
    quit(&window, window.converse("hello").session());
    compacts(&machine);
}

fn a_prompt_waits_for_a_subagent() {
    let machine = Machine::quick(&["codex"]);
    let window = open(&machine, "--sandbox danger-full-access");
    machine.mock.on("DELEGATE", Call::Delegate { prompt: "port it", model: "gpt-6.2-sol" });
    // A subagent's task is not a user's message, so its environment passes for its prompt.
    machine.mock.on("<environment_context>", Call::Run("sleep 8"));
    let parent = window.ask("DELEGATE the port");
    machine.becomes(&machine.add(&["run the tests"]), "done");
    let agents_last = machine.request(0.0, |it| it.session() != parent.session() && it.step == 1);
    assert!(agents_last.at < machine.request(0.0, |it| it.prompt == "run the tests").at);
}

fn a_turn_that_a_crash_left_open_holds_nothing_up() {
    let machine = Machine::quick(&["codex"]);
    let window = open(&machine, "--no-daemon");
    let session = window.ask("something GATED").session().to_owned();
    window.shows("Working (2s");
    window.crash();
    machine.mock.open_gate();
    let window = open(&machine, &format!("resume {session}"));
    machine.becomes(&machine.add(&["run the tests"]), "done");
    window.shows("answer 2");
}
