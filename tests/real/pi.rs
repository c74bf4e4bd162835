//! pi.

use crate::clock::{BRIEF, HOURS, LATENESS, ROOM, before_reset, now, soon, undisturbed};
use crate::mock::Refusal;
use crate::rig::home::{PROJECT, exists, set};
use crate::rig::pi::{arm, open};
use crate::rig::{AWKWARD, Machine, id, story, text};

crate::cases![
    an_armed_session_resumes_once,
    esc_in_a_back_off_and_a_new_session_get_nothing,
    a_closed_session_is_sent_to_with_its_own_tools_and_model,
    a_new_session_is_continued_across_a_limit,
    a_reopened_and_reloaded_session_resumes_in_its_window,
    a_rewind_cancels_and_a_fork_starts_off,
    queued_work_runs_in_the_window,
    a_key_on_the_command_line_holds_a_headless_send,
];

/// The reset is in the provider's headers alone, and pi tries four times before it gives up.
fn an_armed_session_resumes_once() {
    let machine = Machine::with(&["pi"]);
    let window = open(&machine, "--model mock/other");
    arm(&window);
    window.converse("hello");
    let leave_a_draft = || {
        window.shows("resumes around");
        window.draft("half a thought");
    };
    let reset = before_reset(|| window.hit(Refusal::FiveHour, ROOM), leave_a_draft);
    machine.job_due_after(reset);

    let request = machine.continuation(reset);
    assert!(request.is_ours() && request.model() == "other", "{request:?}");
    window.shows_answer_to(&request);
    window.shows("half a thought");
    machine.expect_only(0.0, 6, now() + LATENESS);
    machine.job("done");
}

fn esc_in_a_back_off_and_a_new_session_get_nothing() {
    let machine = Machine::quick(&["pi"]);
    set(".pi/agent/settings.json", "retry", serde_json::json!({ "baseDelayMs": 50_000 }));
    let window = open(&machine, "");
    arm(&window);
    window.hit(Refusal::FiveHour, HOURS);
    window.shows("Retrying");
    window.press("Escape");
    // The reply to a command comes after all earlier events have been taken.
    window.submit("/auto-continue help");
    window.shows("/auto-continue cancel");
    assert!(machine.list("jobs").is_empty());

    machine.mock.lift();
    let leave = || {
        machine.job("scheduled");
        window.submit("/new");
        machine.job("cancelled");
    };
    machine.expect_silence(before_reset(|| window.hit(Refusal::Forbidden, ROOM), leave));
}

fn a_reopened_and_reloaded_session_resumes_in_its_window() {
    let machine = Machine::quick(&["pi"]);
    let first = open(&machine, "");
    arm(&first);
    let reset = first.hit(Refusal::Forbidden, BRIEF);
    machine.job("scheduled");
    machine.ac(&["hold", "all"]);
    first.close();
    machine.expect_only(0.0, 1, reset + machine.margin());

    let second = open(&machine, "--continue");
    second.submit("/reload");
    second.shows("Reloaded");
    second.submit("/auto-continue release all");
    second.shows_answer_to(&machine.request(reset, |it| it.is_ours()));
    machine.job("done");
    assert_eq!(story(&machine.mock.since(0.0)), ["do the work", "continue"]);
}

fn a_rewind_cancels_and_a_fork_starts_off() {
    let machine = Machine::quick(&["pi"]);
    let window = open(&machine, "");
    arm(&window);
    let own = window.converse("hello");
    window.hit(Refusal::Forbidden, HOURS);
    machine.job("scheduled");
    window.submit("/tree");
    window.shows("Session Tree");
    window.press("Up");
    window.press("Enter");
    window.answer("No summary", "Enter");
    machine.job("cancelled");

    window.erase_draft("do the work");
    window.submit("/clone");
    let is_the_fork = |it: &serde_json::Value| it["id"] != own.session() && it["state"] == "off";
    soon("the fork", || machine.list("sessions").iter().any(is_the_fork));
}

fn a_closed_session_is_sent_to_with_its_own_tools_and_model() {
    let machine = Machine::bare();
    let start = "echo hello | pi -p --tools read --model mock/other --thinking high";
    // The first session is from before the extension was installed.
    undisturbed(|| machine.run(start));
    machine.install(&["pi"]);
    undisturbed(|| machine.run(&format!("{start} --append-system-prompt 'Speak Welsh.'")));
    for first in machine.mock.since(0.0) {
        let before = now();
        undisturbed(|| {
            let add = ["add", "--harness", "pi", "--session", first.session(), "-"];
            Machine::succeed(machine.command("ac").current_dir("/").args(add), AWKWARD);
            machine.job_where("done", |job| job["session"] == first.session());
        });
        let requests = machine.mock.since(before);
        assert_eq!(story(&requests), [AWKWARD]);
        let request = &requests[0];
        assert!(request.session() == first.session() && request.mentions("hello"));
        assert!(request.model() == "other" && request.body["thinking"] == first.body["thinking"]);
        assert!(request.offers("read") && !request.offers("bash"));
        assert_eq!(request.mentions("Speak Welsh."), first.mentions("Speak Welsh."));
    }
}

fn a_new_session_is_continued_across_a_limit() {
    let machine = Machine::quick(&["pi"]);
    let limit = machine.mock.refuse_if(Refusal::Forbidden, BRIEF, |it| it.step > 0);
    let reset = undisturbed(|| {
        machine.add(&["--new", "--harness", "pi", "--model", "mock/other", "WRITE the guide"]);
        limit.reset()
    });
    let (first, continuation) = (machine.requests(0.0, 1).remove(0), machine.continuation(reset));
    assert!(exists("project/written.txt") && first.mentions(PROJECT));
    assert_eq!((continuation.session(), continuation.model()), (first.session(), "other"));
    machine.resumers_leave();
    assert_eq!(story(&machine.mock.since(0.0)), ["WRITE the guide", "continue"]);
}

fn queued_work_runs_in_the_window() {
    let machine = Machine::quick(&["pi"]);
    set(".pi/agent/settings.json", "compaction", serde_json::json!({ "keepRecentTokens": 1 }));
    let window = open(&machine, "--tools read,bash");
    let own = window.converse("hello");
    machine.becomes(&machine.add(&["--", AWKWARD]), "done");
    window.shows("answer 2");
    machine.becomes(&machine.add(&["/compact"]), "done");
    window.shows("ompacted");

    window.submit("/auto-continue --new review it");
    machine.job_where("done", |job| job["session"] != own.session());
    let requests = machine.mock.since(0.0);
    assert_eq!(story(&requests), ["hello", AWKWARD, "review it"]);
    assert!(requests[2].offers("bash") && !requests[2].offers("write"));
}

fn a_key_on_the_command_line_holds_a_headless_send() {
    let machine = Machine::quick(&["pi"]);
    undisturbed(|| machine.run("echo hello | pi -p --model mock/usual --api-key made-up-s3cret"));
    let session = id(&machine.list("sessions")[0]).to_owned();
    let job = machine.becomes(&machine.add(&["--session", &session, "go on"]), "held");
    assert!(text(&job["reason"]).contains("--api-key"), "{job}");
    assert_eq!(machine.mock.prompts(), ["hello"]);
    machine.run("! grep -r s3cret ~/.auto-continue");
}
