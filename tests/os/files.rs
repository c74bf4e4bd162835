//! Telling directories apart.

use std::fs;
use std::time::Duration;

use auto_continue::os;
use libtest_mimic::Trial;

use crate::support::{folder, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        a_directory_keeps_its_id_when_renamed_and_its_successor_has_another,
        only_a_directory_has_an_id,
    ]
}

fn a_directory_keeps_its_id_when_renamed_and_its_successor_has_another() {
    let (_folder, path) = folder();
    let (first, second) = (path.join("first"), path.join("second"));
    fs::create_dir(&first).unwrap();
    let id = os::directory_id(&first).unwrap();
    assert!(id.chars().all(|c| c.is_ascii_hexdigit() || c == '-'), "{id}");
    fs::rename(&first, &second).unwrap();
    assert_eq!(os::directory_id(&second).unwrap(), id);

    fs::remove_dir(&second).unwrap();
    // File systems stamp by a clock that ticks every few milliseconds.
    std::thread::sleep(Duration::from_millis(50));
    fs::create_dir(&second).unwrap();
    assert_ne!(os::directory_id(&second).unwrap(), id);
}

fn only_a_directory_has_an_id() {
    let (_folder, path) = folder();
    fs::write(path.join("file"), "").unwrap();
    assert_eq!(os::directory_id(&path.join("file")), None);
    assert_eq!(os::directory_id(&path.join("missing")), None);
}
