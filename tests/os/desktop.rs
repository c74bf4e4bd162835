//! Staying awake, and what a user's shell and upgrades need.

use std::fs;
use std::process::Command;

use auto_continue::os;
use libtest_mimic::Trial;

use crate::support::{Player, folder, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        #[cfg(target_os = "linux")]
        the_desktop_decides_the_inhibitor_and_its_refusal_is_reported,
        a_program_in_a_folder_with_a_space_can_be_invoked,
        a_binary_can_be_replaced_while_a_process_waits,
    ]
}

#[cfg(target_os = "linux")]
fn the_desktop_decides_the_inhibitor_and_its_refusal_is_reported() {
    let (_folder, path) = folder();
    let answer = |desktop: &str| {
        let mut command = crate::support::role(&["stay-awake"]);
        Player::start(command.env_clear().env("PATH", &path).env("XDG_CURRENT_DESKTOP", desktop))
            .line()
    };
    // A shell writes the script, since a file that this process had open could not be run at once.
    let stand_in = |name: &str, script: &str| {
        let write = "printf '#!/bin/sh\\n%s\\n' \"$2\" >\"$1\" && chmod +x \"$1\"";
        assert!(os::shell(write, &[path.join(name).as_str(), script]).status().unwrap().success());
    };
    assert!(answer("KDE").starts_with("no: could not run systemd-inhibit"));

    stand_in("systemd-inhibit", "[ \"$1 $2\" = '--what idle' ]");
    stand_in("gnome-session-inhibit", "[ \"$1 $2\" = '--inhibit suspend' ]");
    assert_eq!(answer("KDE"), "yes: systemd-inhibit");
    assert_eq!(answer("ubuntu:GNOME"), "yes: gnome-session-inhibit");

    stand_in("systemd-inhibit", "echo 'Access denied' >&2; exit 1");
    stand_in("gnome-session-inhibit", "echo 'Failed to call Inhibit' >&2; exit 1");
    assert!(answer("").starts_with("no: systemd-inhibit failed"));
    assert_eq!(
        answer("GNOME"),
        "no: gnome-session-inhibit failed (exit status: 1): Failed to call Inhibit"
    );
}

/// A name for this binary in `folder`. On Unix it is a link, since a fresh copy may be too busy to run.
fn place_binary(folder: &camino::Utf8Path) -> camino::Utf8PathBuf {
    let ours = camino::Utf8PathBuf::try_from(std::env::current_exe().unwrap()).unwrap();
    let binary = folder.join("program.exe");
    fs::create_dir_all(folder).unwrap();
    os::link(&ours, &binary).unwrap();
    binary
}

fn a_program_in_a_folder_with_a_space_can_be_invoked() {
    let (_folder, path) = folder();
    let binary = place_binary(&path.join("First Last"));
    let mut shell = os::shell(&format!("{} play caller && exit", os::invoke(&binary)), &[]);
    assert_eq!(Player::start(&mut shell).number(), std::process::id());
}

fn a_binary_can_be_replaced_while_a_process_waits() {
    let (_folder, path) = folder();
    let (binary, copies) = (place_binary(&path), path.join("copies"));
    let waiting = os::binary_for_waiting(&binary, &copies).unwrap();
    assert_eq!(os::binary_for_waiting(&waiting, &copies).unwrap(), waiting);
    let mut player = Player::start(Command::new(&waiting).args(["play", "sleep"]));
    let process = player.number();

    fs::write(path.join("upgrade"), "newer").unwrap();
    fs::rename(path.join("upgrade"), &binary).unwrap();
    assert_eq!(fs::read(os::binary_for_waiting(&binary, &copies).unwrap()).unwrap(), b"newer");
    assert!(os::is_running(process));
}
