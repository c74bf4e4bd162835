//! Stops that are not one plain limit error, and limits that end early.

use serde_json::json;

use crate::clock::{BRIEF, HOURS, LATENESS, ROOM, before_reset, now, soon};
use crate::mock::{Call, Refusal};
use crate::rig::claude::{MANUAL, OWN_WAIT, arm, hit_limit_and_wait, open, open_in};
use crate::rig::home::{OTHER_PROJECT, set, transcripts};
use crate::rig::{Machine, story};

crate::cases![
    a_turn_told_to_wrap_up_is_continued_once,
    a_turn_that_ends_by_itself_at_the_limit_is_left_alone,
    a_turn_that_a_stop_hook_keeps_going_is_continued,
    a_limit_during_compaction_is_continued,
    a_limit_that_kills_only_a_subagent_is_continued,
    a_403_that_names_no_time_is_waited_out,
    a_reset_in_beijing_time_is_read_as_such,
    a_limit_that_lifts_early_ends_the_wait,
    a_limit_on_one_model_is_not_a_limit_on_another,
    a_stop_that_no_hook_reported_is_caught_up,
];

/// Anthropic turns the wrap-up note on with a remote flag, which Claude Code caches.
fn allow_wrap_up() {
    set(
        ".claude.json",
        "cachedGrowthBookFeatures",
        json!({ "tengu_lantern_wick_mode": "wrap-up" }),
    );
}

fn a_turn_told_to_wrap_up_is_continued_once() {
    let machine = Machine::with(&["claude"]).with_short_margin();
    allow_wrap_up();
    let window = open(&machine);
    arm(&window);
    let limit = machine.mock.refuse(Refusal::Grace, ROOM);
    let start_work = || {
        window.submit("RUN the tests");
        limit.reset()
    };
    let reset = before_reset(start_work, || {
        assert!(machine.requests(0.0, 2)[1].mentions("grace window active"));
        window.shows("Continuing automatically");
    });
    window.shows_answer_to(&machine.continuation(reset));
    machine.expect_only(reset, 1, reset + OWN_WAIT);
}

fn a_turn_that_ends_by_itself_at_the_limit_is_left_alone() {
    let machine = Machine::quick(&["claude"]);
    allow_wrap_up();
    let window = open(&machine);
    arm(&window);
    let limit = machine.mock.refuse(Refusal::Grace, BRIEF);
    window.converse("one last question");
    machine.expect_silence(limit.reset());
    assert!(machine.list("jobs").is_empty());
}

fn a_turn_that_a_stop_hook_keeps_going_is_continued() {
    let machine = Machine::quick(&["claude"]);
    let block = json!({ "decision": "block", "reason": "one more lap" });
    let hook = json!({ "type": "command", "command": format!("if mkdir ~/lapped; then echo '{block}'; fi") });
    set("project/.claude/settings.json", "hooks", json!({ "Stop": [{ "hooks": [hook] }] }));
    let window = open(&machine);
    let limit = machine.mock.refuse_if(Refusal::FiveHour, BRIEF, |it| it.mentions("one more lap"));
    window.submit("/auto-continue port the tests");
    window.shows_answer_to(&machine.continuation(limit.reset()));
    machine.ac(&["wait"]);
    assert_eq!(machine.mock.prompts().len(), 3);
}

fn a_limit_during_compaction_is_continued() {
    let machine = Machine::quick(&["claude"]);
    let window = open(&machine);
    window.converse("hello");
    arm(&window);
    machine.mock.fill_context();
    let limit = machine.mock.refuse_if(Refusal::FiveHour, ROOM, |it| it.is_compaction());
    window.submit("RUN the tests");
    window.shows("automatic compaction failed");
    machine.continuation(limit.reset());
    machine.job("done");
    assert_eq!(story(&machine.mock.since(limit.reset())), ["continue"]);
}

fn a_limit_that_kills_only_a_subagent_is_continued() {
    let machine = Machine::quick(&["claude"]);
    let window = open(&machine);
    arm(&window);
    machine.mock.on("DELEGATE", Call::Delegate { prompt: "port the tests", model: "sonnet" });
    let limit = machine.mock.refuse(Refusal::Model("sonnet"), ROOM);
    let delegate = || {
        window.submit("DELEGATE the port");
        limit.reset()
    };
    let hear_of_its_death =
        || drop(machine.request(0.0, |it| it.mentions("<status>failed</status>")));
    let reset = before_reset(delegate, hear_of_its_death);
    let paths = transcripts(".claude/projects");
    let agent =
        paths.iter().find_map(|it| it.split_once("/agent-")?.1.strip_suffix(".jsonl")).unwrap();

    let continuation = machine.continuation(reset);
    assert!(continuation.prompt.contains(agent), "{agent} is not in {:?}", continuation.prompt);
    machine.job("done");
    assert_eq!(machine.mock.since(reset).len(), 1);
}

/// Signed in to another vendor's plan, through Anthropic's protocol.
fn on_another_plan() -> Machine {
    let machine = Machine::quick(&["claude"]).with_variable("ANTHROPIC_AUTH_TOKEN", "made-up");
    machine.run("rm ~/.claude/.credentials.json");
    machine
}

fn a_403_that_names_no_time_is_waited_out() {
    let machine = on_another_plan().with_variable("AC_BLIND_SEC", "10");
    let window = open(&machine);
    arm(&window);
    let stopped = window.hit(Refusal::ForbiddenWithNoTime, HOURS) - HOURS as f64;
    window.shows("API Error: 403");
    machine.mock.lift();
    let continuation = machine.request(stopped, |it| it.is_ours());
    assert!(continuation.at >= stopped + 10.0, "{continuation:?}");
    machine.job("done");
}

fn a_reset_in_beijing_time_is_read_as_such() {
    let machine = on_another_plan().with_variable("TZ", "America/New_York");
    let window = open(&machine);
    arm(&window);
    let reset = window.hit(Refusal::BeijingTime, ROOM);
    window.shows("API Error");
    machine.continuation(reset);
    machine.job("done");
}

fn a_limit_that_lifts_early_ends_the_wait() {
    let machine = Machine::quick(&["claude"]);
    let (waiting, elsewhere) = (open(&machine), open_in(&machine, OTHER_PROJECT, MANUAL));
    arm(&waiting);
    waiting.hit(Refusal::FiveHour, HOURS);
    let job = machine.job("scheduled");
    machine.mock.lift();
    elsewhere.converse("fix the typo");
    machine.becomes(&job, "done");
    waiting.shows("answer 3");
    assert_eq!(story(&machine.mock.since(0.0)), ["do the work", "fix the typo", "continue"]);
}

fn a_limit_on_one_model_is_not_a_limit_on_another() {
    let machine = Machine::quick(&["claude"]);
    let on_opus = open(&machine);
    let on_sonnet = open_in(&machine, OTHER_PROJECT, &format!("{MANUAL} --model sonnet"));
    arm(&on_opus);
    let reset = on_opus.hit(Refusal::Model("opus"), HOURS);
    machine.job_due_after(reset);
    on_sonnet.submit("/auto-continue fix the typo");
    machine.job("done");
    // Nor does Sonnet's healthy turn show that the limit on Opus has gone.
    machine.expect_only(0.0, 2, now() + LATENESS);
    machine.job_due_after(reset);
}

fn a_stop_that_no_hook_reported_is_caught_up() {
    // With our binary away, nothing would keep the limit menu shut if its own wait were off.
    let machine = Machine::with(&["claude"]).with_short_margin();
    let window = open(&machine);
    window.converse("hello");
    arm(&window);
    machine.run("mv ~/bin/auto-continue ~/aside");
    let look = || {
        machine.run("mv ~/aside ~/bin/auto-continue");
        soon("the stop to be seen", || !machine.list("jobs").is_empty());
    };
    let reset = before_reset(|| hit_limit_and_wait(&window, ROOM), look);
    window.shows_answer_to(&machine.continuation(reset));
}
