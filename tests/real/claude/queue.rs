//! Queued prompts: what arrives, and in what order.

use crate::clock::{HOURS, ROOM, before_reset, now, soon};
use crate::mock::{Call, Refusal};
use crate::rig::claude::{ACCEPT_EDITS, arm, hit_limit_and_wait, open, open_in, recorded};
use crate::rig::home::{PROJECT, configure, exists, read};
use crate::rig::{AWKWARD, Machine, id, story};

crate::cases![
    a_prompt_goes_after_the_interrupted_work,
    a_prompt_waits_for_held_work_until_that_is_cancelled,
    queued_prompts_reach_a_closed_session,
    queued_prompts_reach_an_open_session,
    a_prompt_waits_for_background_agents,
    compact_runs_as_a_command_in_an_open_session,
    compact_runs_as_a_command_in_a_closed_session,
    a_job_shows_that_it_needs_approval,
];

/// The session is not armed: queueing a prompt asks for the work before it too.
fn a_prompt_goes_after_the_interrupted_work() {
    let machine = Machine::with(&["claude"]).with_short_margin();
    let window = open(&machine);
    let queue = || {
        window.submit("/auto-continue then write the changelog");
        machine.job("scheduled");
    };
    let reset = before_reset(|| hit_limit_and_wait(&window, ROOM), queue);
    machine.request(reset, |it| it.prompt.contains("changelog"));
    assert_eq!(story(&machine.mock.since(reset)), ["continue", "then write the changelog"]);
    machine.ac(&["wait"]);
}

fn a_prompt_waits_for_held_work_until_that_is_cancelled() {
    let machine = Machine::quick(&["claude"]);
    let window = open(&machine);
    arm(&window);
    let hold_and_queue = || {
        machine.ac(&["hold", id(&machine.job("scheduled"))]);
        machine.add(&["write the changelog"]);
    };
    let reset = before_reset(|| window.hit(Refusal::FiveHour, ROOM), hold_and_queue);
    machine.expect_silence(reset);
    machine.ac(&["cancel", id(&machine.job_where("held", |it| it["kind"] == "continuation"))]);
    machine.job("done");
    assert_eq!(story(&machine.mock.since(reset)), ["write the changelog"]);
}

/// `/exit` has dropped the continuation, so the prompts go without one.
fn queued_prompts_reach_a_closed_session() {
    let machine = Machine::with(&["claude"]).with_short_margin();
    let window = open_in(&machine, PROJECT, &format!("{ACCEPT_EDITS} --effort low"));
    let from_elsewhere = |arguments: &[&str], input| {
        let mut command = machine.command("ac");
        Machine::succeed(command.current_dir(format!("{PROJECT}/sub")).args(arguments), input)
    };
    let second = "/usr/bin is a path: now WRITE a file";
    let leave_and_queue = || {
        window.leave("/exit");
        from_elsewhere(&["add", "-"], AWKWARD);
        from_elsewhere(&["add", second], "");
    };
    let reset = before_reset(|| hit_limit_and_wait(&window, ROOM), leave_and_queue);
    from_elsewhere(&["wait"], "");

    assert_eq!(
        machine.mock.prompts()[1..],
        [AWKWARD, second, second],
        "the last is the tool's result"
    );
    let first = machine.mock.since(0.0).remove(1);
    assert!(first.at >= reset + machine.margin());
    assert_eq!(first.body["output_config"]["effort"], "low");
    assert!(exists("project/written.txt"), "the directory or the mode was lost");
    assert!(!exists("project/pwned"));
}

fn queued_prompts_reach_an_open_session() {
    let machine = Machine::with(&["claude"]);
    let window = open(&machine);
    window.ask("something GATED");
    window.interject("/auto-continue at least say hello");
    window.shows("waiting for the running turn to end");
    machine.add(&["--", AWKWARD]);
    machine.add(&["/etc/hosts looks wrong"]);
    machine.mock.open_gate();
    machine.ac(&["wait"]);
    let prompts = machine.mock.prompts();
    assert_eq!(prompts[..3], ["something GATED", "at least say hello", AWKWARD]);
    assert!(prompts.len() == 4 && prompts[3].contains("/etc/hosts looks wrong"), "{prompts:?}");
    window.shows("answer 4");
}

fn a_prompt_waits_for_background_agents() {
    let machine = Machine::quick(&["claude"]);
    let window = open(&machine);
    machine.mock.on("DELEGATE", Call::Delegate { prompt: "a GATED part", model: "sonnet" });
    window.ask("DELEGATE the port");
    // The turn's two requests, and the subagent's first.
    window.shows_answer_to(&machine.request(0.0, |it| it.step == 1));
    machine.requests(0.0, 3);

    let job = machine.add(&["write the changelog"]);
    machine.expect_only(0.0, 3, now() + 15.0);
    machine.mock.open_gate();
    machine.becomes(&job, "done");
    assert_eq!(machine.mock.prompts().iter().filter(|it| it.contains("changelog")).count(), 1);
}

fn compacts(machine: &Machine) {
    machine.becomes(&machine.add(&["/compact"]), "done");
    soon("the compaction to be recorded", || recorded(r#""subtype":"compact_boundary""#) == 1);
    assert_eq!(story(&machine.mock.since(0.0)), ["hello"], "it went to the model as text");
}

fn compact_runs_as_a_command_in_an_open_session() {
    let machine = Machine::quick(&["claude"]);
    let window = open(&machine);
    window.converse("hello");
    compacts(&machine);

    // A command that the limit refuses has not run, though Claude Code reports no error for it.
    window.converse("hello again");
    let limit = machine.mock.refuse(Refusal::FiveHour, HOURS);
    let job = machine.add(&["/compact"]);
    limit.reset();
    machine.job_where("scheduled", |it| it["id"] == job["id"] && it["attempts"] == 1);
}

fn compact_runs_as_a_command_in_a_closed_session() {
    let machine = Machine::quick(&["claude"]);
    let window = open(&machine);
    window.converse("hello");
    window.leave("/exit");
    compacts(&machine);
}

fn a_job_shows_that_it_needs_approval() {
    let machine = Machine::with(&["claude"]);
    configure("notify_command = 'cat >> ~/alerts'");
    let window = open(&machine);
    window.converse("hello");
    window.submit("/auto-continue WRITE a file");
    soon("the alert", || read("alerts").contains("\"needs_approval\""));
    assert_eq!(machine.job("running")["reason"], "needs approval");
    window.answer("Do you want to create", "Enter");
    machine.job("done");
    assert!(exists("project/written.txt"));
}
