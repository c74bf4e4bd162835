//! A session that the user has given up stays asleep, through Claude Code's own wait too.

use crate::clock::{ROOM, before_reset, now};
use crate::rig::claude::{MANUAL, OWN_WAIT, hit_limit_and_wait, open, open_in, open_with_mods_off};
use crate::rig::home::PROJECT;
use crate::rig::{Machine, Window, story, text};

crate::cases![
    a_closed_terminal_sends_nothing_until_reopened,
    off_sends_nothing,
    cancel_sends_nothing,
    esc_sends_nothing,
    esc_without_mods_sends_nothing,
    clear_sends_nothing,
    a_message_sends_nothing,
    a_rewind_sends_nothing,
    exit_sends_nothing,
];

/// Stops an armed session, lets the user walk away from it, and returns the reset.
fn stop_and(window: &Window, walk_away: impl FnOnce(&Window)) -> f64 {
    let machine = window.machine;
    window.converse("hello");
    machine.ac(&["on"]);
    let act = || {
        machine.job("scheduled");
        walk_away(window);
    };
    before_reset(|| hit_limit_and_wait(window, ROOM), act)
}

fn stays_asleep(window: &Window, walk_away: impl FnOnce(&Window)) {
    let (machine, reset) = (window.machine, stop_and(window, walk_away));
    machine.expect_only(reset, 0, reset + OWN_WAIT);
    machine.job("cancelled");
    machine.resumers_leave();
}

fn machine() -> Machine {
    Machine::with(&["claude"]).with_short_margin()
}

fn off_sends_nothing() {
    stays_asleep(&open(&machine()), |window| window.submit("/auto-continue off"));
}

fn cancel_sends_nothing() {
    stays_asleep(&open(&machine()), |window| window.submit("/auto-continue-cancel all"));
}

fn esc_sends_nothing() {
    stays_asleep(&open(&machine()), |window| window.press("Escape"));
}

fn esc_without_mods_sends_nothing() {
    stays_asleep(&open_with_mods_off(&machine()), |window| window.press("Escape"));
}

fn clear_sends_nothing() {
    stays_asleep(&open(&machine()), |window| window.submit("/clear"));
}

fn a_message_sends_nothing() {
    stays_asleep(&open(&machine()), |window| {
        window.machine.mock.lift();
        window.converse("never mind, do this instead");
    });
}

fn a_rewind_sends_nothing() {
    stays_asleep(&open(&machine()), |window| {
        window.submit("/rewind");
        window.answer("(current)", "Up");
        window.shows("❯ do the work No code");
        window.press("Enter");
        window.answer("Restore conversation", "Enter");
    });
}

/// Claude Code's own wait ends with its process, so only our margin needs watching.
fn exit_sends_nothing() {
    let machine = machine();
    machine.expect_silence(stop_and(&open(&machine), |window| window.leave("/exit")));
    machine.job("cancelled");
    machine.resumers_leave();
}

fn a_closed_terminal_sends_nothing_until_reopened() {
    let machine = machine();
    let reset = stop_and(&open(&machine), |window| window.close());
    machine.expect_silence(reset);
    let held = machine.job("held");
    machine.resumers_leave();
    let window =
        open_in(&machine, PROJECT, &format!("{MANUAL} --resume {}", text(&held["session"])));
    window.shows("answer 3");
    machine.expect_only(reset, 1, now() + 5.0);
    assert_eq!(story(&machine.mock.since(reset)), ["continue"]);
}
