//! An inhibitor that lasts as long as a command does.

use std::process::{Child, Stdio};
use std::time::Duration;

#[cfg(target_os = "linux")]
use super::linux as system;
#[cfg(target_os = "macos")]
use super::macos as system;
use crate::os::detach::spawn_detached;
use crate::os::process::kill_tree;
use crate::os::run::run;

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
        // Once it has been collected, its id may be another process's.
        if let Ok(None) = self.0.try_wait() {
            kill_tree(self.0.id(), true);
            let _ = self.0.wait();
        }
    }
}

/// Takes the inhibitor for a moment. Returns its name, or why it does not work.
pub fn can_stay_awake() -> Result<String, String> {
    let mut command = system::sleep_inhibitor();
    let name = command.get_program().to_string_lossy().into_owned();
    run(command.arg("true"), Duration::from_secs(5)).map_err(|error| format!("{error:#}"))?;
    Ok(name)
}
