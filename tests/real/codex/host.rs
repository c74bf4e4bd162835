//! Codex inside an editor, which runs an app server of its own.

use serde_json::json;

use crate::clock::BRIEF;
use crate::mock::{MARK, Refusal};
use crate::rig::codex::{app_server, call, trust_hooks};
use crate::rig::home::{PROJECT, configure};
use crate::rig::{Host, Machine, id, story};

crate::cases![
    our_command_works_in_each_form_that_editors_send,
    arming_all_resumes_an_editors_session
];

fn open_editor(machine: &Machine) -> Host {
    trust_hooks(machine);
    app_server(machine)
}

fn new_thread(editor: &Host) -> String {
    id(&call(editor, "thread/start", json!({ "cwd": PROJECT }))["thread"]).to_owned()
}

/// Sends what the person typed, and waits for the turn to end.
#[track_caller]
fn say(editor: &Host, thread: &str, text: &str) {
    let params = json!({ "threadId": thread, "input": [{ "type": "text", "text": text }] });
    let start = json!({ "id": "turn", "method": "turn/start", "params": params });
    editor.exchange(&start, |it| it["method"] == "turn/completed");
}

fn our_command_works_in_each_form_that_editors_send() {
    let machine = Machine::quick(&["codex"]);
    let editor = open_editor(&machine);
    let skill = machine.run("find ~/.codex/plugins -name SKILL.md | grep -m 1 auto-continue");
    let context =
        "# Context from my IDE setup:\n\n## Active file: notes.txt\n\n## My request for Codex:\n";
    for preamble in ["", context] {
        for command in ["$auto-continue".to_owned(), format!("[$auto-continue]({})", skill.trim())]
        {
            let thread = new_thread(&editor);
            say(&editor, &thread, &format!("{preamble}{command} on\n"));
            assert!(machine.mock.prompts().is_empty(), "it went to the model");
            machine.armed(&thread);
        }
    }
    editor.is_told("Auto-continue armed");
}

fn arming_all_resumes_an_editors_session() {
    let machine = Machine::quick(&["codex"]);
    configure("arm = 'all'");
    let editor = open_editor(&machine);
    let thread = new_thread(&editor);
    let limit = machine.mock.refuse(Refusal::FiveHour, BRIEF);
    say(&editor, &thread, "do the work");
    assert_eq!(machine.continuation(limit.reset()).session(), thread);
    editor.is_told(MARK);
    editor.is_told("answer 2");
    machine.job("done");
    assert_eq!(story(&machine.mock.since(0.0)), ["do the work", "continue"]);
}
