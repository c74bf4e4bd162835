//! The doorbell, its timer, and time zones.

use std::time::{Duration, Instant};

use auto_continue::os::{self, Doorbell};
use jiff::Timestamp;
use libtest_mimic::Trial;

use crate::support::{PATIENCE, Player, folder, role, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        a_ring_ends_one_wait_whether_it_comes_before_or_during_it,
        a_wait_ends_at_the_sooner_of_its_two_limits,
        a_time_in_the_past_ends_only_its_own_wait,
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        a_wait_lasts_as_long_under_a_shifted_clock,
        each_form_of_tz_gives_its_zone,
        the_systems_zone_ignores_our_own_tz,
        awake_time_is_the_same_clock_in_another_process,
    ]
}

const SHORT: Duration = Duration::from_millis(300);

/// The timers of Windows may fire a tick early.
const AT_LEAST: Duration = Duration::from_millis(270);

fn timed(bell: &Doorbell, until: Option<Timestamp>, at_most: Option<Duration>) -> Duration {
    let started = Instant::now();
    bell.wait(until, at_most);
    started.elapsed()
}

fn a_ring_ends_one_wait_whether_it_comes_before_or_during_it() {
    let (_folder, path) = folder();
    let bell = Doorbell::install(&path.join("bell")).unwrap();
    (0..1000).for_each(|_| Doorbell::ring(&path.join("bell")));
    assert!(timed(&bell, None, Some(PATIENCE)) < PATIENCE / 2);
    assert!(timed(&bell, None, Some(SHORT)) >= AT_LEAST);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(SHORT);
            Doorbell::ring(&path.join("bell"));
        });
        assert!(timed(&bell, Some(Timestamp::MAX), Some(PATIENCE)) < PATIENCE / 2);
    });
}

fn a_wait_ends_at_the_sooner_of_its_two_limits() {
    let (_folder, path) = folder();
    let bell = Doorbell::install(&path.join("bell")).unwrap();
    for (until, at_most) in [(SHORT, None), (SHORT, Some(PATIENCE)), (PATIENCE, Some(SHORT))] {
        let started = Instant::now();
        bell.wait(Some(Timestamp::now() + until), at_most);
        assert!((AT_LEAST..PATIENCE / 2).contains(&started.elapsed()), "{until:?} {at_most:?}");
    }
    assert!(timed(&bell, Some(Timestamp::MAX), Some(SHORT)) >= AT_LEAST);
}

fn a_time_in_the_past_ends_only_its_own_wait() {
    let (_folder, path) = folder();
    let bell = Doorbell::install(&path.join("bell")).unwrap();
    for past in [Timestamp::MIN, Timestamp::UNIX_EPOCH, Timestamp::now()] {
        assert!(timed(&bell, Some(past), Some(PATIENCE)) < PATIENCE / 2);
        assert!(timed(&bell, None, Some(SHORT)) >= AT_LEAST);
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_wait_lasts_as_long_under_a_shifted_clock() {
    let library =
        format!("/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1", std::env::consts::ARCH);
    let players = [-3 * 86_400, -7200, 7200, 3 * 86_400].map(|offset: i64| {
        let mut command = role(&["wait-two-seconds"]);
        command.env("LD_PRELOAD", &library).env("FAKETIME", format!("{offset:+}"));
        command.env("FAKETIME_DONT_FAKE_MONOTONIC", "1").env("NO_FAKE_STAT", "1");
        (offset, Player::start(&mut command))
    });
    for (offset, mut player) in players {
        let shift = i64::from(player.number()) - Timestamp::now().as_second();
        assert!((shift - offset).abs() < 60, "the clock was not shifted: install libfaketime");
        let waited = player.number();
        assert!((1950..10_000).contains(&waited), "it waited {waited} ms at {offset:+} s");
    }
}

fn each_form_of_tz_gives_its_zone() {
    let july: Timestamp = "2026-07-01T00:00Z".parse().unwrap();
    let minutes = |tz: &str| os::zone(Some(tz)).to_offset(july).seconds() / 60;
    assert_eq!(minutes("Asia/Kolkata"), 330);
    assert_eq!(minutes(":Europe/Berlin"), 120);
    assert_eq!(minutes("EST5EDT,M3.2.0,M11.1.0"), -240);
    assert_eq!(minutes("<+0545>-5:45"), 345);
    assert_eq!(minutes("Nowhere/Land"), 0);
    #[cfg(unix)]
    {
        let (_folder, path) = folder();
        std::fs::copy("/usr/share/zoneinfo/Asia/Tokyo", path.join("mine")).unwrap();
        assert_eq!(minutes(&format!(":{path}/mine")), 540);
    }
}

fn the_systems_zone_ignores_our_own_tz() {
    let offset_under = |tz| Player::start(role(&["zone"]).env("TZ", tz)).line();
    assert_eq!(offset_under("Asia/Tokyo"), offset_under("America/Lima"));
}

fn awake_time_is_the_same_clock_in_another_process() {
    let before = os::awake_time().as_millis();
    let theirs = Player::start(&mut role(&["awake-time"])).line().parse().unwrap();
    std::thread::sleep(SHORT);
    assert!((before..os::awake_time().as_millis()).contains(&theirs));
}
