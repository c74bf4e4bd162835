//! Reading times, memory and wake-ups.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::home::{BINARY, Home};

/// In milliseconds.
pub fn median(mut samples: Vec<Duration>) -> f64 {
    samples.sort_unstable();
    samples[samples.len() / 2].as_secs_f64() * 1000.0
}

pub fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}

pub fn spin_until(done: impl Fn() -> bool) {
    while !done() {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// The binary to measure: the one that `BENCH_BINARY` names, such as a release's, or else Cargo's.
pub fn binary() -> String {
    std::env::var("BENCH_BINARY").unwrap_or(BINARY.to_owned())
}

impl Home {
    /// With as many variables as a desktop's shell has.
    pub fn measured() -> Self {
        let mut home = Self::with_own_binary();
        let variable = |n| (&*format!("DESKTOP_SETTING_{n}").leak(), format!("/some/folder/{n}"));
        home.variables.extend((0..50).map(variable));
        fs::copy(binary(), &home.binary).unwrap();
        home
    }

    /// How long a command took, which must succeed.
    pub fn timed(&self, arguments: &[&str]) -> Duration {
        let ran = self.run(arguments);
        assert_eq!(ran.code, Some(0), "{arguments:?}: {ran:?}");
        ran.took
    }
}

/// The `/proc` folders of the processes that run this home's copy of the binary.
pub fn processes(home: &Home) -> Vec<PathBuf> {
    let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    all.filter(|process| fs::read_link(process.join("exe")).is_ok_and(|exe| exe == home.binary))
        .collect()
}

/// The sum of the numbers on the lines of a `/proc` file that begin with `field`.
fn sum(path: &Path, field: &str) -> u64 {
    let text = fs::read_to_string(path).unwrap_or_default();
    let lines = text.lines().filter(|line| line.starts_with(field));
    lines.filter_map(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok()).sum()
}

fn wake_ups(home: &Home) -> u64 {
    let threads =
        processes(home).into_iter().flat_map(|it| fs::read_dir(it.join("task")).unwrap().flatten());
    threads.map(|thread| sum(&thread.path().join("status"), "voluntary_ctxt_switches")).sum()
}

/// Watches the home's processes for a minute, and prints their memory and wake-ups.
pub fn at_rest(home: &Home, what: &str, most_mib: f64, most_wake_ups: u64) {
    let before = wake_ups(home);
    std::thread::sleep(Duration::from_secs(60));
    let woken = wake_ups(home) - before;
    let mib = processes(home).iter().map(|it| sum(&it.join("smaps_rollup"), "Pss:")).sum::<u64>()
        as f64
        / 1024.0;
    println!("| {what}: PSS | {mib:.1} MiB | {most_mib} MiB | {} |", verdict(mib <= most_mib));
    println!(
        "| The same: wake-ups a minute | {woken} | {most_wake_ups} | {} |",
        verdict(woken <= most_wake_ups)
    );
}

/// The CPU time that the whole machine has spent outside its idle loop, in hundredths of a second.
pub fn machine_cpu() -> u64 {
    let stat = fs::read_to_string("/proc/stat").unwrap();
    stat.split_whitespace().skip(1).take(3).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
}

/// How many processes and threads the machine has started.
pub fn machine_forks() -> u64 {
    sum(Path::new("/proc/stat"), "processes")
}
