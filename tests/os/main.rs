//! The operating-system layer, tried on real processes, files and clocks.
//!
//! The tests start this same binary again to play other processes, so that they need no shell.

mod clocks;
mod desktop;
mod files;
mod processes;
mod roles;
mod support;

use std::process::ExitCode;

use libtest_mimic::Arguments;

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    if let ["play", role @ ..] = words.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        roles::play(role);
        return ExitCode::SUCCESS;
    }
    let trials = [clocks::trials(), desktop::trials(), files::trials(), processes::trials()];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}
