//! Ending a process together with all that it started.

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::entry::Entry;
#[cfg(target_os = "linux")]
use super::linux as system;
#[cfg(target_os = "macos")]
use super::macos as system;
#[cfg(unix)]
use super::signals::{ask_to_end, kill};
#[cfg(windows)]
use super::windows as system;
#[cfg(windows)]
use super::windows::{ask_to_end, kill};

/// How often to look whether the processes have gone.
const PAUSE: Duration = Duration::from_millis(20);

/// A process may be another user's, or stuck in the kernel, so killing has to give up some time.
const KILL_LIMIT: Duration = Duration::from_secs(5);

/// Ends a process that was started with `detach`, its group, and their descendants in other groups.
/// Without `force` it only asks, and returns at once.
pub fn kill_tree(process: u32, force: bool) {
    if process > 1 {
        let mut tree = Tree::new(process, &|_| false);
        if force { tree.kill() } else { tree.running().into_iter().for_each(ask_to_end) }
    }
}

/// Asks all descendants of this process to end, kills those that are left after `grace`, and returns
/// once they are gone. It collects no exit status. Call `adopt_orphans` before starting them.
///
/// It leaves alone each process that `is_spared`, and its descendants.
pub fn end_descendants_except(grace: Duration, is_spared: impl Fn(u32) -> bool) {
    let mut tree = Tree::new(std::process::id(), &is_spared);
    let asked = Instant::now();
    // What starts after this is not asked, since it may be another's way of tidying up.
    tree.running().into_iter().for_each(ask_to_end);
    while asked.elapsed() < grace && !tree.running().is_empty() {
        sleep(PAUSE);
    }
    tree.kill();
}

/// A process and its descendants. It remembers them, because one whose parent ends gets a new parent.
struct Tree<'a> {
    root: u32,
    /// The start time of each descendant that has been seen, by its id.
    seen: BTreeMap<u32, u64>,
    is_spared: &'a dyn Fn(u32) -> bool,
}

impl<'a> Tree<'a> {
    fn new(root: u32, is_spared: &'a dyn Fn(u32) -> bool) -> Self {
        Self { root, seen: BTreeMap::new(), is_spared }
    }

    /// The members that are running now, apart from this process.
    fn running(&mut self) -> Vec<u32> {
        let us = std::process::id();
        let (mut members, mut others): (Vec<_>, Vec<_>) =
            system::entries().into_iter().partition(|entry| {
                // The root's group can outlive the root. Our own may hold those who started us.
                let in_root_group = entry.group == Some(self.root) && self.root != us;
                entry.id == self.root
                    || in_root_group
                    || self.seen.get(&entry.id) == Some(&entry.start)
            });
        let mut next = 0;
        while let Some(member) = members.get(next) {
            let comes_from_member = |entry: &mut Entry| {
                let is_child = entry.parent == member.id && entry.start >= member.start;
                let in_its_group = entry.group == Some(member.id) && member.id != us;
                (is_child || in_its_group) && !(self.is_spared)(entry.id)
            };
            let found: Vec<_> = others.extract_if(.., comes_from_member).collect();
            members.extend(found);
            next += 1;
        }
        self.seen.extend(members.iter().map(|entry| (entry.id, entry.start)));
        members.iter().filter(|it| !it.is_zombie && it.id != us).map(|it| it.id).collect()
    }

    /// Kills until none is left, since a member can start another while we look.
    fn kill(&mut self) {
        let started = Instant::now();
        loop {
            let running = self.running();
            if running.is_empty() || started.elapsed() > KILL_LIMIT {
                return;
            }
            running.into_iter().for_each(kill);
            sleep(PAUSE / 10);
        }
    }
}
