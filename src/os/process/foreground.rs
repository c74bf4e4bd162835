//! Lending the terminal to another program.

use std::io;
use std::process::{Command, ExitStatus};

/// As `Command::status`, but leaves Ctrl-C and Ctrl-\ to the program, which may well outlive them.
#[cfg(unix)]
pub fn run_in_foreground(command: &mut Command) -> io::Result<ExitStatus> {
    // A child would inherit an ignored signal, but it does not inherit a handler.
    extern "C" fn do_nothing(_: libc::c_int) {}
    // SAFETY: each handler is either `do_nothing` or the one that was in place before.
    let handle = |signal, handler| (signal, unsafe { libc::signal(signal, handler) });
    let before = [libc::SIGINT, libc::SIGQUIT]
        .map(|signal| handle(signal, do_nothing as *const () as libc::sighandler_t));
    let status = command.status();
    for (signal, handler) in before {
        handle(signal, handler);
    }
    status
}

/// A full-screen program here reads Ctrl-C as a key, and then no process is signalled.
#[cfg(windows)]
pub fn run_in_foreground(command: &mut Command) -> io::Result<ExitStatus> {
    command.status()
}
