//! Random nights, played against the core.
//!
//! `user`, `harness`, `provider` and `resumer` play their parts, and `store` loads for each input
//! only what the core says that it needs. `witness` keeps its own account of what was done, and
//! panics when a promise is broken.
//! `NIGHT=<seed> cargo test --test core simulation -- --nocapture` replays one night aloud.

mod errand;
mod harness;
mod morning;
mod night;
mod provider;
mod resumer;
mod store;
mod user;
mod witness;

use std::collections::{BTreeMap, BTreeSet};

use auto_continue::core::{hours, seconds};
use night::{Happening, Night};

const NIGHTS: u64 = 4000;
const THREADS: u64 = 4;

/// What must happen often for the nights to prove anything.
const OCCASIONS: [&str; 26] = [
    "our continuation",
    "the harness's continuation",
    "the harness's continuation, blocked",
    "the harness's retry",
    "the harness's retry, aborted",
    "a prompt",
    "a prompt after a continuation",
    "a daily prompt again",
    "an edited prompt",
    "a parked copy, blocked",
    "a headless run",
    "a new session",
    "a warm-up",
    "a refusal",
    "a limit that lifts early",
    "the cap",
    "all slots taken",
    "on --all",
    "a hand-off",
    "a hand-off, lifted",
    "a fork",
    "a fallback model",
    "a transfer",
    "a transfer, refused",
    "a crash during a send",
    "a late notice",
];

fn play(seed: u64, aloud: bool) -> BTreeSet<&'static str> {
    let mut night = Night::new(seed, aloud);
    let mut at = seconds(0);
    for _ in 0..night.rng.usize(5..45) {
        let gaps = [1..30, 30..600, 600..5400];
        let gap = night.rng.choice(gaps).unwrap();
        at += seconds(night.rng.i64(gap));
        night.after(at, Happening::User);
    }
    night.after(at + hours(50), Happening::EndOfRepeats);
    let end = night.cx.now + hours(40 * 24);
    // A look at every session, such as `list` takes, revives the resumers that are still lost.
    for _ in 0..2 {
        while let Some(happening) = night.next() {
            assert!(night.cx.now < end, "the night never ends");
            happen(&mut night, happening);
        }
        night.look_at_all();
    }
    night.check_the_morning();
    std::mem::take(&mut night.occasions)
}

fn happen(night: &mut Night, happening: Happening) {
    match happening {
        Happening::User => night.user_acts(),
        Happening::EditorCloses(job) => night.close_editor(job),
        Happening::EndOfRepeats => night.cancel_repeats(),
        Happening::Hook(n, event) => drop(night.hook_once(n, event)),
        Happening::Wake(key, sleep) => night.wake(&key, sleep),
        Happening::BriefWritten(n, job, harness) => night.fall_back(n, job, harness),
        Happening::Arrival(n, parcel) => night.arrive(n, parcel),
        Happening::Turn(n, id) => night.go_on(n, &id),
        Happening::Abort(n) => night.abort(n),
        Happening::NativeWaitEnds(n, wait) => night.native_wait_ends(n, wait),
    }
}

#[test]
fn random_nights_break_no_promise() {
    if let Ok(seed) = std::env::var("NIGHT") {
        play(seed.parse().unwrap(), true);
        return;
    }
    let play_from = |first| {
        let seeds = (first..NIGHTS).step_by(THREADS as usize);
        seeds.flat_map(|seed| play(seed, false)).collect::<Vec<_>>()
    };
    let mut nights_with = BTreeMap::<_, u64>::new();
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|it| scope.spawn(move || play_from(it))).collect();
        for occasion in threads.into_iter().flat_map(|thread| thread.join().unwrap()) {
            *nights_with.entry(occasion).or_default() += 1;
        }
    });
    println!("{nights_with:#?}");
    for occasion in OCCASIONS {
        assert!(nights_with.get(occasion) >= Some(&30), "too few nights had {occasion}");
    }
}
