//! What many sessions and jobs cost.

use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use auto_continue::core::Harness::Claude;
use jiff::{SignedDuration, Timestamp};

use crate::home::{Home, run, within};
use crate::measure::{at_rest, machine_cpu, machine_forks, median, processes, verdict};
use crate::wire::Wire;

const ROUNDS: usize = 25;

/// The pause before each timed run, in which the processes of the last one finish.
const REST: Duration = Duration::from_millis(20);

pub fn report() {
    hooks_among_armed_sessions();
    draining();
    waiting_and_reviving();
    commands_among_jobs();
}

fn queue_one_each(home: &Home, count: usize, at: &str) {
    for n in 0..count {
        home.ok(&["add", "--harness", "claude", "--session", &format!("s{n}"), "at", at, "work"]);
    }
}

fn await_quiet(home: &Home) {
    within(300, "our processes to leave", || {
        sleep(Duration::from_millis(200));
        processes(home).is_empty().then_some(())
    });
}

fn turn(wire: &mut Wire) -> Duration {
    sleep(REST);
    wire.prompt("hello");
    let took = wire.took.get();
    wire.healthy();
    took + wire.took.get()
}

fn hooks_among_armed_sessions() {
    let homes = [0, 100, 1000].map(|count| {
        let home = Home::measured();
        (0..count).for_each(|_| drop(Wire::new(&home, Claude).command("on")));
        await_quiet(&home);
        home
    });
    let mut wires = homes.each_ref().map(|home| Wire::start(home, Claude));
    let rounds: Vec<_> = (0..ROUNDS).map(|_| wires.each_mut().map(turn)).collect();
    let [none, hundred, thousand] =
        [0, 1, 2].map(|n| median(rounds.iter().map(|round| round[n]).collect()));
    for (count, took) in [("100", hundred), ("1,000", thousand)] {
        let times = took / none;
        println!(
            "| A healthy turn among {count} armed sessions, against none | {times:.2}× | 1.5× | {} |",
            verdict(times <= 1.5)
        );
    }
}

fn draining() {
    let [few, many] = [25, 100].map(|count| {
        let (home, wait) = (Home::measured(), SignedDuration::from_secs(6));
        let due = Timestamp::now() + wait;
        queue_one_each(&home, count, &format!("{due:.0}"));
        sleep(
            (Timestamp::now().duration_until(due) - wait / 4)
                .try_into()
                .expect("queueing was quick enough"),
        );
        let before = machine_cpu();
        await_quiet(&home);
        assert_eq!(home.sent().len(), count);
        (machine_cpu() - before) as f64
    });
    println!(
        "| CPU time to send 100 due jobs, against 25 | {:.1}× | 6× | {} |",
        many / few,
        verdict(many <= 6.0 * few)
    );
}

fn waiting_and_reviving() {
    let home = Home::measured();
    queue_one_each(&home, 100, "+5h");
    sleep(Duration::from_secs(5));
    at_rest(&home, "100 sessions waiting", 30.0, 10);

    let resumers = processes(&home);
    run(Command::new("kill").arg("-9").args(resumers.iter().filter_map(|it| it.file_name())), "");
    await_quiet(&home);
    let before = machine_forks();
    home.ok(&["list"]);
    sleep(Duration::from_secs(5));
    let each = (machine_forks() - before) as f64 / 100.0;
    assert_eq!(processes(&home).len(), 100);
    println!(
        "| Processes and threads started to revive a resumer | {each:.1} | 3 | {} |",
        verdict(each <= 3.0)
    );
    home.ok(&["cancel", "all"]);
}

/// Each job has a session and a resumer of its own, which is the costliest way to have them.
fn commands_among_jobs() {
    println!(
        "\n| Milliseconds | `/bin/true` | A turn's two hooks | `add` | `show` | `list --line` | `list` | `report` |\n|---|---|---|---|---|---|---|---|"
    );
    for (others, label) in [(0, "1 job"), (999, "1,000 jobs")] {
        let home = Home::measured();
        queue_one_each(&home, others, "+5h");
        sleep(Duration::from_secs(5));
        let mut wire = Wire::start(&home, Claude);
        let round = |_| {
            let hooks = turn(&mut wire);
            sleep(REST);
            let floor = run(&mut home.external("/bin/true"), "").took;
            sleep(REST);
            let added = home.run(&["add", "--session", &wire.id, "at", "+1h", "work"]);
            let id = &added.out.split_once("Queued: ").expect("it was queued").1[..6];
            let [show, line, list, report] =
                [&["show", id][..], &["list", "--line"], &["list"], &["report"]].map(|arguments| {
                    sleep(REST);
                    home.timed(arguments)
                });
            home.ok(&["cancel", id]);
            [floor, hooks, added.took, show, line, list, report]
        };
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        let medians =
            (0..7).map(|n| format!("{:.2}", median(rounds.iter().map(|round| round[n]).collect())));
        println!("| {label} | {} |", medians.collect::<Vec<_>>().join(" | "));
        home.ok(&["cancel", "all"]);
        await_quiet(&home);
    }
}
