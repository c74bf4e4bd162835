//! A fallback that meets a limit of its own, which OpenCode would wait out in silence.

use crate::clock::{HOURS, ROOM, before_reset, soon};
use crate::mock::{Refusal, Request};
use crate::rig::claude::{self, ACCEPT_EDITS};
use crate::rig::home::{PROJECT, configure};
use crate::rig::{Machine, opencode};

crate::cases![a_limited_model_is_not_waited_for, a_limited_new_session_gives_the_work_back];

fn a_limited_model_is_not_waited_for() {
    let machine = Machine::quick(&["opencode"]);
    configure("fallback_after = '5s'\n[fallback]\nopencode = [{ model = 'anthropic/other' }]");
    let window = opencode::open(&machine, "");
    opencode::arm(&window);
    let second_limit =
        machine.mock.refuse_if(Refusal::RetryAfter, HOURS, |it| it.model() == "other");
    let reset = before_reset(|| window.hit(Refusal::Forbidden, ROOM), || _ = second_limit.reset());
    machine.continuation(reset);
    machine.job("done");
    let requests = machine.mock.since(0.0);
    let models: Vec<_> = requests.iter().map(Request::model).collect();
    assert_eq!(models, ["usual", "other", "usual"]);
}

fn a_limited_new_session_gives_the_work_back() {
    let machine = Machine::quick(&["claude", "opencode"]);
    let entries = "[{ harness = 'opencode', mode = 'build' }]";
    configure(&format!("fallback_after = '5s'\n[fallback]\nclaude = {entries}"));
    let window = claude::open_in(&machine, PROJECT, ACCEPT_EDITS);
    claude::arm(&window);
    let second_limit =
        machine.mock.refuse_if(Refusal::RetryAfter, HOURS, |it| it.harness() == "opencode");
    let is_given_back = || {
        second_limit.reset();
        machine.job_where("cancelled", |job| job["kind"] == "transfer");
        soon("the run to end", || machine.processes("run").is_empty());
    };
    let reset = before_reset(|| window.hit(Refusal::FiveHour, 3 * ROOM), is_given_back);
    window.shows_answer_to(&machine.continuation(reset));
    let requests = machine.mock.since(0.0);
    let harnesses: Vec<_> = requests.iter().map(Request::harness).collect();
    assert_eq!(harnesses, ["claude", "opencode", "claude"]);
}
