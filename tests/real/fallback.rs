//! An armed session carries on with another model while its own is limited.

use crate::clock::{HOURS, LATENESS, ROOM, now};
use crate::mock::{Refusal, Request};
use crate::rig::home::{configure, read};
use crate::rig::{Machine, Window, claude, codex, copilot, opencode, pi, story};

crate::cases![
    claude_changes_model_and_changes_back,
    codex_changes_model_and_changes_back,
    opencode_changes_model_and_changes_back,
    pi_changes_model_and_changes_back,
    copilot_changes_model_and_changes_back,
    a_limited_fallback_gives_way_to_the_next,
    after_the_last_fallback_the_reset_is_waited_for,
];

fn falling_back(harnesses: &[&str], entries: &str) -> Machine {
    let machine = Machine::quick(harnesses);
    configure(&format!("fallback_after = '5s'\n[fallback]\n{} = {entries}", harnesses[0]));
    machine
}

/// Sees the session go on in its window, on `model`, soon after its last refusal.
#[track_caller]
fn goes_on_with(window: &Window, model: &str) -> Request {
    let machine = window.machine;
    let stop = machine.mock.since(0.0).into_iter().rfind(|it| it.refused).unwrap();
    let request = machine.request(stop.at, |it| it.is_ours() && !it.refused);
    assert!(request.model().contains(model) && request.session() == stop.session(), "{request:?}");
    assert!(request.at <= stop.at + LATENESS, "{request:?}");
    window.shows_answer_to(&request);
    request
}

/// Plays a limit on the window's own model, and a prompt that is queued after the reset.
fn returns_after_the_reset(window: &Window, stop: impl FnOnce() -> f64, fallback: &str) {
    let (machine, own) = (window.machine, window.converse("hello"));
    let reset = stop();
    goes_on_with(window, fallback);
    machine.expect_only(0.0, 3, reset + 10.0);
    machine.becomes(&machine.add(&["run the tests"]), "done");
    let requests = machine.mock.since(0.0);
    assert_eq!(story(&requests), ["hello", "do the work", "continue", "run the tests"]);
    assert_eq!(requests[3].model(), own.model());
    assert_eq!(window.converse("thank you").model(), own.model());
}

fn returns_when_the_user_writes(window: &Window, stop: impl FnOnce() -> f64, fallback: &str) {
    stop();
    goes_on_with(window, fallback);
    window.machine.mock.lift();
    assert_eq!(window.converse("I am back").model(), window.machine.mock.since(0.0)[0].model());
}

fn claude_changes_model_and_changes_back() {
    let machine = falling_back(&["claude"], "[{ model = 'sonnet' }]");
    let window = claude::open(&machine);
    claude::arm(&window);
    let settings = read(".claude/settings.json");
    returns_after_the_reset(&window, || window.hit(Refusal::Model("opus"), ROOM), "sonnet");
    returns_when_the_user_writes(&window, || window.hit(Refusal::Model("opus"), HOURS), "sonnet");
    assert_eq!(read(".claude/settings.json"), settings, "the saved default changed");
}

fn codex_changes_model_and_changes_back() {
    let machine = falling_back(&["codex"], "[{ model = 'gpt-6.1-terra' }]");
    let window = codex::open(&machine, "");
    codex::arm(&window);
    let stop = || {
        let reset = window.hit(Refusal::Model("sol"), ROOM);
        window.shows("usage limit for gpt-6.2-sol");
        reset
    };
    returns_after_the_reset(&window, stop, "gpt-6.1-terra");
    assert!(
        !read(".codex/config.toml").contains("model = \"gpt-6.1-terra\""),
        "the saved default changed"
    );
}

fn opencode_changes_model_and_changes_back() {
    let machine = falling_back(&["opencode"], "[{ model = 'openai/usual' }]");
    let window = opencode::open(&machine, "--model anthropic/other");
    opencode::arm(&window);
    let stop = |how, seconds| {
        let limit = machine.mock.refuse_if(how, seconds, Request::is_anthropic);
        window.submit("do the work");
        limit.reset()
    };
    returns_after_the_reset(&window, || stop(Refusal::Forbidden, ROOM), "usual");
    // This time OpenCode has begun a wait of its own, which the fallback must end.
    returns_when_the_user_writes(&window, || stop(Refusal::RetryAfter, HOURS), "usual");
}

/// The first entry names a model that pi does not have.
fn pi_changes_model_and_changes_back() {
    let machine = falling_back(&["pi"], "[{ model = 'none/such' }, { model = 'second/spare' }]");
    let window = pi::open(&machine, "--model mock/other");
    pi::arm(&window);
    let settings = read(".pi/agent/settings.json");
    let stop = |seconds| {
        let limit = machine.mock.refuse_if(Refusal::Forbidden, seconds, |it| it.model() == "other");
        window.submit("do the work");
        limit.reset()
    };
    returns_after_the_reset(&window, || stop(ROOM), "spare");
    returns_when_the_user_writes(&window, || stop(HOURS), "spare");
    assert_eq!(read(".pi/agent/settings.json"), settings);
}

fn copilot_changes_model_and_changes_back() {
    let machine = copilot::signed_in(falling_back(&["copilot"], "[{ model = 'spare' }]"));
    let window = copilot::open(&machine, "");
    copilot::arm(&window);
    let settings = read(".copilot/settings.json");
    let stop = |seconds| {
        let limit =
            machine.mock.refuse_if(Refusal::ForbiddenUntil, seconds, |it| it.model() == "usual");
        window.submit("do the work");
        limit.reset()
    };
    returns_after_the_reset(&window, || stop(ROOM), "spare");
    returns_when_the_user_writes(&window, || stop(HOURS), "spare");
    assert_eq!(read(".copilot/settings.json"), settings);
}

fn a_limited_fallback_gives_way_to_the_next() {
    let machine = falling_back(&["claude"], "[{ model = 'sonnet' }, { model = 'haiku' }]");
    let window = claude::open(&machine);
    claude::arm(&window);
    let second_limit = machine.mock.refuse(Refusal::Model("sonnet"), HOURS);
    window.hit(Refusal::Model("opus"), HOURS);
    second_limit.reset();
    goes_on_with(&window, "haiku");
    machine.expect_only(0.0, 3, now() + 10.0);
}

/// The limit is the account's, so the first entry cannot help and costs no request.
fn after_the_last_fallback_the_reset_is_waited_for() {
    let entries = "[{ model = 'sonnet' }, { harness = 'codex', mode = 'workspace-write' }]";
    let machine = falling_back(&["claude", "codex"], entries);
    codex::trust_hooks(&machine);
    let window = claude::open(&machine);
    claude::arm(&window);
    let limit_in_codex =
        machine.mock.refuse_if(Refusal::FiveHour, HOURS, |it| it.harness() == "codex");
    let reset = window.hit(Refusal::FiveHour, 2 * ROOM);
    limit_in_codex.reset();
    let continuation = machine.continuation(reset);
    window.shows_answer_to(&continuation);
    machine.resumers_leave();
    let requests = machine.mock.since(0.0);
    assert_eq!(
        requests.iter().map(Request::harness).collect::<Vec<_>>(),
        ["claude", "codex", "claude"]
    );
    assert_eq!(continuation.model(), requests[0].model());
}
