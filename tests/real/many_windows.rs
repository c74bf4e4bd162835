//! Six sessions that share a limit.

use crate::clock::{LATENESS, ROOM, before_reset, now, soon};
use crate::mock::Refusal;
use crate::rig::claude::{OWN_WAIT, open};
use crate::rig::{Machine, Window};

crate::cases![six_windows_each_resume_once, a_late_reset_costs_six_windows_one_refusal];

fn six_stopped_windows(machine: &Machine) -> (Vec<Window<'_>>, f64) {
    let windows: Vec<_> = (0..6).map(|_| open(machine)).collect();
    soon("six sessions", || machine.list("sessions").len() == 6);
    assert_eq!(machine.ac(&["on", "--all"]).matches("Auto-continue armed").count(), 6);
    let stop_the_rest = || {
        for window in &windows[1..] {
            assert!(window.ask("do the work").refused);
        }
        windows.iter().for_each(|window| drop(window.shows("Auto-continue armed, resumes around")));
    };
    let reset = before_reset(|| windows[0].hit(Refusal::FiveHour, 2 * ROOM), stop_the_rest);
    (windows, reset)
}

fn each_resumed_once(machine: &Machine, windows: &[Window]) {
    for window in windows {
        window.shows("● answer");
    }
    machine.resumers_leave();
    let jobs = machine.list("jobs");
    assert!(jobs.len() == 6 && jobs.iter().all(|job| job["state"] == "done"), "{jobs:#?}");
}

fn six_windows_each_resume_once() {
    let machine = Machine::with(&["claude"]).with_short_margin();
    let (windows, reset) = six_stopped_windows(&machine);
    machine.continuation(reset);
    let requests = machine.requests(reset, 6);
    assert!(
        requests.iter().all(|it| it.is_ours()),
        "some were left to their own wait: {requests:#?}"
    );
    machine.expect_only(reset, 6, reset + OWN_WAIT);
    each_resumed_once(&machine, &windows);
}

/// Claude Code's own wait is off, since it may add refusals of its own.
fn a_late_reset_costs_six_windows_one_refusal() {
    let machine = Machine::quick(&["claude"]);
    machine.mock.be_late();
    let (windows, reset) = six_stopped_windows(&machine);
    let refused = machine.continuation(reset);
    machine.expect_only(reset, 1, refused.at + LATENESS);
    machine.mock.lift();
    machine.requests(refused.at + 55.0, 6);
    each_resumed_once(&machine, &windows);
    machine.expect_only(reset, 7, now() + 5.0);
}
