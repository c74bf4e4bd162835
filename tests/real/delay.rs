//! A benchmark, not a test: what our plugin and its shim add to a turn in each real harness.
//!
//! `tests/real/run --bench` runs it. Each harness answers the same prompts in a new window before
//! `install`, and again in an armed one after it.

use std::time::Duration;

use crate::clock::{PATIENCE, now};
use crate::rig::home::PROJECT;
use crate::rig::{Machine, Window, claude, codex, copilot, kilo, opencode, pi};

crate::cases![claude, codex, opencode, kilo, pi, copilot];

pub const HEADING: &str = "\
| Harness | Enter to request, alone | With us | Enter to idle, alone | With us |
|---|---|---|---|---|";

const TURNS: usize = 15;

/// The first turns load code that later ones find ready.
const WARM_UP: usize = 3;

fn claude() {
    let machine = Machine::bare();
    let alone = time(claude::open_without_mod(&machine, PROJECT, claude::MANUAL));
    compare(&machine, "claude", alone, claude::open, claude::arm);
}

fn codex() {
    let machine = Machine::bare();
    let alone = time(codex::open_bare(&machine, ""));
    machine.run("codex app-server daemon stop && rm -r ~/.codex/sessions");
    compare(&machine, "codex", alone, |it| codex::open(it, ""), codex::arm);
}

fn opencode() {
    let machine = Machine::bare();
    let alone = time(opencode::open(&machine, ""));
    compare(&machine, "opencode", alone, |it| opencode::open(it, ""), opencode::arm);
}

fn kilo() {
    let machine = Machine::bare();
    let alone = time(kilo::open(&machine, ""));
    compare(&machine, "kilo", alone, |it| kilo::open(it, ""), opencode::arm);
}

fn pi() {
    let machine = Machine::bare();
    let alone = time(pi::open_bare(&machine));
    compare(&machine, "pi", alone, |it| pi::open(it, ""), pi::arm);
}

fn copilot() {
    let machine = copilot::signed_in(Machine::bare());
    let alone = time(copilot::open_bare(&machine, ""));
    compare(&machine, "copilot", alone, |it| copilot::open(it, ""), copilot::arm);
}

fn compare(
    machine: &Machine,
    harness: &str,
    alone: [f64; 2],
    open: fn(&Machine) -> Window,
    arm: fn(&Window),
) {
    machine.install(&[harness]);
    let window = open(machine);
    arm(&window);
    let with_us = time(window);
    let [a, b, c, d] = [alone[0], with_us[0], alone[1], with_us[1]].map(|it| it * 1000.0);
    println!("| {harness} | {a:.0} | {b:.0} | {c:.0} | {d:.0} |");
}

/// The median seconds from Enter to the model's request, and to the end of the turn.
fn time(window: Window) -> [f64; 2] {
    let turn = |number| {
        let text = format!("prompt {number}.");
        window.draft(&text);
        // A person pauses too, and the harness finishes drawing meanwhile.
        std::thread::sleep(Duration::from_millis(300));
        let (mock, entered) = (&window.machine.mock, now());
        let answer = format!("answer {}", mock.since(0.0).len() + 1);
        window.press("Enter");
        while !window.screen().contains(&answer) || window.is_busy() {
            assert!(now() < entered + PATIENCE, "timed out waiting for the turn to end");
        }
        let ended = now();
        [mock.since(entered)[0].at - entered, ended - entered]
    };
    let turns: Vec<_> = (0..WARM_UP + TURNS).map(turn).skip(WARM_UP).collect();
    window.crash();
    [0, 1].map(|moment| {
        let mut seconds: Vec<_> = turns.iter().map(|it| it[moment]).collect();
        seconds.sort_by(f64::total_cmp);
        seconds[TURNS / 2]
    })
}
