//! Queued prompts and commands.

use serde_json::json;

use crate::clock::{now, undisturbed};
use crate::rig::home::{exists, set, write};
use crate::rig::opencode::{is_plan, open};
use crate::rig::{AWKWARD, Machine, story, text};

crate::cases![
    a_queued_prompt_reaches_a_closed_session,
    a_reopened_session_is_reached_in_its_window,
    compact_runs_as_a_command_in_an_open_session,
    the_users_own_command_runs_in_an_open_and_a_closed_session,
    a_headless_send_is_approved_as_the_session_was,
    a_new_session_gets_no_other_agent_than_the_one_named,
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

fn the_users_own_command_runs_in_an_open_and_a_closed_session() {
    let machine = Machine::quick(&["opencode"]);
    write(".config/opencode/commands/check.md", "look over $ARGUMENTS");
    let window = open(&machine, "--agent plan");
    window.converse("hello");
    machine.becomes(&machine.add(&["/check the lexer"]), "done");
    let unknown = machine.becomes(&machine.add(&["/chekc the lexer"]), "failed");
    assert!(text(&unknown["reason"]).contains("/chekc"), "{unknown}");

    window.leave("/exit");
    undisturbed(|| machine.becomes(&machine.add(&["/check the parser"]), "done"));
    let compaction = machine.becomes(&machine.add(&["/compact"]), "held");
    assert!(text(&compaction["reason"]).contains("only an open session"), "{compaction}");
    let requests = machine.mock.since(0.0);
    assert_eq!(story(&requests), ["hello", "look over the lexer", "look over the parser"]);
    assert!(requests.iter().all(is_plan));
}

fn a_headless_send_is_approved_as_the_session_was() {
    let machine = Machine::quick(&["opencode"]);
    set(".config/opencode/opencode.json", "permission", json!({ "edit": "ask" }));
    for (flags, state) in [("", "failed"), ("--auto", "done")] {
        let window = open(&machine, flags);
        let first = window.converse("hello");
        window.leave("/exit");
        let add = || machine.add(&["--session", first.session(), "WRITE the guide"]);
        undisturbed(|| machine.becomes(&add(), state));
        assert_eq!(exists("project/written.txt"), state == "done");
    }
}

fn a_new_session_gets_no_other_agent_than_the_one_named() {
    let machine = Machine::quick(&["opencode"]);
    write(".config/opencode/agents/critic.md", "---\nmode: primary\n---\nFind fault only.");
    let add = |agent| machine.add(&["--new", "--harness", "opencode", "--mode", agent, "hello"]);
    undisturbed(|| machine.becomes(&add("critic"), "done"));
    let job = undisturbed(|| machine.becomes(&add("critik"), "held"));
    assert!(text(&job["reason"]).contains("critik"), "{job}");
    let requests = machine.mock.since(0.0);
    assert!(requests.len() == 1 && requests[0].mentions("Find fault only."), "{requests:?}");
}
