//! Codex, with its daemon and without.

use crate::machine::{AWKWARD, Machine, eventually, now, read, write};
use crate::mock::Refusal;
use crate::window::{Window, take_turn};

crate::cases![
    an_armed_session_resumes_once,
    an_armed_session_resumes_once_without_the_daemon,
    a_closed_session_gets_nothing,
    a_killed_terminal_gets_nothing_without_the_daemon,
    unarmed_cancelled_and_resumed_sessions_get_nothing,
    a_queued_prompt_reaches_a_closed_session,
    a_prompt_gets_through_after_esc,
    a_prompt_gets_through_after_esc_without_the_daemon,
    a_cancelled_prompt_is_not_left_in_the_queue,
    a_command_does_not_end_a_running_turn,
    a_paused_goal_is_revived,
    spent_quota_is_not_waited_for,
    a_warmup_is_one_bare_request,
];

/// Starts Codex, and gives the hooks the trust that it asks for.
pub fn open<'a>(machine: &'a Machine, arguments: &str) -> Window<'a> {
    let trusted = read(".codex/config.toml").contains("trusted_hash");
    let window = Window::open(
        machine,
        &format!("codex {arguments}"),
        if trusted { "Ask Codex" } else { "Hooks need review" },
    );
    if !trusted {
        window.press_until("Down", || window.screen().contains("› 2. Trust all"));
        window.press_until("Enter", || read(".codex/config.toml").contains("trusted_hash"));
    }
    window.shows("? for shortcuts");
    window
}

pub fn arm(window: &Window) {
    window.submit("$auto-continue on");
    window.shows("Auto-continue armed");
}

pub fn hit_limit(machine: &Machine, window: &Window, seconds: i64) -> f64 {
    let (before, reset) = (now(), machine.mock.refuse(Refusal::FiveHour, seconds));
    window.submit(&format!("task {}", machine.mock.prompts().len()));
    assert!(machine.requests(before, 1, reset)[0].refused);
    window.shows("hit your usage limit");
    reset
}

fn resumes_once(arguments: &str, latest: f64) {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, arguments);
    window.converse("hello");
    let reset = hit_limit(&machine, &window, 20);
    window.submit("$auto-continue:auto-continue on");
    window.shows("Auto-continue armed, resumes around");
    window.shows("about 12k tokens");
    window.draft("half a thought");
    machine.continuation(reset, latest);
    window.shows("[auto-continue] This message is automatic");
    window.shows("answer 3");
    machine.expect_only(0.0, 3, now() + 30.0);
    window.shows("half a thought");
    machine.job("done");
}

fn an_armed_session_resumes_once() {
    resumes_once("", 20.0);
}

/// Without the daemon, Codex looks at its queue every ten seconds.
fn an_armed_session_resumes_once_without_the_daemon() {
    resumes_once("--no-daemon", 28.0);
}

/// The daemon keeps a session for a minute after its window has gone.
fn a_closed_session_gets_nothing() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "");
    arm(&window);
    let reset = hit_limit(&machine, &window, 15);
    machine.job("scheduled");
    window.submit("/quit");
    window.ends();
    machine.expect_only(reset, 0, reset + 70.0);
    machine.job("held");
}

fn a_killed_terminal_gets_nothing_without_the_daemon() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "--no-daemon");
    arm(&window);
    let reset = hit_limit(&machine, &window, 15);
    machine.job("scheduled");
    window.close();
    machine.expect_only(reset, 0, reset + 35.0);
    machine.ac(&["now", machine.job("held")["id"].as_str().unwrap()]);
    machine.job("done");
    assert_eq!(machine.mock.since(reset).len(), 1);
}

fn unarmed_cancelled_and_resumed_sessions_get_nothing() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "");
    let reset = hit_limit(&machine, &window, 8);
    machine.expect_only(reset, 0, reset + 25.0);

    window.converse("hello");
    arm(&window);
    let reset = hit_limit(&machine, &window, 15);
    machine.job("scheduled");
    window.submit("$auto-continue cancel all");
    window.shows("you cancelled it");
    machine.expect_only(reset, 0, reset + 25.0);

    let reset = hit_limit(&machine, &window, 15);
    machine.job("scheduled");
    machine.mock.lift();
    window.converse("I am back");
    machine.expect_only(reset, 0, reset + 25.0);
}

fn a_queued_prompt_reaches_a_closed_session() {
    let machine = Machine::with(&["codex"]);
    let window =
        open(&machine, "--no-daemon --model gpt-6.1-terra -c model_reasoning_effort=xhigh");
    window.converse("hello");
    let reset = hit_limit(&machine, &window, 15);
    window.submit("/quit");
    window.ends();
    machine.ac(&["add", "--", AWKWARD]);
    machine.ac(&["wait"]);
    let (first, requests) = (machine.mock.since(0.0).remove(0), machine.mock.since(reset));
    assert!(requests.len() == 1 && requests[0].prompt == AWKWARD, "{requests:?}");
    assert_eq!(requests[0].body["model"], "gpt-6.1-terra");
    assert_eq!(requests[0].body["reasoning"], first.body["reasoning"]);
    assert!(requests[0].body.to_string().contains("xhigh"));

    machine.ac(&["add", "--harness", "codex", "--session", "not-a-uuid", "hello"]);
    assert!(machine.job("failed")["reason"].as_str().unwrap().contains("unknown session"));
    assert_eq!(machine.mock.since(reset).len(), 1);
}

fn interrupt(machine: &Machine, window: &Window) {
    window.submit("something SLOW");
    machine.requests(0.0, 1, now() + 30.0);
    window.press("Escape");
    window.shows("interrupted");
}

fn a_prompt_gets_through_after_esc() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "");
    interrupt(&machine, &window);
    machine.ac(&["add", "--", AWKWARD]);
    machine.ac(&["wait"]);
    window.shows("answer 2");
    assert_eq!(machine.mock.prompts()[1..], [AWKWARD]);
}

fn a_prompt_gets_through_after_esc_without_the_daemon() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "--no-daemon");
    interrupt(&machine, &window);
    machine.ac(&["add", "from the shell"]);
    assert!(machine.job("held")["reason"].as_str().unwrap().contains("takes nothing after Esc"));
    window.submit("$auto-continue carry on");
    window.shows("answer 3");
    assert_eq!(machine.mock.prompts()[1..], ["from the shell", "carry on"]);
}

/// A daemon is running, but does not hold this session, so the prompt lies in a paused queue.
fn a_cancelled_prompt_is_not_left_in_the_queue() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "--no-daemon");
    machine.run("codex app-server daemon start");
    interrupt(&machine, &window);
    let is_queued = || {
        machine.run("cat ~/.codex/queue_*.sqlite* | grep -ac 'parked words' || true").trim() != "0"
    };
    machine.ac(&["add", "parked words"]);
    eventually("the prompt to be queued", now() + 30.0, || is_queued().then_some(()));
    machine.ac(&["cancel", "all"]);
    machine.resumers_leave();
    window.converse("hello");
    machine.expect_only(0.0, 2, now() + 15.0);
    assert!(!window.screen().contains("withheld"), "it was blocked on arrival, not withdrawn");
}

fn a_command_does_not_end_a_running_turn() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "");
    window.submit("something SLOW");
    machine.requests(0.0, 1, now() + 30.0);
    window.submit("$auto-continue on");
    window.shows("Auto-continue armed");
    let request = machine.requests(0.0, 2, now() + 30.0).remove(1);
    assert!(request.body.to_string().contains("has been handled"));
    window.shows("answer 2");
    assert_eq!(machine.list("sessions")[0]["state"], "on");
}

fn a_paused_goal_is_revived() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "");
    arm(&window);
    let reset = machine.mock.refuse(Refusal::FiveHour, 12);
    window.submit("/goal finish the port");
    window.shows("Goal hit usage limits");
    machine.continuation(reset, 20.0);
    let next = machine.requests(reset, 2, reset + 40.0).remove(1);
    assert!(next.prompt.contains("active thread goal"), "{next:?}");
}

fn spent_quota_is_not_waited_for() {
    let machine = Machine::with(&["codex"]);
    let window = open(&machine, "");
    arm(&window);
    machine.mock.refuse(Refusal::NoCredit, 600);
    window.submit("$auto-continue do the work");
    assert!(machine.job("failed")["reason"].as_str().unwrap().contains("Quota exceeded"));
    assert_eq!((machine.list("jobs").len(), machine.mock.prompts().len()), (1, 1));
}

fn a_warmup_is_one_bare_request() {
    let machine = Machine::with(&["codex"]);
    let server =
        "\n[mcp_servers.noisy]\ncommand = \"touch\"\nargs = [\"/tmp/home/server-started\"]\n";
    write(".codex/config.toml", &(read(".codex/config.toml") + server));
    let _turn = take_turn();
    machine.ac(&["warmup", "+1s", "--harness", "codex"]);
    assert_eq!(machine.job("done")["reason"], "opened a window");
    let requests = machine.mock.state().without_tools.clone();
    assert!(machine.mock.prompts().is_empty() && requests.len() == 1, "{requests:?}");
    assert!(requests[0].to_string().len() < 4000, "{}", requests[0]);
    assert!(!std::fs::exists("/tmp/home/server-started").unwrap());
}
