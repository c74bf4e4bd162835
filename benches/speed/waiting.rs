//! What waiting costs, and how soon a resumer acts.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use auto_continue::core::Harness::Claude;
use jiff::{SignedDuration, Timestamp};

use crate::home::{Home, eventually};
use crate::wire::Wire;
use crate::{median, verdict};

/// The `/proc` folders of the processes that run this home's copy of the binary.
fn processes(home: &Home) -> Vec<std::path::PathBuf> {
    let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    all.filter(|process| fs::read_link(process.join("exe")).is_ok_and(|exe| exe == home.binary))
        .collect()
}

/// The sum of the numbers on the lines of a `/proc` file whose names hold `field`.
fn sum(path: &std::path::Path, field: &str) -> u64 {
    let text = fs::read_to_string(path).unwrap_or_default();
    let lines = text.lines().filter(|line| line.contains(field));
    lines.filter_map(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok()).sum()
}

fn wake_ups(home: &Home) -> u64 {
    let threads =
        processes(home).into_iter().flat_map(|it| fs::read_dir(it.join("task")).unwrap().flatten());
    threads.map(|thread| sum(&thread.path().join("status"), "ctxt_switches")).sum()
}

fn spin_until(done: impl Fn() -> bool) {
    while !done() {
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub fn report() {
    let home = Home::with_own_binary();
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
    let before = wake_ups(&home);
    std::thread::sleep(Duration::from_secs(60));
    let woken = wake_ups(&home) - before;
    let memory =
        processes(&home).iter().map(|it| sum(&it.join("smaps_rollup"), "Pss:")).sum::<u64>() as f64
            / 1024.0;
    println!(
        "| Ten waiting sessions, resumers and bridges: PSS | {memory:.1} MiB | 10 MiB | {} |",
        verdict(memory <= 10.0)
    );
    println!("| The same: wake-ups a minute | {woken} | 30 | {} |", verdict(woken <= 30));
    let mut other = Wire::start(&home, Claude);
    let prompts = (0..100).map(|_| {
        other.prompt("hello");
        let took = other.took.get();
        other.healthy();
        took
    });
    println!(
        "| A prompt's hook in an eleventh session | {:.2} ms | | |",
        median(prompts.collect())
    );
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
