//! Sends to a closed session, which have that session's account and tools and no others.

use serde_json::json;

use crate::clock::{ROOM, before_reset, undisturbed};
use crate::mock::{Refusal, Request};
use crate::rig::claude::{MANUAL, hit_limit_and_wait, open, open_in};
use crate::rig::home::{PROJECT, set};
use crate::rig::{Machine, id, story, text};

crate::cases![
    a_detached_session_goes_on_after_exit,
    hopeless_jobs_fail_at_once,
    a_script_arms_its_own_run,
    a_script_signed_in_by_a_hidden_token_resumes,
    a_token_in_the_settings_file_is_enough,
    a_declined_api_key_is_not_billed,
    disallowed_tools_stay_disallowed,
    an_unknown_sign_in_holds,
    another_account_holds_until_the_first_is_back,
    a_warmup_is_one_bare_request,
];

const API_KEY: &str = "sk-ant-api03-made-up-0000000000000000000000";

fn a_detached_session_goes_on_after_exit() {
    let machine = Machine::with(&["claude"]).with_short_margin();
    let window = open(&machine);
    window.submit("/auto-continue on detached");
    window.shows("continues headless");
    machine
        .continuation(before_reset(|| hit_limit_and_wait(&window, ROOM), || window.leave("/exit")));
    machine.job("done");
}

fn hopeless_jobs_fail_at_once() {
    let machine = Machine::with(&["claude"]);
    undisturbed(|| machine.run("claude -p --permission-mode manual hello"));
    let fails = |arguments: &[&str], cause: &str| {
        let job = machine.add(arguments);
        let waited = Machine::output(machine.command("ac").args(["wait", id(&job)]), "");
        assert_eq!(waited.status.code(), Some(1));
        let job = machine.becomes(&job, "failed");
        assert!(job["attempts"] == 1 && text(&job["reason"]).contains(cause), "{job}");
        machine.mock.lift();
    };
    fails(&["WRITE something"], "denied in the headless run: Write");
    machine.mock.refuse(Refusal::BadCredentials, 600);
    fails(&["run the tests"], "authenticate");
    machine.mock.refuse(Refusal::NoCredit, 600);
    fails(&["run the linter"], "Credit balance is too low");
    let unknown = "00000000-0000-4000-8000-000000000000";
    fails(&["--harness", "claude", "--session", unknown, "run the build"], "No conversation found");
}

fn a_script_arms_its_own_run() {
    script_resumes(&Machine::quick(&["claude"]));
}

fn a_script_signed_in_by_a_hidden_token_resumes() {
    let machine =
        Machine::quick(&["claude"]).with_variable("CLAUDE_CODE_OAUTH_TOKEN", "a-made-up-token");
    machine.run("rm ~/.claude/.credentials.json");
    script_resumes(&machine);
    machine.run("! grep -r a-made-up-token ~/.auto-continue");
}

fn script_resumes(machine: &Machine) {
    let limit = machine.mock.refuse(Refusal::FiveHour, ROOM);
    undisturbed(|| machine.run("! AC_ARM=detached claude -p 'do the work'"));
    machine.ac(&["wait"]);
    machine.continuation(limit.reset());
    assert_eq!(machine.mock.prompts().len(), 2);
    let report = machine.ac(&["report"]);
    assert!(
        report.starts_with("Nothing needs you.") && report.contains("claude --resume "),
        "{report}"
    );
}

fn a_token_in_the_settings_file_is_enough() {
    let mut machine = Machine::quick(&["claude"]);
    machine.run("rm ~/.claude/.credentials.json");
    let url = machine.variables.remove("ANTHROPIC_BASE_URL").unwrap();
    let variables = json!({ "ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "a-made-up-token" });
    set(".claude/settings.json", "env", variables);
    undisturbed(|| machine.run("claude -p hello"));
    assert_eq!(send(&machine).headers["authorization"], "Bearer a-made-up-token");
    machine.run("! grep -r a-made-up-token ~/.auto-continue");
}

/// Queues a prompt for the one session, and returns its request.
#[track_caller]
fn send(machine: &Machine) -> Request {
    machine.becomes(&machine.add(&["run the tests"]), "done");
    let mut requests = machine.mock.since(0.0);
    assert_eq!(story(&requests), ["hello", "run the tests"]);
    requests.remove(1)
}

/// Claude Code's window asks before it uses a key from the environment. Its headless mode does not.
fn a_declined_api_key_is_not_billed() {
    let machine = Machine::quick(&["claude"]).with_variable("ANTHROPIC_API_KEY", API_KEY);
    let declined = json!({ "approved": [], "rejected": [API_KEY[API_KEY.len() - 20..]] });
    set(".claude.json", "customApiKeyResponses", declined);
    let warmup = warm_up(&machine);
    let window = open(&machine);
    assert!(!window.converse("hello").uses_an_api_key(), "the session itself used the key");
    window.leave("/exit");
    assert!(!send(&machine).uses_an_api_key(), "the prompt was billed to the key");
    assert!(!warmup.uses_an_api_key(), "the warm-up was billed to the key");
}

fn disallowed_tools_stay_disallowed() {
    let machine = Machine::quick(&["claude"]);
    let flags = "--disallowedTools Bash WebFetch --append-system-prompt 'Answer in Welsh.'";
    let window = open_in(&machine, PROJECT, &format!("{MANUAL} {flags}"));
    let is_as_launched = |request: Request| {
        let tools = ["Read", "Bash", "WebFetch"].map(|tool| request.offers(tool));
        tools == [true, false, false] && request.mentions("Answer in Welsh.")
    };
    assert!(is_as_launched(window.converse("hello")));
    window.leave("/exit");
    assert!(is_as_launched(send(&machine)), "the headless run lost a flag");
}

/// No hook saw this session, so nothing says whether it ran on the key or on the subscription.
fn an_unknown_sign_in_holds() {
    let machine = Machine::bare().with_short_margin();
    undisturbed(|| machine.run("claude -p hello"));
    let first = machine.mock.since(0.0).remove(0);
    machine.install(&["claude"]);
    let machine = machine.with_variable("ANTHROPIC_API_KEY", API_KEY);
    let job = machine.add(&["--harness", "claude", "--session", first.session(), "run the tests"]);
    assert!(machine.becomes(&job, "held")["reason"].is_string());
    assert_eq!(machine.mock.prompts(), ["hello"]);
}

fn another_account_holds_until_the_first_is_back() {
    let machine = Machine::quick(&["claude"]);
    let log_in = |number: u8| {
        let uuid = format!("00000000-0000-4000-8000-00000000000{number}");
        let email = format!("user{number}@example.com");
        let account =
            json!({ "accountUuid": uuid, "organizationUuid": uuid, "emailAddress": email });
        set(".claude.json", "oauthAccount", account);
    };
    log_in(1);
    undisturbed(|| machine.run("claude -p hello"));
    log_in(2);
    let job = machine.add(&["run the tests"]);
    assert!(machine.becomes(&job, "held")["reason"].is_string());
    assert_eq!(machine.mock.prompts(), ["hello"]);

    log_in(1);
    machine.ac(&["release", "all"]);
    machine.becomes(&job, "done");
    assert_eq!(machine.mock.prompts(), ["hello", "run the tests"]);
}

/// Returns the warm-up's one request.
fn warm_up(machine: &Machine) -> Request {
    machine.ac(&["warmup", "+1s", "--harness", "claude"]);
    assert_eq!(machine.job("done")["reason"], "opened a window");
    let mut requests = machine.mock.asides();
    assert!(machine.mock.prompts().is_empty() && requests.len() == 1, "{requests:?}");
    requests.remove(0)
}

fn a_warmup_is_one_bare_request() {
    let machine = Machine::quick(&["claude"]);
    let body = warm_up(&machine).body.to_string();
    assert!(body.len() < 4000, "{body}");
    let sessions = machine.list("sessions");
    assert!(
        sessions.iter().all(|it| it["id"] == "warmup"),
        "its session was recorded: {sessions:?}"
    );
}
