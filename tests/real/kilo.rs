//! Kilo, which shares OpenCode's adapter and plugin.

use crate::clock::{BRIEF, LATENESS, ROOM, before_reset, now, undisturbed};
use crate::mock::Refusal;
use crate::opencode::resume::{limit_a_subagent, undo_a_stopped_turn};
use crate::rig::home::exists;
use crate::rig::kilo::{open, start_daemon};
use crate::rig::opencode::arm;
use crate::rig::{AWKWARD, Machine, story, text};

crate::cases![
    an_armed_session_resumes_once,
    a_window_on_the_daemon_is_resumed,
    a_queued_prompt_reaches_a_closed_session,
    it_and_opencode_each_report_their_own_sessions,
    undone_work_is_not_continued,
    a_limit_that_ends_only_a_subagent_is_continued,
];

fn an_armed_session_resumes_once() {
    let machine = Machine::with(&["kilo", "opencode"]);
    let window = open(&machine, "--model anthropic/other");
    window.converse("hello");
    arm(&window);
    let leave_a_draft = || {
        window.shows("resumes around");
        window.draft("half a thought");
    };
    let reset = before_reset(|| window.hit(Refusal::Forbidden, ROOM), leave_a_draft);
    assert_eq!(machine.job_due_after(reset)["harness"], "kilo");

    let request = machine.continuation(reset);
    assert!(request.is_ours() && request.model() == "other", "{request:?}");
    window.shows("answer 3");
    window.shows("half a thought");
    machine.expect_only(0.0, 3, now() + LATENESS);
    machine.job("done");
}

fn a_window_on_the_daemon_is_resumed() {
    let machine = Machine::quick(&["kilo"]);
    start_daemon(&machine);
    let window = open(&machine, "");
    arm(&window);
    let request = machine.continuation(window.hit(Refusal::Forbidden, BRIEF));
    window.shows_answer_to(&request);
    assert_eq!(machine.job("done")["harness"], "kilo");
    assert_eq!(story(&machine.mock.since(0.0)), ["do the work", "continue"]);
}

fn a_queued_prompt_reaches_a_closed_session() {
    let machine = Machine::with(&["kilo"]);
    undisturbed(|| machine.run("echo hello | kilo run --agent plan --model anthropic/other"));
    let (first, before) = (machine.requests(0.0, 1).remove(0), now());
    undisturbed(|| {
        let add = ["add", "--session", first.session(), "-"];
        Machine::succeed(machine.command("ac").current_dir("/").args(add), AWKWARD);
        machine.job("done");
    });
    let requests = machine.mock.since(before);
    assert_eq!(story(&requests), [AWKWARD]);
    let request = &requests[0];
    assert!(request.session() == first.session() && request.model() == "other");
    assert_eq!(request.body["tools"], first.body["tools"], "it has another agent's tools");
}

/// OpenCode is started as Kilo's shell tool would start it, with Kilo's variables.
fn it_and_opencode_each_report_their_own_sessions() {
    let machine = Machine::with(&["kilo", "opencode"]);
    undisturbed(|| machine.run("echo hello | kilo run"));
    undisturbed(|| machine.run("echo hello | KILO=1 KILO_PID=$$ opencode run"));
    let sessions = machine.list("sessions");
    let mut known: Vec<_> =
        sessions.iter().map(|it| (text(&it["harness"]), text(&it["id"]))).collect();
    known.sort();
    let requests = machine.mock.since(0.0);
    assert_eq!(known, [("kilo", requests[0].session()), ("opencode", requests[1].session())]);

    machine.ac(&["uninstall", "kilo"]);
    assert!(!exists(".config/kilo/plugins/auto-continue.ts"));
    machine.run("test -s ~/.config/opencode/plugins/auto-continue.ts");
}

fn undone_work_is_not_continued() {
    let machine = Machine::quick(&["kilo"]);
    undo_a_stopped_turn(&open(&machine, ""));
}

fn a_limit_that_ends_only_a_subagent_is_continued() {
    let machine = Machine::quick(&["kilo"]);
    limit_a_subagent(&open(&machine, ""));
}
