//! The cost of one run, from spawn to exit. Every case takes its turn in every round, so a busy
//! moment weighs on all alike.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use auto_continue::core::Harness::{self, *};
use auto_continue::core::SessionKey;
use auto_continue::store::{Partition, Store};
use serde_json::json;

use crate::home::{Home, eventually, run};
use crate::measure::{median, verdict};
use crate::wire::Wire;

const ROUNDS: usize = 25;
const HEALTHY: f64 = 2.0;
const WRITING: f64 = 5.0;

/// A case's name, its target in multiples of `/bin/true`, and one run.
type Sample = (String, Option<f64>, Duration);

struct Machine<'a> {
    home: &'a Home,
    wires: Vec<Wire<'a>>,
    rounds: Vec<Vec<Sample>>,
}

/// Ten thousand past sessions, each a copy of one that has had a turn and closed.
fn add_history(home: &Home) {
    let past = Wire::start(home, Claude);
    past.close();
    let store = Store::at(home.state());
    let path =
        |id: &str| store.session_path(Partition::Idle, &SessionKey::new(Claude, id).unwrap());
    let model = std::fs::read_to_string(path(&past.id)).unwrap();
    for id in (0..10_000).map(|n| format!("past-{n}")) {
        std::fs::write(path(&id), model.replace(&past.id, &id)).unwrap();
    }
}

/// Claude Code's own state grows with each project, and has the account near its end.
fn add_projects(home: &Home) {
    let project = |n| (format!("/projects/{n}"), json!({ "notes": "x".repeat(2000) }));
    let projects: serde_json::Map<_, _> = (0..500).map(project).collect();
    let state = json!({ "projects": projects, "oauthAccount": { "accountUuid": "made-up" } });
    home.write(".claude.json", &format!("{state:#}"));
}

fn lengthen_transcript(home: &Home, wire: &Wire, harness: Harness) {
    let name = match harness {
        Claude => "transcript-assistant-healthy.jsonl",
        Codex => "rollout-limit-5h.jsonl",
        _ => return,
    };
    wire.append(&[]);
    let lines: String = wire.own(name, &json!({})).iter().map(|line| format!("{line}\n")).collect();
    let mut file = File::options().append(true).open(home.path.join(wire.transcript())).unwrap();
    let block = lines.repeat(1000);
    (0..500_000_000 / block.len()).for_each(|_| file.write_all(block.as_bytes()).unwrap());
    file.sync_all().unwrap();
}

impl<'a> Machine<'a> {
    fn new(home: &'a Home, large: bool) -> Self {
        if large {
            add_history(home);
            add_projects(home);
        }
        let start = |harness| {
            let mut wire = Wire::new(home, harness);
            wire.directory = home
                .write(&format!("{harness}/.git/HEAD"), "")
                .ancestors()
                .nth(2)
                .unwrap()
                .to_owned();
            if large {
                lengthen_transcript(home, &wire, harness);
            }
            wire
        };
        Self { home, wires: Harness::ALL.map(start).into(), rounds: Vec::new() }
    }

    fn round(&mut self) {
        let (home, mut samples) = (self.home, Vec::new());
        let mut note = |name: String, target, took| samples.push((name, target, took));
        // The resumer that a case starts or ends would share the cores with the next case. So each
        // starts on an idle machine, as a real hook does, and so does the floor.
        let rest = || std::thread::sleep(Duration::from_millis(8));
        rest();
        note("`/bin/true`".to_owned(), None, run(&mut home.external("/bin/true"), "").took);
        for (wire, harness) in self.wires.iter_mut().zip(Harness::ALL) {
            let mut timed = |event: &str, target, step: &dyn Fn(&mut Wire)| {
                rest();
                step(wire);
                note(format!("{}: {event}", harness.label()), Some(target), wire.took.get());
            };
            match harness {
                Claude | Codex => timed("session start", HEALTHY, &|it| {
                    drop(it.send("hook-session-start-startup.json", &json!({})))
                }),
                Cursor => timed("session start", HEALTHY, &|it| {
                    drop(it.send("sessionStart.json", &json!({})))
                }),
                _ => {}
            }
            timed("prompt", HEALTHY, &|it| drop(it.prompt("hello")));
            if harness == Codex {
                timed("model request", HEALTHY, &|it| {
                    drop(it.send("hook-post-model-request-completed.json", &json!({})))
                });
            }
            timed("turn end", HEALTHY, &|it| it.healthy());
            timed("command `on`", WRITING, &|it| drop(it.command("on")));
            timed("a limit that schedules", WRITING, &|it| {
                it.prompt("work");
                rest();
                it.limit(3600);
            });
            timed("command `off`, cancelling", WRITING, &|it| drop(it.command("off")));
            wire.prompt("back");
            wire.healthy();
            rest();
            wire.close();
            note(format!("{}: session end", harness.label()), Some(HEALTHY), wire.took.get());
        }
        rest();
        note(
            "`add`".to_owned(),
            Some(WRITING),
            home.run(&["add", "--session", &self.wires[0].id, "at", "+1h", "work"]).took,
        );
        let job = home.job("scheduled");
        let transfer = ["transfer", "codex", "--print", "--session", &self.wires[0].id];
        for (name, target, arguments) in [
            ("list", Some(WRITING), &["list"][..]),
            ("list --line", Some(WRITING), &["list", "--line"]),
            ("show", None, &["show", job["id"].as_str().unwrap()]),
            ("report", None, &["report"]),
            ("usage", None, &["usage"]),
            ("transfer --print", None, &transfer),
        ] {
            rest();
            note(format!("`{name}`"), target, home.timed(arguments));
        }
        home.ok(&["cancel", "all"]);
        eventually("the resumers to leave", || (!home.has_resumer()).then_some(()));

        let ignored =
            self.wires[1].own("hook-post-model-request-completed.json", &json!({}))[0].to_string();
        rest();
        let mut launcher = home.external(concat!(env!("CARGO_MANIFEST_DIR"), "/hooks/launch"));
        note(
            "Codex: model request, through the launcher".to_owned(),
            None,
            run(launcher.args(["hook", "codex"]), ignored).took,
        );
        self.rounds.push(samples);
    }

    fn median(&self, case: usize) -> f64 {
        median(self.rounds.iter().map(|samples| samples[case].2).collect())
    }

    /// The peak memory of an in-session command, which reads the transcript, in KiB.
    fn peak_memory(&self) -> u64 {
        let event = self.wires[0]
            .own("hook-prompt-human.json", &json!({ "prompt": "/auto-continue status" }));
        let mut timed = self.home.external("time");
        run(
            timed.args(["-f", "%M", self.home.binary.as_str(), "hook", "claude"]),
            event[0].to_string(),
        )
        .err
        .trim()
        .parse()
        .unwrap()
    }
}

pub fn report() {
    let homes = [Home::measured(), Home::measured()];
    let (mut empty, mut large) = (Machine::new(&homes[0], false), Machine::new(&homes[1], true));
    for _ in 0..ROUNDS {
        empty.round();
        large.round();
    }
    let floor = empty.median(0);
    println!(
        "| Case | ms | × `/bin/true` | Target | With history, × empty | |\n|---|---|---|---|---|---|"
    );
    for (case, (name, target, _)) in empty.rounds[0].iter().enumerate() {
        let (took, growth) = (empty.median(case), large.median(case) / empty.median(case));
        let judged = target.map(|most| {
            format!("{most} | {growth:.2} | {}", verdict(took / floor <= most && growth <= 1.25))
        });
        println!(
            "| {name} | {took:.2} | {:.1} | {} |",
            took / floor,
            judged.unwrap_or(format!(" | {growth:.2} |"))
        );
    }
    let node = median(
        (0..20)
            .map(|_| run(std::process::Command::new("node").args(["-e", "0"]), "").took)
            .collect(),
    );
    println!("| `node -e 0` | {node:.2} | {:.1} | | | |", node / floor);
    println!(
        "\nPeak memory of a command: {} KiB empty, {} KiB with history.",
        empty.peak_memory(),
        large.peak_memory()
    );
}
