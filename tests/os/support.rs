//! What the tests share.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use auto_continue::os;
use camino::Utf8PathBuf;
use tempfile::TempDir;

pub const PATIENCE: Duration = Duration::from_secs(20);

/// Turns functions into tests of the same names.
macro_rules! trials {
    ($($(#[$condition:meta])* $test:ident,)*) => {
        vec![$($(#[$condition])* libtest_mimic::Trial::test(stringify!($test), || {
            $test();
            Ok(())
        }),)*]
    };
}
pub(crate) use trials;

pub fn folder() -> (TempDir, Utf8PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().to_owned().try_into().unwrap();
    (folder, path)
}

#[track_caller]
pub fn eventually(what: &str, is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < PATIENCE, "it never came true that {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// This binary, playing one of the roles in `roles.rs`.
pub fn role(words: &[&str]) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg("play").args(words);
    command
}

/// A running role, which is ended when it is dropped.
pub struct Player {
    pub child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Player {
    pub fn start(command: &mut Command) -> Self {
        let mut child = os::detach(command.stdout(Stdio::piped())).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { child, lines }
    }

    pub fn line(&mut self) -> String {
        self.lines.next().expect("the role ended without a word").unwrap()
    }

    pub fn number(&mut self) -> u32 {
        self.line().parse().unwrap()
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            os::kill_tree(self.child.id(), true);
            let _ = self.child.wait();
        }
    }
}
