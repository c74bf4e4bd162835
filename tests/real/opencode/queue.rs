//! Queued prompts and commands.

use crate::clock::{now, undisturbed};
use crate::rig::opencode::{is_plan, open};
use crate::rig::{AWKWARD, Machine, story};

crate::cases![
    a_queued_prompt_reaches_a_closed_session,
    a_reopened_session_is_reached_in_its_window,
    compact_runs_as_a_command_in_an_open_session,
];

const PLAN: &str = "echo hello | opencode run --agent plan --model anthropic/other --variant high";

fn a_queued_prompt_reaches_a_closed_session() {
    let machine = Machine::bare();
    // The first session is from before the plugin was installed.
    undisturbed(|| machine.run(PLAN));
    machine.install(&["opencode"]);
    undisturbed(|| machine.run(PLAN));
    for first in machine.mock.since(0.0) {
        let before = now();
        undisturbed(|| {
            let add = ["add", "--harness", "opencode", "--session", first.session(), "-"];
            Machine::succeed(machine.command("ac").current_dir("/").args(add), AWKWARD);
            machine.job_where("done", |job| job["session"] == first.session());
        });
        let requests = machine.mock.since(before);
        assert_eq!(story(&requests), [AWKWARD]);
        let request = &requests[0];
        assert!(is_plan(request) && request.session() == first.session());
        assert!(request.model() == "other" && request.body["thinking"]["budget_tokens"] == 4321);
    }
}

fn a_reopened_session_is_reached_in_its_window() {
    let machine = Machine::with(&["opencode"]);
    undisturbed(|| machine.run("echo hello | opencode run"));
    let window = open(&machine, &format!("--session {}", machine.mock.since(0.0)[0].session()));
    window.shows("answer 1");
    machine.add(&["--", AWKWARD]);
    window.shows("answer 2");
    assert_eq!(machine.mock.prompts(), ["hello\n", AWKWARD]);
}

fn compact_runs_as_a_command_in_an_open_session() {
    let machine = Machine::quick(&["opencode"]);
    let window = open(&machine, "");
    window.converse("hello");
    machine.becomes(&machine.add(&["/compact"]), "done");
    assert_eq!(machine.mock.prompts(), ["hello"], "it went to the model as text");
    window.shows("Compaction");
}
