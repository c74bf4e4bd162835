//! A person takes a stopped session's work up in another session of the same worktree.

use crate::clock::{HOURS, LATENESS, ROOM, before_reset, now};
use crate::mock::Refusal;
use crate::rig::claude::{ACCEPT_EDITS, OWN_WAIT, arm, hit_limit_and_wait};
use crate::rig::home::{PROJECT, exists};
use crate::rig::{Machine, Window, claude, codex, opencode};

crate::cases![
    work_taken_up_in_claude_holds_the_old_windows,
    work_taken_up_in_codex_holds_the_old_windows,
    a_new_conversation_in_an_opencode_window_holds_the_old,
    a_side_question_lifts_the_hold_and_a_later_edit_holds_again,
];

/// Has the model edit a file, and waits for that turn to end.
fn edit(window: &Window) {
    let first = window.ask("I will WRITE the rest here");
    window.shows_answer_to(&window.machine.request(first.at, |it| it.step == 1));
    assert!(exists("project/written.txt") || exists("project/sub/written.txt"));
    window.turn_ends();
}

/// Stops two windows, takes their work up in `new`, and releases them with `command` there.
fn hands_off(machine: &Machine, new: &Window, command: &str) {
    let (armed, unarmed) = (claude::open(machine), claude::open(machine));
    arm(&armed);
    let take_up = || {
        assert!(unarmed.ask("do the other work").refused);
        unarmed.shows("To resume this session after the reset");
        machine.job("scheduled");
        machine.mock.lift();
        edit(new);
        let screen = new.shows("Held the stopped session");
        assert_eq!(screen.matches(&format!("{command} release ")).count(), 2);
    };
    let reset = before_reset(|| hit_limit_and_wait(&armed, ROOM), take_up);
    // Two refusals, and the two requests of the edit.
    machine.expect_only(0.0, 4, reset + OWN_WAIT);
    unarmed.shows("this session is held. To resume: /auto-continue release");

    new.submit(&format!("{command} release all"));
    armed.shows("● answer");
    unarmed.shows("● answer");
    machine.expect_only(reset, 2, now() + 5.0);
}

fn work_taken_up_in_claude_holds_the_old_windows() {
    let machine = Machine::with(&["claude"]).with_short_margin();
    let new = claude::open_in(&machine, &format!("{PROJECT}/sub"), ACCEPT_EDITS);
    hands_off(&machine, &new, "/auto-continue");
}

fn work_taken_up_in_codex_holds_the_old_windows() {
    let machine = Machine::with(&["claude", "codex"]).with_short_margin();
    hands_off(&machine, &codex::open(&machine, "--sandbox danger-full-access"), "$auto-continue");
}

/// The old conversation is no longer on screen, so a turn that only talks holds it too.
fn a_new_conversation_in_an_opencode_window_holds_the_old() {
    let machine = Machine::quick(&["opencode"]);
    let window = opencode::open(&machine, "");
    opencode::arm(&window);
    let start_over = || {
        machine.job("scheduled");
        machine.mock.lift();
        window.submit("/new");
        window.shows("Ask anything");
        window.submit("start over");
        window.shows("Held the stopped session");
        window.shows("answer 2");
    };
    let reset = before_reset(|| window.hit(Refusal::Forbidden, ROOM), start_over);
    machine.expect_only(0.0, 2, reset + LATENESS);
    machine.job("held");
}

/// Only the first window's model is limited, so the other's turns do not show that the limit has gone.
fn a_side_question_lifts_the_hold_and_a_later_edit_holds_again() {
    let machine = Machine::quick(&["claude"]);
    let stopped = claude::open(&machine);
    let other = claude::open_in(&machine, PROJECT, &format!("{ACCEPT_EDITS} --model sonnet"));
    arm(&stopped);
    let job = machine.job_due_after(stopped.hit(Refusal::Model("opus"), HOURS));

    other.ask("a GATED question: what is HTTP 418?");
    machine.becomes(&job, "held");
    machine.mock.open_gate();
    assert_eq!(machine.becomes(&job, "scheduled")["due"], job["due"]);

    edit(&other);
    machine.expect_only(0.0, 4, now() + 15.0);
    machine.becomes(&job, "held");
}
