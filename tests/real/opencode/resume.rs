//! Which stopped sessions are continued, and how that fits with OpenCode's own retries.

use crate::clock::{BRIEF, HOURS, LATENESS, ROOM, before_reset, now, undisturbed};
use crate::mock::{Call, Refusal};
use crate::rig::home::exists;
use crate::rig::opencode::{arm, is_plan, open};
use crate::rig::{Machine, Window, id, story, text};

crate::cases![
    unarmed_cancelled_resumed_and_closed_sessions_get_nothing,
    a_limit_that_outlasts_the_retries_is_continued,
    off_and_now_stop_its_own_wait,
    its_own_wait_is_not_doubled,
    an_armed_session_resumes_once,
    a_limit_in_a_typed_compaction_is_a_stop,
    undone_work_is_not_continued,
    a_limit_that_ends_only_a_subagent_is_continued,
    a_limit_that_ends_a_subagent_of_a_headless_run_is_continued,
];

fn an_armed_session_resumes_once() {
    let machine = Machine::with(&["opencode"]);
    let window = open(&machine, "--agent plan --model anthropic/other");
    window.shows("other");
    window.press("C-t");
    window.shows("high");
    window.converse("hello");
    // A `!` in a burst of keys would switch the prompt to shell mode.
    window.draft("/auto-continue at 25:00 ");
    window.draft("!");
    window.submit("`touch pwned`");
    window.shows("is not a time");
    arm(&window);
    let leave_a_draft = || {
        window.shows("resumes around");
        window.draft("half a thought");
    };
    let reset = before_reset(|| window.hit(Refusal::Forbidden, ROOM), leave_a_draft);
    machine.job_due_after(reset);

    let request = machine.continuation(reset);
    assert!(request.is_ours() && is_plan(&request), "{request:?}");
    assert!(request.model() == "other" && request.body["thinking"]["budget_tokens"] == 4321);
    window.shows("[auto-continue] This message is automatic");
    window.shows("answer 3");
    machine.expect_only(0.0, 3, now() + LATENESS);
    assert!(!window.shows("half a thought").contains("handled by"));
    assert!(!exists("project/pwned"));
    machine.job("done");
}

/// The retries take up to 78 s.
fn a_limit_that_outlasts_the_retries_is_continued() {
    let machine = Machine::quick(&["opencode"]);
    let window = open(&machine, "--model openai/usual");
    arm(&window);
    let reset = window.hit(Refusal::FiveHour, 100);
    machine.continuation(reset);
    machine.job("done");
    machine.expect_only(reset, 1, now() + 10.0);
}

/// Meets a limit that OpenCode waits out by itself, and returns the reset.
fn begin_its_own_wait(window: &Window) -> f64 {
    let reset = window.hit(Refusal::RetryAfter, 60);
    assert!(text(&window.machine.job("scheduled")["reason"]).contains("retry by itself"));
    reset
}

fn its_own_wait_is_not_doubled() {
    let machine = Machine::with(&["opencode"]);
    let window = open(&machine, "");
    arm(&window);
    let reset = begin_its_own_wait(&window);
    machine.expect_only(0.0, 2, reset + machine.margin() + LATENESS);
    assert_eq!(machine.mock.prompts(), ["do the work", "do the work"]);
    machine.job("done");
}

fn off_and_now_stop_its_own_wait() {
    let machine = Machine::quick(&["opencode"]);
    let window = open(&machine, "");
    arm(&window);
    let first_reset = begin_its_own_wait(&window);
    machine.mock.lift();
    let job = machine.job("scheduled");
    machine.ac(&["now", id(&job)]);
    let continuation = machine.requests(0.0, 2).remove(1);
    assert!(continuation.is_ours() && continuation.at < first_reset, "{continuation:?}");
    machine.becomes(&job, "done");

    // One watch covers both waits, since this one ends later.
    let reset =
        before_reset(|| begin_its_own_wait(&window), || window.interject("/auto-continue off"));
    machine.expect_only(0.0, 3, reset + LATENESS);
    assert_eq!(story(&machine.mock.since(0.0)), ["do the work", "continue", "do the work"]);
    machine.job("cancelled");
}

fn unarmed_cancelled_resumed_and_closed_sessions_get_nothing() {
    let machine = Machine::quick(&["opencode"]);
    let window = open(&machine, "");
    let reset = window.hit(Refusal::Forbidden, BRIEF);
    window.shows("To resume this session after the reset");
    machine.expect_silence(reset);

    window.converse("hello");
    arm(&window);
    window.expect_silence_after(Refusal::Forbidden, || window.submit("/auto-continue cancel all"));
    window.expect_silence_after(Refusal::Forbidden, || {
        machine.mock.lift();
        window.converse("I am back");
    });
    window.expect_silence_after(Refusal::Forbidden, || window.close());
    machine.job("held");
}

/// OpenCode spends the next prompt on the compaction that is still pending, so that goes twice.
fn a_limit_in_a_typed_compaction_is_a_stop() {
    let machine = Machine::quick(&["opencode"]);
    let window = open(&machine, "");
    window.converse("hello");
    arm(&window);
    let compact = || {
        machine.mock.refuse(Refusal::Forbidden, ROOM);
        window.submit("/compact");
        let job = machine.job("scheduled");
        // Only a turn starts the mock's clock, so this limit would never reset.
        machine.mock.lift();
        job
    };
    machine.becomes(&undisturbed(compact), "done");
    assert_eq!(story(&machine.mock.since(0.0)), ["hello", "continue"]);

    let job = undisturbed(|| {
        let job = compact();
        machine.ac(&["cancel", id(&job)]);
        window.leave("/exit");
        machine.add(&["run the tests"])
    });
    machine.becomes(&job, "running");
    undisturbed(|| {
        machine.request(0.0, |it| it.prompt == "run the tests");
        machine.becomes(&job, "done");
    });
}

fn undone_work_is_not_continued() {
    let machine = Machine::quick(&["opencode"]);
    undo_a_stopped_turn(&open(&machine, ""));
}

/// The turn after the undone one is continued as usual.
pub fn undo_a_stopped_turn(window: &Window) {
    let machine = window.machine;
    window.converse("hello");
    arm(window);
    window.hit(Refusal::Forbidden, HOURS);
    let job = machine.job("scheduled");
    window.shows("resumes around");
    window.submit("/undo");
    machine.becomes(&job, "cancelled");

    // OpenCode puts the undone prompt back in the box.
    window.shows("message reverted");
    window.press("C-u");
    machine.mock.lift();
    machine.continuation(window.hit(Refusal::Forbidden, BRIEF));
}

fn a_limit_that_ends_only_a_subagent_is_continued() {
    let machine = Machine::quick(&["opencode"]);
    limit_a_subagent(&open(&machine, ""));
}

fn a_limit_that_ends_a_subagent_of_a_headless_run_is_continued() {
    let machine = Machine::quick(&["opencode"]);
    undisturbed(|| machine.run("echo hello | opencode run"));
    undisturbed(|| delegate_into_a_limit(&machine, |prompt| drop(machine.add(&[prompt]))));
}

pub fn limit_a_subagent(window: &Window) {
    arm(window);
    delegate_into_a_limit(window.machine, |prompt| window.submit(prompt));
}

fn delegate_into_a_limit(machine: &Machine, send: impl FnOnce(&str)) {
    machine.mock.on("DELEGATE", Call::Delegate { prompt: "port it", model: "" });
    let limit = machine.mock.refuse_if(Refusal::Forbidden, BRIEF, |it| it.prompt == "port it");
    send("DELEGATE the port");
    let continuation = machine.continuation(limit.reset());
    let child = machine.request(0.0, |it| it.refused);
    let named = format!("- {} (a part of the work", child.session());
    assert!(continuation.prompt.contains(&named), "{}", continuation.prompt);
    machine.job("done");
    assert_eq!(machine.mock.since(limit.reset()).len(), 1);
}
