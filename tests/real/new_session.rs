//! `add --new`: work for a session that does not exist yet.

use crate::clock::{BRIEF, undisturbed};
use crate::mock::{Refusal, Request};
use crate::rig::home::{OTHER_PROJECT, PROJECT, exists};
use crate::rig::{AWKWARD, Machine, claude, codex, copilot, id, opencode, story, text};

crate::cases![
    claude_starts_one_and_continues_it_across_a_limit,
    claude_passes_its_settings_to_one_queued_in_a_session,
    codex_starts_one,
    opencode_starts_one,
    kilo_starts_one,
    copilot_starts_one_and_continues_it_across_a_limit,
];

/// Runs `prompt` in a new session in the other project, and returns its first request.
#[track_caller]
fn run_new(machine: &Machine, harness: &str, model: &str, mode: &str, prompt: &str) -> Request {
    let settings = ["--harness", harness, "--dir", OTHER_PROJECT, "--model", model, "--mode", mode];
    let (job, request) = undisturbed(|| {
        let job = machine.add(&[&["--new"], &settings[..], &["--", prompt]].concat());
        (job, machine.requests(0.0, 1).remove(0))
    });
    let job = machine.becomes(&job, "done");
    assert!(request.prompt == prompt && request.harness() == harness, "{request:?}");
    assert!(request.mentions(OTHER_PROJECT), "it ran in another directory");
    assert_eq!(job["session"], request.session());
    let shown = machine.json(&["show", id(&job)]);
    assert!(
        shown["prompt"] == prompt && text(&shown["reopen"]).contains(request.session()),
        "{shown}"
    );
    request
}

fn claude_starts_one_and_continues_it_across_a_limit() {
    let machine = Machine::quick(&["claude"]);
    let limit = machine.mock.refuse_if(Refusal::FiveHour, BRIEF, |it| it.step > 0);
    let first = run_new(&machine, "claude", "sonnet", "acceptEdits", "WRITE the guide");
    assert!(first.model().contains("sonnet") && exists("website/written.txt"));
    let continuation = machine.continuation(limit.reset());
    assert_eq!((continuation.session(), continuation.model()), (first.session(), first.model()));
    machine.resumers_leave();
    assert_eq!(story(&machine.mock.since(0.0)), ["WRITE the guide", "continue"]);
}

fn claude_passes_its_settings_to_one_queued_in_a_session() {
    let machine = Machine::quick(&["claude"]);
    let window =
        claude::open_in(&machine, PROJECT, &format!("{} --model sonnet", claude::ACCEPT_EDITS));
    let own = window.converse("hello");
    window.submit("/auto-continue --new WRITE the guide");
    let job = machine.job("done");
    let requests = machine.mock.since(0.0);
    assert_eq!(story(&requests), ["hello", "WRITE the guide"]);
    assert!(requests[1].session() != own.session() && job["session"] == requests[1].session());
    assert!(requests[1].model() == own.model() && exists("project/written.txt"));
}

fn codex_starts_one() {
    let machine = Machine::quick(&["codex"]);
    codex::trust_hooks(&machine);
    let request = run_new(&machine, "codex", "gpt-6.1-terra", "read-only", AWKWARD);
    assert_eq!((request.model(), machine.mock.prompts().len()), ("gpt-6.1-terra", 1));
    assert!(codex::recorded(r#""sandbox_policy":{"type":"read-only""#) > 0);
}

fn opencode_starts_one() {
    let machine = Machine::quick(&["opencode"]);
    let request = run_new(&machine, "opencode", "anthropic/other", "plan", AWKWARD);
    assert_eq!((request.model(), machine.mock.prompts().len()), ("other", 1));
    assert!(opencode::is_plan(&request));
}

fn copilot_starts_one_and_continues_it_across_a_limit() {
    let machine = copilot::signed_in(Machine::quick(&["copilot"]));
    let limit = machine.mock.refuse_if(Refusal::ForbiddenUntil, BRIEF, |it| it.step > 0);
    let first = run_new(&machine, "copilot", "other", "allow-all-tools", "WRITE the guide");
    assert!(first.model() == "other" && exists("website/written.txt"));
    let continuation = machine.continuation(limit.reset());
    assert_eq!((continuation.session(), continuation.model()), (first.session(), first.model()));
    machine.resumers_leave();
    assert_eq!(story(&machine.mock.since(0.0)), ["WRITE the guide", "continue"]);
}

fn kilo_starts_one() {
    let machine = Machine::quick(&["kilo"]);
    let request = run_new(&machine, "kilo", "anthropic/other", "plan", AWKWARD);
    assert_eq!((request.model(), machine.mock.prompts().len()), ("other", 1));
    assert!(request.mentions("## Plan File"));
}
