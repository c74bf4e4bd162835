//! A terminal window, which is a tmux session.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use super::machine::Machine;
use crate::clock::{PATIENCE, ROOM, before_reset, eventually, now, soon, undisturbed};
use crate::mock::{Refusal, Request};

pub struct Window<'a> {
    pub machine: &'a Machine,
    name: String,
    /// Whether the harness is in the middle of a turn.
    is_busy: fn(&Window) -> bool,
}

impl<'a> Window<'a> {
    /// Runs `command`, and waits until it shows `ready`.
    #[track_caller]
    pub fn open(
        machine: &'a Machine,
        command: &str,
        ready: &str,
        is_busy: fn(&Window) -> bool,
    ) -> Self {
        static OPENED: AtomicU32 = AtomicU32::new(0);
        let name = format!("w{}", OPENED.fetch_add(1, Ordering::Relaxed));
        let window = Self { machine, name, is_busy };
        let arguments = ["new-session", "-d", "-x", "200", "-y", "60", "-s", &window.name, command];
        // A server that left with its last window would race with the opening of the next.
        let stay = [";", "set-option", "-s", "exit-empty", "off"];
        undisturbed(|| {
            Machine::succeed(machine.command("tmux").args(arguments).args(stay), "");
            window.shows(ready);
        });
        window
    }

    fn tmux(&self, verb: &str, arguments: &[&str]) -> String {
        // Without the colon, a name whose session has ended could match another window's title.
        let target = format!("={}:", self.name);
        let output = Machine::output(
            self.machine.command("tmux").args([verb, "-t", &target]).args(arguments),
            "",
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// What is on screen, with every run of spaces and box drawing as one space.
    pub fn screen(&self) -> String {
        tidy(&self.tmux("capture-pane", &["-p"]))
    }

    /// The line that is being typed. The same words elsewhere on the screen do not count.
    fn input_line(&self) -> String {
        let row = self.tmux("display-message", &["-p", "#{cursor_y}"]);
        tidy(&self.tmux("capture-pane", &["-p", "-S", row.trim(), "-E", row.trim()]))
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        eventually(&format!("{text:?} on screen"), now() + PATIENCE, || {
            Some(self.screen()).filter(|it| it.contains(text))
        })
    }

    pub fn press(&self, key: &str) {
        self.tmux("send-keys", &[key]);
    }

    /// Presses a key in the dialog that shows `text`.
    #[track_caller]
    pub fn answer(&self, text: &str, key: &str) {
        self.shows(text);
        // A dialog ignores keys for a moment after it opens, with no sign of when that ends. The
        // moment began before the dialog was seen, so a busy machine cannot make this too short.
        std::thread::sleep(Duration::from_millis(1500));
        self.press(key);
    }

    /// Types without submitting.
    #[track_caller]
    pub fn draft(&self, text: &str) {
        self.tmux("send-keys", &["-l", "--", text]);
        soon(&format!("the draft {text:?}"), || self.input_line().contains(text.trim()));
    }

    #[track_caller]
    pub fn erase_draft(&self, text: &str) {
        self.press("C-u");
        soon("the draft to go", || !self.input_line().contains(text));
    }

    /// Types and submits, whether or not a turn is running.
    #[track_caller]
    pub fn interject(&self, text: &str) {
        // A harness that has shown the text has read it, so it cannot take Enter for part of a paste.
        self.draft(text);
        self.press("Enter");
        soon(&format!("{text:?} to be taken"), || !self.input_line().ends_with(text.trim()));
    }

    pub fn is_busy(&self) -> bool {
        (self.is_busy)(self)
    }

    #[track_caller]
    pub fn turn_ends(&self) {
        soon("the turn to end", || !self.is_busy());
    }

    /// Types and submits, once no turn is running.
    #[track_caller]
    pub fn submit(&self, text: &str) {
        self.turn_ends();
        self.interject(text);
    }

    /// Submits a prompt, and returns its first request.
    #[track_caller]
    pub fn ask(&self, text: &str) -> Request {
        let before = now();
        self.submit(text);
        self.machine.request(before, |request| request.prompt.contains(text))
    }

    /// Submits a prompt that needs no tool, and waits for its turn to end.
    #[track_caller]
    pub fn converse(&self, text: &str) -> Request {
        let request = self.ask(text);
        self.shows_answer_to(&request);
        self.turn_ends();
        request
    }

    #[track_caller]
    pub fn shows_answer_to(&self, request: &Request) {
        let earlier = self.machine.mock.since(0.0).iter().position(|it| it.at == request.at);
        self.shows(&format!("answer {}", earlier.unwrap() + 1));
    }

    /// Submits a prompt that meets a limit, and returns the reset.
    #[track_caller]
    pub fn hit(&self, how: Refusal, seconds: i64) -> f64 {
        self.turn_ends();
        let limit = self.machine.mock.refuse(how, seconds);
        self.interject("do the work");
        limit.reset()
    }

    /// Meets a limit, calls `leave` once the continuation is scheduled, and asserts that it is not sent.
    #[track_caller]
    pub fn expect_silence_after(&self, how: Refusal, leave: impl FnOnce()) {
        let act = || {
            self.machine.job("scheduled");
            leave();
        };
        self.machine.expect_silence(before_reset(|| self.hit(how, ROOM), act));
    }

    /// Closes the terminal, as a dropped connection would.
    pub fn close(&self) {
        self.tmux("kill-session", &[]);
    }

    /// Kills the harness, which gets no time to tidy up.
    pub fn crash(&self) {
        let process = self.tmux("list-panes", &["-F", "#{pane_pid}"]);
        self.machine.run(&format!("kill -9 {process}"));
        soon("the window to close", || self.tmux("list-panes", &[]).is_empty());
    }

    /// Types the harness's command for leaving, and waits until it has left.
    #[track_caller]
    pub fn leave(&self, command: &str) {
        self.submit(command);
        soon("the window to close", || self.tmux("list-panes", &[]).is_empty());
    }
}

fn tidy(screen: &str) -> String {
    screen
        .replace(|c| ('─'..='▟').contains(&c), " ")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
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
