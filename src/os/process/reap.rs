//! Waiting for a child in a process that has adopted orphans.

use std::io;
use std::process::{Child, ExitStatus};

/// Undoes an ignored SIGCHLD that we inherited, under which the system discards each child's status.
pub fn keep_exit_statuses() {
    #[cfg(unix)]
    // SAFETY: the default action runs none of our code.
    unsafe {
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
    }
}

/// As `Child::wait`, but meanwhile collects the orphans that end. They would otherwise stay as
/// zombies, and a script that waits for one to disappear would wait for ever.
///
/// The status of any other child is lost too, unless it is collected within a moment of its end.
pub fn wait_and_reap(child: &mut Child) -> io::Result<ExitStatus> {
    #[cfg(target_os = "linux")]
    while child.try_wait()?.is_none() {
        reap_others(child.id());
    }
    child.wait()
}

/// Waits until any child ends, and collects all that have, except `kept`.
#[cfg(target_os = "linux")]
fn reap_others(kept: u32) {
    use rustix::process::{Pid, WaitId, WaitIdOptions, WaitOptions, waitid, waitpid};

    let _ = waitid(WaitId::All, WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    let mut ended = super::linux::entries();
    ended.retain(|it| it.is_zombie && it.parent == std::process::id() && it.id != kept);
    if !ended.is_empty() {
        // Another thread may have started one of them, and be about to collect it.
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    for pid in ended.iter().filter_map(|it| Pid::from_raw(it.id.cast_signed())) {
        let _ = waitpid(Some(pid), WaitOptions::NOHANG);
    }
}
