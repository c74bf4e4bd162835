//! Processes on Linux, read from `/proc`.

use std::fs::{self, File};
use std::io::Read;

use camino::Utf8Path;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::{getpid, set_child_subreaper};

use super::entry::Entry;

/// A process's entry, and whether it has a terminal. proc_pid_stat(5) numbers the fields.
fn stat(process: u32) -> Option<(Entry, bool)> {
    // One read gives the whole line. `fs::read` would take several, since the file claims no size.
    let mut line = [0; 1024];
    let length = File::open(format!("/proc/{process}/stat")).ok()?.read(&mut line).ok()?;
    // The name can hold any bytes, brackets and spaces included.
    let line = String::from_utf8_lossy(&line[..length]);
    let (name, rest) = line.split_once('(')?.1.rsplit_once(") ")?;
    let field = |number: usize| rest.split(' ').nth(number - 3);
    let entry = Entry {
        id: process,
        parent: field(4)?.parse().ok()?,
        group: field(5)?.parse().ok(),
        name: name.to_owned(),
        start: field(22)?.parse().ok()?,
        // The state is that of the first thread, which may end before the others.
        is_zombie: matches!(field(3)?, "Z" | "X") && matches!(field(20)?, "0" | "1"),
    };
    Some((entry, field(7)? != "0"))
}

fn ids() -> impl Iterator<Item = u32> {
    let listing = fs::read_dir("/proc").into_iter().flatten().flatten();
    listing.filter_map(|file| file.file_name().to_str()?.parse().ok())
}

pub fn entry(process: u32) -> Option<Entry> {
    Some(stat(process)?.0)
}

pub fn entries() -> Vec<Entry> {
    ids().filter_map(entry).collect()
}

pub fn arguments(process: u32) -> Option<Vec<String>> {
    let text = fs::read_to_string(format!("/proc/{process}/cmdline")).ok()?;
    Some(text.strip_suffix('\0')?.split('\0').map(str::to_owned).collect())
}

/// `NAME=value` pairs, with a zero after each.
pub fn environment(process: u32) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{process}/environ")).ok()
}

/// Makes this process the parent of any descendant whose own parent ends.
pub fn adopt_orphans() {
    let _ = set_child_subreaper(Some(getpid()));
}

/// Returns when the harness that reads our standard output has gone.
pub fn wait_for_harness(_process: u32) {
    let stdout = std::io::stdout();
    while poll(&mut [PollFd::new(&stdout, PollFlags::HUP)], None) == Err(Errno::INTR) {}
}

/// Whether `program` is running in some terminal, within `place`.
pub fn runs_in_a_terminal(program: &str, place: &Utf8Path) -> bool {
    ids().filter_map(stat).any(|(entry, has_terminal)| {
        has_terminal
            && entry.name == program
            && fs::read_link(format!("/proc/{}/cwd", entry.id))
                .is_ok_and(|directory| directory.starts_with(place))
    })
}
