//! A fallback model, which Codex lends only to a session that its daemon holds or that is closed.

use crate::clock::{HOURS, ROOM, before_reset};
use crate::mock::{Call, MARK, Refusal};
use crate::rig::codex::{arm, open, trust_hooks};
use crate::rig::home::configure;
use crate::rig::{Machine, story};

crate::cases![
    the_whole_turn_is_on_the_fallback_and_the_users_next_is_not,
    without_the_daemon_the_reset_is_waited_for,
    a_closed_session_changes_model_and_changes_back,
];

fn falling_back() -> Machine {
    let machine = Machine::quick(&["codex"]);
    configure("fallback_after = '5s'\n[fallback]\ncodex = [{ model = 'gpt-6.1-terra' }]");
    machine
}

fn models(machine: &Machine) -> Vec<String> {
    let name = |model: &str| model.rsplit('-').next().unwrap().to_owned();
    machine.mock.since(0.0).iter().map(|it| name(it.model())).collect()
}

fn the_whole_turn_is_on_the_fallback_and_the_users_next_is_not() {
    let machine = falling_back();
    machine.mock.on(MARK, Call::Run("sleep 2"));
    let window = open(&machine, "");
    arm(&window);
    window.hit(Refusal::Model("sol"), HOURS);
    machine.job("done");
    machine.mock.lift();
    window.converse("I am back");
    assert_eq!(models(&machine), ["sol", "terra", "terra", "sol"]);
}

fn without_the_daemon_the_reset_is_waited_for() {
    let machine = falling_back();
    let window = open(&machine, "--no-daemon");
    arm(&window);
    let reset = window.hit(Refusal::Model("sol"), ROOM);
    window.shows_answer_to(&machine.continuation(reset));
    assert_eq!(models(&machine), ["sol", "sol"]);
}

fn a_closed_session_changes_model_and_changes_back() {
    let machine = falling_back();
    trust_hooks(&machine);
    let limit = machine.mock.refuse(Refusal::Model("sol"), ROOM);
    let stop = || {
        machine.run("! AC_ARM=detached codex exec 'do the work'");
        limit.reset()
    };
    let reset = before_reset(stop, || drop(machine.job("done")));
    machine.expect_only(0.0, 2, reset + 5.0);
    machine.becomes(&machine.add(&["run the tests"]), "done");
    assert_eq!(story(&machine.mock.since(0.0)), ["do the work", "continue", "run the tests"]);
    assert_eq!(models(&machine), ["sol", "terra", "sol"]);
}
