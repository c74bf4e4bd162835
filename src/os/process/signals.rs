//! Ending one process on Linux and macOS.

use rustix::process::{Pid, Signal, kill_process};

/// Asks a process to end.
pub fn ask_to_end(process: u32) {
    send(process, Signal::TERM);
    // A stopped process would not hear the request.
    send(process, Signal::CONT);
}

pub fn kill(process: u32) {
    send(process, Signal::KILL);
}

fn send(process: u32, signal: Signal) {
    if let Some(pid) = process.try_into().ok().filter(|raw| *raw > 1).and_then(Pid::from_raw) {
        let _ = kill_process(pid, signal);
    }
}
