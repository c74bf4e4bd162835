//! A terminal window, which is a tmux session.

use std::fs::File;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use crate::machine::{Machine, eventually, now};

pub struct Window<'a> {
    machine: &'a Machine,
    name: String,
}

/// A harness takes a whole core to start. One at a time, across all cases, leaves the other cases
/// room to keep time.
pub fn take_turn() -> File {
    let turn = File::create("/tmp/target/harnesses/turn").unwrap();
    turn.lock().unwrap();
    turn
}

impl<'a> Window<'a> {
    /// Runs `command`, and waits until it shows `ready`.
    pub fn open(machine: &'a Machine, command: &str, ready: &str) -> Self {
        static OPENED: AtomicU32 = AtomicU32::new(0);
        let window = Self { machine, name: format!("w{}", OPENED.fetch_add(1, Ordering::Relaxed)) };
        let _turn = take_turn();
        let arguments = ["new-session", "-d", "-x", "200", "-y", "60", "-s", &window.name, command];
        // A server that left with its last window would race with the opening of the next.
        let stay = [";", "set-option", "-s", "exit-empty", "off"];
        Machine::succeed(machine.command("tmux").args(arguments).args(stay), "");
        window.shows(ready);
        window
    }

    fn tmux(&self, verb: &str, arguments: &[&str]) -> String {
        let output = Machine::output(
            self.machine.command("tmux").args([verb, "-t", &self.name]).args(arguments),
            "",
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// What is on screen, with every run of spaces and box drawing as one space.
    pub fn screen(&self) -> String {
        let screen = self.tmux("capture-pane", &["-p"]).replace(|c| ('─'..='▟').contains(&c), " ");
        screen.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        eventually(&format!("{text:?} on screen"), now() + 60.0, || {
            Some(self.screen()).filter(|it| it.contains(text))
        })
    }

    pub fn press(&self, key: &str) {
        self.tmux("send-keys", &[key]);
    }

    /// Presses a key until it has had its effect. A dialog ignores keys for a moment after it opens.
    #[track_caller]
    pub fn press_until(&self, key: &str, done: impl Fn() -> bool) {
        eventually(&format!("{key} to take effect"), now() + 40.0, || {
            self.press(key);
            let soon = now() + 3.0;
            eventually("a moment", soon + 30.0, || (done() || now() > soon).then(&done))
                .then_some(())
        });
    }

    /// Types without submitting.
    #[track_caller]
    pub fn draft(&self, text: &str) {
        let before = self.screen().matches(text.trim()).count();
        self.tmux("send-keys", &["-l", "--", text]);
        let shown = || (self.screen().matches(text.trim()).count() > before).then_some(());
        eventually(&format!("the draft {text:?}"), now() + 30.0, shown);
    }

    #[track_caller]
    pub fn submit(&self, text: &str) {
        self.draft(text);
        // The harnesses take an Enter that follows text too closely for part of a paste.
        std::thread::sleep(Duration::from_millis(700));
        self.press("Enter");
    }

    /// Submits a prompt, and waits for the mock's answer to show.
    #[track_caller]
    pub fn converse(&self, text: &str) {
        let answer = format!("answer {}", self.machine.mock.since(0.0).len() + 1);
        self.submit(text);
        self.shows(&answer);
    }

    /// Closes the terminal, as a dropped connection would.
    pub fn close(&self) {
        self.tmux("kill-session", &[]);
    }

    #[track_caller]
    pub fn ends(&self) {
        eventually("the window to close", now() + 30.0, || self.screen().is_empty().then_some(()));
    }
}

impl Drop for Window<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let screen = self.tmux("capture-pane", &["-p"]);
            let lines = screen
                .lines()
                .map(str::trim_end)
                .filter(|line| line.contains(char::is_alphanumeric));
            eprintln!("--- window {}\n{}", self.name, lines.collect::<Vec<_>>().join("\n"));
        }
    }
}
