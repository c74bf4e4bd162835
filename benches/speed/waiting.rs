//! What waiting costs, and how soon a resumer acts.

use std::process::Stdio;
use std::time::{Duration, Instant};

use auto_continue::core::Harness::Claude;
use jiff::{SignedDuration, Timestamp};

use crate::home::{Home, eventually};
use crate::measure::{at_rest, processes, spin_until, verdict};
use crate::wire::Wire;

pub fn report() {
    let home = Home::measured();
    let stop_one = |n: usize| {
        let mut wire = Wire::new(&home, Claude);
        wire.directory = home.path.join(n.to_string());
        wire.command("on");
        wire.prompt("work");
        wire.limit(3600);
        home.command(&["bridge", "claude", &n.to_string()]).stdout(Stdio::piped()).spawn().unwrap()
    };
    let mut bridges: Vec<_> = (0..10).map(stop_one).collect();
    std::thread::sleep(Duration::from_secs(5));
    assert_eq!(processes(&home).len(), 20, "a resumer and a bridge for each session");
    at_rest(&home, "Ten sessions waiting, with their bridges", 7.0, 2);
    bridges.iter_mut().for_each(|bridge| drop(bridge.kill().and_then(|()| bridge.wait())));
    home.ok(&["cancel", "all"]);

    let (mut to_send, mut to_leave) = (Duration::ZERO, Duration::ZERO);
    for n in 1..=10 {
        let due = Timestamp::now() + SignedDuration::from_millis(1500);
        let due = Timestamp::from_second(due.as_second()).unwrap();
        let id = home.add(&["at", &due.to_string(), "work"]);
        spin_until(|| home.sent().len() == n);
        to_send = to_send.max(Timestamp::now().duration_since(due).unsigned_abs());
        home.ok(&["wait", &id]);

        home.add(&["at", "+1h", "never"]);
        eventually("a resumer", || home.has_resumer().then_some(()));
        let cancelled = Instant::now();
        home.ok(&["cancel", "all"]);
        spin_until(|| processes(&home).is_empty());
        to_leave = to_leave.max(cancelled.elapsed());
    }
    for (what, worst) in [("Due to sent", to_send), ("Cancelled to resumer gone", to_leave)] {
        println!(
            "| {what}, worst of ten | {} ms | 1 s | {} |",
            worst.as_millis(),
            verdict(worst.as_secs() < 1)
        );
    }
}
