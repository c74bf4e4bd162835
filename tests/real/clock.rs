//! Waiting for conditions, and sharing two cores between many cases.

use std::cell::Cell;
use std::fs::File;
use std::time::{Duration, SystemTime};

/// How long to wait for something that should happen at once. Only a failing case waits it out.
pub const PATIENCE: f64 = 150.0;

/// How late a send may be on a busy machine, and so how long to watch for one that must not come.
pub const LATENESS: f64 = 20.0;

/// Seconds from a stop to its reset, when the user has something to do in between. What they do
/// takes a few seconds inside [`undisturbed`].
pub const ROOM: i64 = 25;

/// Seconds from a stop to its reset, when nothing has to happen in between.
pub const BRIEF: i64 = 8;

/// Seconds to a reset that no case lives to see.
pub const HOURS: i64 = 3 * 3600;

pub fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}

/// Waits for `probe` to find something.
#[track_caller]
pub fn eventually<T>(what: &str, deadline: f64, mut probe: impl FnMut() -> Option<T>) -> T {
    loop {
        let is_last_look = now() >= deadline;
        if let Some(found) = probe() {
            return found;
        }
        assert!(!is_last_look, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(200));
    }
}

/// Waits for something that should happen at once.
#[track_caller]
pub fn soon(what: &str, mut has_happened: impl FnMut() -> bool) {
    eventually(what, now() + PATIENCE, || has_happened().then_some(()));
}

/// Runs `work` while no other case starts a harness, which takes a whole core.
///
/// Getting that turn can take minutes. So whatever must be done between a stop and its reset goes
/// inside one call, together with the stop. Calls may nest.
pub fn undisturbed<T>(work: impl FnOnce() -> T) -> T {
    thread_local!(static HAS_TURN: Cell<bool> = const { Cell::new(false) });
    if HAS_TURN.replace(true) {
        return work();
    }
    let turn = File::create("/tmp/target/harnesses/turn").unwrap();
    turn.lock().unwrap();
    let result = work();
    HAS_TURN.set(false);
    result
}

/// Runs `stop`, which gives a reset, and then `act`, which must be over before that reset.
#[track_caller]
pub fn before_reset(stop: impl FnOnce() -> f64, act: impl FnOnce()) -> f64 {
    let reset = undisturbed(|| {
        let reset = stop();
        act();
        reset
    });
    assert!(now() < reset, "the case ran too slowly to show anything");
    reset
}
