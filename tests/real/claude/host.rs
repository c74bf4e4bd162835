//! Claude Code inside an editor, which speaks stream-json to it.

use serde_json::json;

use crate::clock::{BRIEF, undisturbed};
use crate::mock::{MARK, Refusal};
use crate::rig::home::configure;
use crate::rig::{Host, Machine, story};

crate::cases![an_editors_session_is_armed_and_resumed, arming_all_covers_an_editors_session];

fn open_panel(machine: &Machine) -> Host {
    let flags = "--input-format stream-json --output-format stream-json --verbose --replay-user-messages --permission-mode manual";
    let mut command = machine.command("claude");
    command.args(flags.split(' ')).env("CLAUDE_CODE_ENTRYPOINT", "claude-vscode");
    undisturbed(|| {
        let panel = Host::start(&mut command);
        say(&panel, "hello");
        panel
    })
}

/// Sends what the person typed, and waits for the turn to end.
#[track_caller]
fn say(panel: &Host, text: &str) {
    let message = json!({ "type": "user", "message": { "role": "user", "content": text } });
    panel.exchange(&message, |it| it["type"] == "result");
}

fn stops_and_resumes(machine: &Machine, panel: &Host) {
    let limit = machine.mock.refuse(Refusal::FiveHour, BRIEF);
    say(panel, "do the work");
    let continuation = machine.continuation(limit.reset());
    assert!(continuation.is_ours(), "it came as a notice, not as a prompt: {continuation:?}");
    panel.is_told(MARK);
    panel.is_told("answer 3");
    machine.job("done");
    assert_eq!(story(&machine.mock.since(0.0)), ["hello", "do the work", "continue"]);
}

fn an_editors_session_is_armed_and_resumed() {
    let machine = Machine::quick(&["claude"]);
    let panel = open_panel(&machine);
    say(&panel, "/auto-continue on");
    panel.is_told("Auto-continue armed");
    stops_and_resumes(&machine, &panel);
}

fn arming_all_covers_an_editors_session() {
    let machine = Machine::quick(&["claude"]);
    configure("arm = 'all'");
    stops_and_resumes(&machine, &open_panel(&machine));
}
