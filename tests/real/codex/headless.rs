//! Sends to a closed session, which have that session's model and provider.

use crate::clock::{BRIEF, now};
use crate::mock::{Refusal, Request};
use crate::rig::codex::{open, quit, recorded};
use crate::rig::home::{append, exists, write};
use crate::rig::{AWKWARD, Machine, story, text};

crate::cases![
    a_queued_prompt_reaches_a_closed_session_after_its_interrupted_work,
    a_provider_chosen_by_flag_is_kept,
    a_provider_chosen_by_profile_is_kept,
    restrictions_are_kept_and_an_ignored_key_is_not_used,
    another_sign_in_holds_the_send,
    a_warmup_is_one_bare_request,
];

fn a_queued_prompt_reaches_a_closed_session_after_its_interrupted_work() {
    let machine = Machine::quick(&["codex"]);
    let window =
        open(&machine, "--no-daemon --model gpt-6.1-terra -c model_reasoning_effort=xhigh");
    let first = window.converse("hello");
    let reset = window.hit(Refusal::FiveHour, BRIEF);
    quit(&window, first.session());
    machine.becomes(&machine.add(&["--", AWKWARD]), "done");
    let requests = machine.mock.since(reset);
    assert_eq!(story(&requests), ["continue", AWKWARD]);
    for request in requests {
        assert_eq!(request.model(), "gpt-6.1-terra");
        assert!(request.body["reasoning"] == first.body["reasoning"] && request.mentions("xhigh"));
    }

    let before = now();
    machine.add(&["--harness", "codex", "--session", "not-a-uuid", "hello"]);
    assert!(text(&machine.job("failed")["reason"]).contains("unknown session"));
    assert!(machine.mock.since(before).is_empty());
}

/// The mock again, at a path of its own.
fn second_provider(machine: &Machine) -> String {
    format!(
        r#"
[model_providers.second]
name = "second"
base_url = "{}/second/v1"
wire_api = "responses"
experimental_bearer_token = "made-up"
"#,
        machine.mock.url
    )
}

fn keeps_the_second_provider(machine: &Machine, arguments: &str) {
    let window = open(machine, arguments);
    let first = window.converse("hello");
    assert_eq!(first.path, "/second/v1/responses");
    quit(&window, first.session());
    machine.becomes(&machine.add(&["run the tests"]), "done");
    let requests = machine.mock.since(0.0);
    assert_eq!(story(&requests), ["hello", "run the tests"]);
    assert_eq!((&requests[1].path, requests[1].session()), (&first.path, first.session()));
}

fn a_provider_chosen_by_flag_is_kept() {
    let machine = Machine::quick(&["codex"]);
    append(".codex/config.toml", &second_provider(&machine));
    keeps_the_second_provider(&machine, "-c model_provider=second");
}

fn a_provider_chosen_by_profile_is_kept() {
    let machine = Machine::quick(&["codex"]);
    let profile = format!("model_provider = \"second\"\n{}", second_provider(&machine));
    write(".codex/work.config.toml", &profile);
    keeps_the_second_provider(&machine, "--profile work");
}

/// Makes the mock a provider that takes the stored sign-in, which is this API key.
fn sign_in_with(machine: &Machine, key: &str) {
    machine.run(
        "sed -i 's/^experimental_bearer_token.*/requires_openai_auth = true/' ~/.codex/config.toml",
    );
    write(".codex/auth.json", &format!(r#"{{"auth_mode":"apikey","OPENAI_API_KEY":"{key}"}}"#));
}

fn restrictions_are_kept_and_an_ignored_key_is_not_used() {
    let machine = Machine::quick(&["codex"]).with_variable("CODEX_API_KEY", "from-the-shell");
    sign_in_with(&machine, "stored");
    let window = open(&machine, "--no-daemon --disable shell_tool --sandbox read-only --search");
    let first = window.converse("hello");
    quit(&window, first.session());
    machine.becomes(&machine.add(&["run the tests"]), "done");
    let second = machine.request(0.0, |it| it.prompt == "run the tests");
    let shells = |it: &Request| it.body.to_string().matches("exec_command").count();
    assert_eq!(shells(&second), shells(&first), "it was given a shell");
    assert_eq!([first, second].map(|it| it.headers["authorization"].clone()), ["Bearer stored"; 2]);
    assert_eq!(recorded(r#""sandbox_policy":{"type":"read-only""#), 2);
}

fn another_sign_in_holds_the_send() {
    let machine = Machine::quick(&["codex"]);
    sign_in_with(&machine, "first");
    let window = open(&machine, "--no-daemon");
    quit(&window, window.converse("hello").session());
    sign_in_with(&machine, "second");
    machine.becomes(&machine.add(&["run the tests"]), "held");
    assert_eq!(machine.mock.prompts(), ["hello"]);
}

fn a_warmup_is_one_bare_request() {
    let machine = Machine::quick(&["codex"]);
    let server =
        "\n[mcp_servers.noisy]\ncommand = \"touch\"\nargs = [\"/tmp/home/server-started\"]\n";
    append(".codex/config.toml", server);
    machine.ac(&["warmup", "+1s", "--harness", "codex"]);
    assert_eq!(machine.job("done")["reason"], "opened a window");
    let requests = machine.mock.asides();
    assert!(machine.mock.prompts().is_empty() && requests.len() == 1, "{requests:?}");
    assert!(requests[0].body.to_string().len() < 4000, "{}", requests[0].body);
    assert!(!exists("server-started"));
}
