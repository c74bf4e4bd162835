//! Which stopped sessions are continued, and which are not.

use crate::clock::{BRIEF, LATENESS, PATIENCE, ROOM, before_reset, eventually, now, soon};
use crate::mock::{Call, Refusal, Request};
use crate::rig::codex::{arm, open, recorded};
use crate::rig::{Machine, id, story, text};

crate::cases![
    unarmed_cancelled_and_resumed_sessions_get_nothing,
    a_closed_session_gets_nothing,
    an_armed_session_resumes_once,
    an_armed_session_resumes_once_without_the_daemon,
    a_killed_terminal_gets_nothing_without_the_daemon,
    a_fork_is_continued_and_its_original_is_not,
    a_paused_goal_is_revived,
    a_full_window_is_waited_for_even_with_no_credits,
    spent_quota_is_not_waited_for,
    a_stop_that_no_hook_reported_is_caught_up,
    a_limit_that_kills_only_a_subagent_is_continued,
    a_limit_in_a_typed_compaction_is_continued,
];

fn resumes_once(arguments: &str) {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, arguments);
    window.converse("hello");
    let arm_late = || {
        window.shows("hit your usage limit");
        window.submit("$auto-continue:auto-continue on");
        window.shows("Auto-continue armed, resumes around");
        window.shows("about 12k tokens");
        window.draft("half a thought");
    };
    let reset = before_reset(|| window.hit(Refusal::FiveHour, ROOM), arm_late);
    machine.job_due_after(reset);
    window.shows_answer_to(&machine.continuation(reset));
    window.shows("[auto-continue] This message is automatic");
    machine.expect_only(0.0, 3, now() + LATENESS);
    window.shows("half a thought");
    machine.job("done");
}

fn an_armed_session_resumes_once() {
    resumes_once("");
}

/// Without the daemon, Codex looks at its queue every ten seconds.
fn an_armed_session_resumes_once_without_the_daemon() {
    resumes_once("--no-daemon");
}

/// The daemon keeps a session for a minute after its window has gone.
fn a_closed_session_gets_nothing() {
    let machine = Machine::quick(&["codex"]);
    let window = open(&machine, "");
    arm(&window);
    let leave = || {
        machine.job("scheduled");
        window.leave("/quit");
    };
    let reset = before_reset(|| window.hit(Refusal::FiveHour, ROOM), leave);
    machine.expect_only(reset, 0, reset + 60.0);
    machine.job("held");
}

fn a_killed_terminal_gets_nothing_without_the_daemon() {
    let machine = Machine::quick(&["codex"]);
    let window = open(&machine, "--no-daemon");
    arm(&window);
    let lose_the_terminal = || {
        machine.job("scheduled");
        window.close();
    };
    let reset = before_reset(|| window.hit(Refusal::FiveHour, ROOM), lose_the_terminal);
    machine.expect_silence(reset);
    machine.ac(&["now", id(&machine.job("held"))]);
    machine.job("done");
    assert_eq!(machine.mock.since(reset).len(), 1);
}

fn unarmed_cancelled_and_resumed_sessions_get_nothing() {
    let machine = Machine::quick(&["codex"]);
    let window = open(&machine, "");
    machine.expect_silence(window.hit(Refusal::FiveHour, BRIEF));

    window.converse("hello");
    arm(&window);
    window.expect_silence_after(Refusal::FiveHour, || {
        window.submit("$auto-continue cancel all");
        window.shows("you cancelled it");
    });
    window.expect_silence_after(Refusal::FiveHour, || {
        machine.mock.lift();
        window.converse("I am back");
    });
}

/// The original stays loaded in the daemon, where it would work on unseen.
fn a_fork_is_continued_and_its_original_is_not() {
    let machine = Machine::quick(&["codex"]);
    let window = open(&machine, "");
    let original = window.converse("hello");
    arm(&window);
    let fork = || {
        machine.job("scheduled");
        window.submit("/fork");
        window.answer("Where should the forked conversation run", "Enter");
        window.shows("Fork created");
        let request = window.ask("try it another way");
        assert!(request.refused && request.session() != original.session());
        window.submit("$auto-continue on");
        machine.armed(request.session());
    };
    let reset = before_reset(|| window.hit(Refusal::FiveHour, ROOM), fork);
    machine.expect_only(reset, 1, reset + machine.margin() + LATENESS);
    let continuation = machine.continuation(reset);
    assert_ne!(continuation.session(), original.session());
    window.shows_answer_to(&continuation);
}

fn a_paused_goal_is_revived() {
    let machine = Machine::quick(&["codex"]);
    let window = open(&machine, "");
    arm(&window);
    let limit = machine.mock.refuse(Refusal::FiveHour, BRIEF);
    window.submit("/goal finish the port");
    machine.continuation(limit.reset());
    let next = machine.requests(limit.reset(), 2).remove(1);
    assert!(next.prompt.contains("active thread goal"), "{next:?}");
}

fn a_full_window_is_waited_for_even_with_no_credits() {
    let machine = Machine::quick(&["codex"]);
    let window = open(&machine, "");
    arm(&window);
    let reset = window.hit(Refusal::FullWindowAndNoCredits, BRIEF);
    soon("the stop", || recorded("out of credits") > 0);
    window.shows_answer_to(&machine.continuation(reset));
}

fn spent_quota_is_not_waited_for() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "");
    arm(&window);
    machine.mock.refuse(Refusal::NoCredit, 600);
    window.submit("$auto-continue do the work");
    assert!(text(&machine.job("failed")["reason"]).contains("Quota exceeded"));
    assert_eq!((machine.list("jobs").len(), machine.mock.prompts().len()), (1, 1));
}

fn a_stop_that_no_hook_reported_is_caught_up() {
    let machine = Machine::quick(&["codex"]);
    let window = open(&machine, "");
    arm(&window);
    window.turn_ends();
    machine.run("mv ~/bin/auto-continue ~/aside");
    let look = || {
        window.turn_ends();
        machine.run("mv ~/aside ~/bin/auto-continue");
        soon("the stop to be seen", || !machine.list("jobs").is_empty());
    };
    let reset = before_reset(|| window.hit(Refusal::FiveHour, ROOM), look);
    window.shows_answer_to(&machine.continuation(reset));
    assert_eq!(story(&machine.mock.since(0.0)), ["do the work", "continue"]);
}

/// The text alone gives these resets, to the minute, so the continuation may come a minute later.
fn rough_continuation(machine: &Machine, reset: f64) -> Request {
    let find = || machine.mock.since(0.0).into_iter().find(Request::is_ours);
    let continuation = eventually("the continuation", reset + 60.0 + PATIENCE, find);
    assert!(continuation.at > reset, "{continuation:?}");
    machine.job("done");
    continuation
}

fn a_limit_that_kills_only_a_subagent_is_continued() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "");
    arm(&window);
    machine.mock.on("DELEGATE", Call::Delegate { prompt: "port it", model: "gpt-6.1-terra" });
    let limit = machine.mock.refuse(Refusal::Model("terra"), BRIEF);
    window.submit("DELEGATE the port");
    let continuation = rough_continuation(&machine, limit.reset());
    assert!(continuation.prompt.contains("/root/part"), "{:?}", continuation.prompt);
    assert_eq!(machine.mock.since(limit.reset()).len(), 1);
}

fn a_limit_in_a_typed_compaction_is_continued() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "");
    window.converse("hello");
    arm(&window);
    let limit = machine.mock.refuse(Refusal::FiveHour, BRIEF);
    window.submit("/compact");
    window.shows_answer_to(&rough_continuation(&machine, limit.reset()));
}
