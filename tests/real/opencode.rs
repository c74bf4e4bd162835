//! OpenCode.

use crate::machine::{AWKWARD, Machine, PROJECT, now};
use crate::mock::{Refusal, Request};
use crate::window::{Window, take_turn};

crate::cases![
    an_armed_session_resumes_once,
    a_limit_that_outlasts_the_retries_is_continued,
    its_own_wait_is_not_doubled,
    unarmed_cancelled_resumed_and_closed_sessions_get_nothing,
    a_queued_prompt_reaches_a_closed_session,
    a_new_conversation_in_the_window_holds_the_old,
    a_reopened_session_is_reached_in_its_window,
];

pub fn open<'a>(machine: &'a Machine, arguments: &str) -> Window<'a> {
    Window::open(machine, &format!("opencode {arguments}"), "commands")
}

pub fn arm(window: &Window) {
    window.submit("/auto-continue on");
    window.shows("Auto-continue armed");
    // A first command moves the window to the new session's view, and keys typed meanwhile are lost.
    window.shows("% used");
}

pub fn hit_limit(machine: &Machine, window: &Window, how: Refusal, seconds: i64) -> f64 {
    let (before, reset) = (now(), machine.mock.refuse(how, seconds));
    window.submit(&format!("task {}", machine.mock.prompts().len()));
    assert!(machine.requests(before, 1, reset)[0].refused);
    reset
}

/// OpenCode adds a reminder to each prompt of a plan session.
fn is_plan(request: &Request) -> bool {
    request.prompt.to_lowercase().contains("plan mode")
}

/// The blocks of the last thing that the user said.
fn last_said(request: &Request) -> Vec<&str> {
    let last = request.body["messages"].as_array().unwrap().last().unwrap();
    last["content"].as_array().unwrap().iter().filter_map(|block| block["text"].as_str()).collect()
}

fn an_armed_session_resumes_once() {
    let machine = Machine::with(&["opencode"]);
    let window = open(&machine, "--agent plan --model anthropic/other");
    window.press("C-t");
    window.shows("high");
    window.converse("hello");
    // A `!` in a burst of keys would switch the prompt to shell mode.
    window.draft("/auto-continue at 25:00 ");
    window.press("!");
    window.submit("`touch pwned`");
    window.shows("is not a time");
    arm(&window);
    let reset = hit_limit(&machine, &window, Refusal::Forbidden, 15);
    window.shows("resumes around");
    window.draft("half a thought");

    let request = machine.requests(reset, 1, reset + 40.0).remove(0);
    assert!((15.0..=20.0).contains(&(request.at - reset)), "{request:?}");
    assert!(
        last_said(&request).iter().any(|text| text.starts_with("[auto-continue] "))
            && is_plan(&request),
        "{request:?}"
    );
    assert_eq!(
        (request.body["model"].as_str(), request.body["thinking"]["budget_tokens"].as_u64()),
        (Some("other"), Some(4321))
    );
    window.shows("[auto-continue] This message is automatic");
    window.shows("answer 3");
    machine.expect_only(0.0, 3, now() + 20.0);
    assert!(!window.shows("half a thought").contains("handled by"));
    assert!(!std::fs::exists(format!("{PROJECT}/pwned")).unwrap());
    machine.job("done");
}

fn a_limit_that_outlasts_the_retries_is_continued() {
    let machine = Machine::with(&["opencode"]);
    let window = open(&machine, "--model openai/usual");
    arm(&window);
    let reset = hit_limit(&machine, &window, Refusal::FiveHour, 95);
    machine.continuation(reset, 20.0);
    machine.job("done");
    machine.expect_only(reset, 1, now() + 10.0);
}

fn its_own_wait_is_not_doubled() {
    let machine = Machine::with(&["opencode"]);
    let window = open(&machine, "");
    arm(&window);
    let reset = hit_limit(&machine, &window, Refusal::RetryAfter, 60);
    assert!(machine.job("scheduled")["reason"].as_str().unwrap().contains("retry by itself"));
    machine.expect_only(0.0, 2, reset + 35.0);
    assert_eq!(machine.mock.prompts(), ["task 0", "task 0"]);
    machine.job("done");
}

fn unarmed_cancelled_resumed_and_closed_sessions_get_nothing() {
    let machine = Machine::with(&["opencode"]);
    let window = open(&machine, "");
    let reset = hit_limit(&machine, &window, Refusal::Forbidden, 10);
    window.shows("To resume this session after the reset");
    machine.expect_only(reset, 0, reset + 22.0);

    window.converse("hello");
    arm(&window);
    let leave_by = |leave: &dyn Fn()| {
        let reset = hit_limit(&machine, &window, Refusal::Forbidden, 15);
        machine.job("scheduled");
        leave();
        machine.expect_only(reset, 0, reset + 22.0);
    };
    leave_by(&|| window.submit("/auto-continue cancel all"));
    leave_by(&|| {
        machine.mock.lift();
        window.converse("I am back");
    });
    leave_by(&|| window.close());
    machine.job("held");
}

fn a_queued_prompt_reaches_a_closed_session() {
    let machine = Machine::with(&["opencode"]);
    let turn = take_turn();
    machine.run("echo hello | opencode run --agent plan --model anthropic/other --variant high");
    drop(turn);
    let queue = || {
        let (_turn, before) = (take_turn(), now());
        let session =
            machine.list("sessions").pop().map(|it| it["id"].as_str().unwrap().to_owned());
        let session =
            session.unwrap_or_else(|| machine.run("opencode session list | grep -o 'ses_[^ ]*'"));
        Machine::succeed(
            machine.command("ac").current_dir("/").args(["add", "--session", &session, "-"]),
            AWKWARD,
        );
        machine.ac(&["wait"]);
        let requests = machine.mock.since(before);
        assert!(
            requests.len() == 1
                && last_said(&requests[0]).contains(&AWKWARD)
                && is_plan(&requests[0]),
            "{requests:?}"
        );
        let body = &requests[0].body;
        assert_eq!(
            (body["model"].as_str(), body["thinking"]["budget_tokens"].as_u64()),
            (Some("other"), Some(4321))
        );
    };
    queue();
    // The same for a session from before the plugin was installed.
    machine.run("rm -rf ~/.auto-continue/active ~/.auto-continue/idle");
    queue();
}

fn a_new_conversation_in_the_window_holds_the_old() {
    let machine = Machine::with(&["opencode"]);
    let window = open(&machine, "");
    arm(&window);
    let reset = hit_limit(&machine, &window, Refusal::Forbidden, 20);
    machine.job("scheduled");
    machine.mock.lift();
    window.submit("/new");
    window.shows("Ask anything");
    window.converse("start over");
    window.shows("Held the stopped session");
    machine.expect_only(reset, 0, reset + 22.0);
    machine.job("held");
}

fn a_reopened_session_is_reached_in_its_window() {
    let machine = Machine::with(&["opencode"]);
    let turn = take_turn();
    machine.run("echo hello | opencode run");
    drop(turn);
    let window = open(
        &machine,
        &format!("--session {}", machine.list("sessions")[0]["id"].as_str().unwrap()),
    );
    window.shows("answer 1");
    machine.ac(&["add", "--", AWKWARD]);
    window.shows("answer 2");
    assert_eq!(machine.mock.prompts(), ["hello\n", AWKWARD]);
}
