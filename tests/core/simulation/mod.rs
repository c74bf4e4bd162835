//! Random nights, played against the core.
//!
//! `night` plays the users, the harnesses, the provider and the resumers. `witness` keeps its own
//! account of what they did, and panics when something reaches the model that should not.
//! `NIGHT=<seed> cargo test --test core simulation -- --nocapture` replays one night aloud.

mod night;
mod user;
mod witness;

use std::collections::BTreeMap;

use night::Night;

const NIGHTS: u64 = 10_000;
const THREADS: u64 = 4;

/// What must happen often for the nights to prove anything.
const OCCASIONS: [&str; 12] = [
    "our continuation",
    "the harness's continuation",
    "the harness's continuation, blocked",
    "a prompt",
    "a parked copy, blocked",
    "a headless run",
    "a refusal",
    "the cap",
    "all slots taken",
    "a hand-off",
    "a crash during a send",
    "a late notice",
];

#[test]
fn ten_thousand_random_nights_break_no_promise() {
    if let Ok(seed) = std::env::var("NIGHT") {
        Night::new(seed.parse().unwrap(), true).play();
        return;
    }
    let play = |first| {
        (first..NIGHTS).step_by(THREADS as usize).flat_map(|seed| Night::new(seed, false).play())
    };
    let mut nights_with = BTreeMap::<_, u64>::new();
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS)
            .map(|first| scope.spawn(move || play(first).collect::<Vec<_>>()))
            .collect();
        for occasion in threads.into_iter().flat_map(|thread| thread.join().unwrap()) {
            *nights_with.entry(occasion).or_default() += 1;
        }
    });
    println!("{nights_with:#?}");
    for occasion in OCCASIONS {
        assert!(nights_with.get(occasion) >= Some(&50), "too few nights had {occasion}");
    }
}
