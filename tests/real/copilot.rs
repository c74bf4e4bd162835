//! GitHub Copilot CLI.

use crate::clock::{BRIEF, HOURS, LATENESS, now, undisturbed};
use crate::mock::Refusal;
use crate::rig::copilot::{arm, open, open_bare, signed_in};
use crate::rig::home::{exists, read, write};
use crate::rig::{AWKWARD, Machine, id, story, text};

crate::cases![
    a_limit_that_outlasts_the_retries_is_continued_once,
    its_own_wait_is_not_doubled,
    unarmed_resumed_and_closed_sessions_get_nothing,
    a_long_pause_of_its_queue_gives_the_reset,
    prompts_and_compact_run_in_an_open_session,
    a_turn_with_no_answer_is_not_done,
    a_closed_session_keeps_its_rights_and_its_agent,
    a_send_that_lacks_the_hidden_provider_is_held,
    a_window_without_the_extension_is_not_run_over,
    uninstall_puts_the_extensions_flag_back,
];

fn machine() -> Machine {
    signed_in(Machine::quick(&["copilot"]))
}

/// The retries take about a minute.
fn a_limit_that_outlasts_the_retries_is_continued_once() {
    let machine = machine();
    let window = open(&machine, "--model other");
    arm(&window);
    assert!(machine.mock.since(0.0).is_empty(), "the command went to the model");
    let reset = window.hit(Refusal::FiveHour, 100);
    window.draft("half a thought");

    let request = machine.continuation(reset);
    assert!(request.is_ours() && request.model() == "other", "{request:?}");
    window.shows("[auto-continue] This message is automatic");
    window.shows_answer_to(&request);
    machine.job("done");
    machine.expect_only(reset, 1, now() + LATENESS);
    assert_eq!(machine.mock.since(0.0).len(), 7, "Copilot tries six times");
    window.shows("half a thought");
}

fn its_own_wait_is_not_doubled() {
    let machine = machine();
    let window = open(&machine, "");
    arm(&window);
    let reset = window.hit(Refusal::RetryAfter, BRIEF);
    window.shows_answer_to(&machine.request(0.0, |it| !it.refused));
    machine.expect_only(now(), 0, reset + machine.margin() + LATENESS);
    assert!(machine.mock.prompts().iter().all(|it| it == "do the work"));
    assert!(machine.list("jobs").is_empty());
}

fn unarmed_resumed_and_closed_sessions_get_nothing() {
    let machine = machine();
    let window = open(&machine, "");
    let reset = window.hit(Refusal::ForbiddenUntil, BRIEF);
    window.shows("To resume this session after the reset");
    machine.expect_silence(reset);

    window.converse("hello");
    arm(&window);
    window.expect_silence_after(Refusal::ForbiddenUntil, || {
        machine.mock.lift();
        window.converse("I am back");
    });
    window.expect_silence_after(Refusal::ForbiddenUntil, || window.close());
    machine.job("held");
}

fn a_long_pause_of_its_queue_gives_the_reset() {
    let machine = machine();
    let window = open(&machine, "");
    arm(&window);
    let limit = machine.mock.refuse_if(Refusal::RetryAfter, HOURS, |it| it.step > 0);
    window.ask("RUN something GATED");
    window.interject("/auto-continue status");
    machine.mock.open_gate();
    let (reset, job) = (limit.reset(), machine.job("scheduled"));
    let due = chrono::DateTime::parse_from_rfc3339(text(&job["due"])).unwrap().timestamp();
    assert!((0.0..180.0).contains(&(due as f64 - reset)), "{job}");
}

fn prompts_and_compact_run_in_an_open_session() {
    let machine = machine();
    let window = open(&machine, "");
    window.ask("something GATED");
    let job = machine.add(&["--", AWKWARD]);
    machine.mock.open_gate();
    machine.becomes(&job, "done");
    window.shows("answer 2");
    assert_eq!(machine.mock.prompts(), ["something GATED", AWKWARD]);

    machine.becomes(&machine.add(&["/compact"]), "done");
    window.shows("Compaction completed");
    assert!(!machine.mock.prompts().iter().any(|it| it.contains("/compact")));
}

/// Copilot reports this with an error that names no request.
fn a_turn_with_no_answer_is_not_done() {
    let machine = machine();
    let window = open(&machine, "");
    window.converse("hello");
    let job = machine.becomes(&machine.add(&["say NOTHING"]), "failed");
    assert!(text(&job["reason"]).contains("No response was returned"), "{job}");
}

fn a_closed_session_keeps_its_rights_and_its_agent() {
    let machine = machine();
    let agent = "---\ndescription: critic\ntools: [bash, view]\n---\nFind fault only.";
    write(".copilot/agents/critic.agent.md", agent);
    for (flags, state) in [("--excluded-tools=view", "failed"), ("--yolo --agent critic", "done")] {
        let window = open(&machine, &format!("--model other {flags}"));
        let first = window.converse("hello");
        window.leave("/exit");
        let add = || machine.add(&["--session", first.session(), "WRITE the guide"]);
        let job = undisturbed(|| machine.becomes(&add(), state));
        assert_eq!(exists("project/written.txt"), state == "done", "{job}");
        assert!(state == "done" || text(&job["reason"]).ends_with("headless run: bash"), "{job}");

        let sent = machine.request(first.at, |it| it.prompt == "WRITE the guide");
        assert!(sent.session() == first.session() && sent.model() == "other", "{sent:?}");
        for tool in ["view", "edit"] {
            assert_eq!(sent.offers(tool), first.offers(tool), "{tool} with {flags}");
        }
        assert_eq!(sent.mentions("Find fault only."), state == "done");
    }
    assert_eq!(story(&machine.mock.since(0.0)), ["hello", "WRITE the guide"].repeat(2));
}

/// Without it, the run would use whichever GitHub account is signed in.
fn a_send_that_lacks_the_hidden_provider_is_held() {
    let machine = machine();
    let window = open(&machine, "");
    window.converse("hello");
    window.submit("/auto-continue at +20s run the tests");
    let job = machine.job("scheduled");
    window.leave("/exit");
    let held = machine.becomes(&job, "held");
    assert!(text(&held["reason"]).contains("lacks the session's COPILOT_"), "{held}");
    machine.ac(&["release", id(&job)]);
    undisturbed(|| machine.becomes(&job, "done"));
    assert_eq!(machine.mock.prompts(), ["hello", "run the tests"]);
}

fn a_window_without_the_extension_is_not_run_over() {
    let machine = signed_in(Machine::bare());
    let window = open_bare(&machine, "");
    let first = window.converse("hello");
    machine.install(&["copilot"]);
    let job = machine.add(&["--harness", "copilot", "--session", first.session(), "run the tests"]);
    machine.becomes(&job, "held");
    assert_eq!(machine.mock.prompts(), ["hello"]);
    window.leave("/exit");
    undisturbed(|| machine.becomes(&job, "done"));
    assert_eq!(machine.request(0.0, |it| it.prompt == "run the tests").session(), first.session());
}

fn uninstall_puts_the_extensions_flag_back() {
    const SETTINGS: &str = ".copilot/settings.json";
    let machine = signed_in(Machine::bare());
    let flag = || machine.run("copilot config enabledFeatureFlags.EXTENSIONS");
    let theirs = [
        "{\n  // mine\n  \"theme\": \"dim\",\n}\n",
        "{ \"enabledFeatureFlags\": { \"EXTENSIONS\": false } }",
        "{ \"enabledFeatureFlags\": { \"EXTENSIONS\": true } }",
    ];
    for before in [None].into_iter().chain(theirs.map(Some)) {
        before.inspect(|text| write(SETTINGS, text));
        let was_on = before.is_some_and(|text| text.contains("true"));
        let said = machine.install(&["copilot"]);
        assert_eq!(said.contains("enabledFeatureFlags.EXTENSIONS"), !was_on, "{said}");
        machine.install(&["copilot"]);
        assert_eq!(undisturbed(flag).trim(), "true");
        let doctor = Machine::output(machine.command("auto-continue").arg("doctor"), "").stdout;
        assert!(String::from_utf8(doctor).unwrap().contains("extensions are on"));

        machine.ac(&["uninstall", "copilot"]);
        assert_eq!(exists(SETTINGS).then(|| read(SETTINGS)).as_deref(), before);
        assert!(!exists(".copilot/extensions"));
    }
}
