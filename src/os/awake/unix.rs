//! An inhibitor that lasts as long as a command does.

use std::process::{Child, Stdio};

#[cfg(target_os = "linux")]
use super::linux as system;
#[cfg(target_os = "macos")]
use super::macos as system;
use crate::os::process::kill_tree;
use crate::os::run::spawn_detached;

/// Keeps the machine from idle sleep until it is dropped, or this process dies.
pub struct Awake(Child);

impl Awake {
    pub fn begin() -> Option<Self> {
        // The inhibitor lasts as long as `cat`, which lasts as long as our end of its input.
        let mut command = system::sleep_inhibitor();
        spawn_detached(command.arg("cat").stdin(Stdio::piped())).ok().map(Self)
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        kill_tree(self.0.id(), true);
        let _ = self.0.wait();
    }
}
