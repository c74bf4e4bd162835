//! A session's file holds its latest saves, and a crash can spoil only the last.

use std::fs;

use auto_continue::core::Harness::Claude;
use auto_continue::core::SessionKey;
use auto_continue::store::{Partition, Store};
use camino::Utf8PathBuf;
use serde_json::Value;

use crate::home::Home;
use crate::wire::Wire;

/// An armed session that has had two turns, and its file.
fn armed(home: &Home) -> (Wire<'_>, SessionKey, Utf8PathBuf) {
    let mut wire = Wire::start(home, Claude);
    wire.command("on");
    wire.prompt("work");
    wire.healthy();
    let key = SessionKey::new(Claude, &wire.id).unwrap();
    let path = Store::at(home.state()).session_path(Partition::Active, &key);
    (wire, key, path)
}

fn saves(path: &Utf8PathBuf) -> Vec<Value> {
    let mut file: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    serde_json::from_value(file["saves"].take()).unwrap()
}

#[test]
fn the_file_stays_small_and_valid_json_over_many_turns() {
    let home = Home::new();
    let (mut wire, _, path) = armed(&home);
    for _ in 0..30 {
        wire.prompt("more");
        wire.healthy();
        assert!(!saves(&path).is_empty() && path.metadata().unwrap().len() <= 64 << 10);
    }
}

#[test]
fn a_save_that_is_cut_anywhere_leaves_the_one_before() {
    let home = Home::new();
    let (mut wire, key, path) = armed(&home);
    let session = || Store::at(home.state()).peek(&key).unwrap().unwrap().session;
    let (before, old_length) = (session(), fs::read(&path).unwrap().len());
    wire.prompt("more");
    let (after, whole) = (session(), fs::read(&path).unwrap());
    assert_ne!(before, after);

    let end_of_save = whole.len() - "\n]}\n".len();
    for cut in old_length - "]}\n".len()..whole.len() {
        // Some file systems leave zeros where the rest should be.
        for zeros in [0, whole.len() - cut] {
            fs::write(&path, [&whole[..cut], &vec![0; zeros]].concat()).unwrap();
            let found = session();
            assert!(found == before || cut >= end_of_save && found == after, "cut at {cut}");
        }
    }
}

#[test]
fn a_torn_file_is_reported_and_mended() {
    let home = Home::new();
    let (mut wire, _, path) = armed(&home);
    let whole = fs::read(&path).unwrap();
    fs::write(&path, &whole[..whole.len() - 100]).unwrap();
    wire.prompt("more");
    assert_eq!(saves(&path).len(), 1);
    assert!(home.read(".auto-continue/failures.log").contains("was cut short"));
    wire.limit(3600);
    home.job("scheduled");
}

#[test]
fn no_save_is_kept_from_before_a_cancellation() {
    let home = Home::new();
    let (wire, _, path) = armed(&home);
    home.ok(&["add", "--session", &wire.id, "at", "+1h", "work"]);
    assert!(saves(&path).len() > 1);
    home.ok(&["cancel", "all"]);
    home.settle();
    for save in saves(&path) {
        assert!(save["queue"]["jobs"][0]["state"].to_string().contains("cancelled"), "{save}");
    }
}

#[test]
fn a_last_save_that_is_whole_and_wrong_is_damage() {
    let home = Home::new();
    let (_wire, key, path) = armed(&home);
    let text = fs::read_to_string(&path).unwrap();
    fs::write(&path, text.replace("\n]}\n", "\n,{\"key\":7}\n]}\n")).unwrap();
    assert!(Store::at(home.state()).peek(&key).is_err());
}

#[test]
fn a_file_that_an_editor_has_laid_out_anew_still_opens() {
    let home = Home::new();
    let (mut wire, _, path) = armed(&home);
    let file: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    fs::write(&path, format!("{file:#}\n")).unwrap();
    wire.prompt("more");
    wire.limit(3600);
    home.job("scheduled");
}
