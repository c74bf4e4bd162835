//! A harness as an editor or a desktop app runs it: on pipes, with a JSON object on each line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::clock::{PATIENCE, eventually, now};

pub struct Host {
    harness: Child,
    heard: Arc<Mutex<Vec<Value>>>,
}

impl Host {
    pub fn start(command: &mut Command) -> Self {
        let pipes = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut host = Self { harness: pipes.spawn().unwrap(), heard: Arc::default() };
        let (output, heard) = (host.harness.stdout.take().unwrap(), Arc::clone(&host.heard));
        std::thread::spawn(move || {
            for line in BufReader::new(output).lines().map_while(Result::ok) {
                heard.lock().unwrap().push(serde_json::from_str(&line).unwrap());
            }
        });
        host
    }

    /// Sends a message, and waits for a later one that `fits`.
    #[track_caller]
    pub fn exchange(&self, message: &Value, fits: impl Fn(&Value) -> bool) -> Value {
        let earlier = self.heard.lock().unwrap().len();
        self.send(message);
        self.find(earlier, fits)
    }

    pub fn send(&self, message: &Value) {
        self.harness.stdin.as_ref().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    /// Waits until the harness has given the host `text` to show.
    #[track_caller]
    pub fn is_told(&self, text: &str) {
        self.find(0, |message| message.to_string().contains(text));
    }

    #[track_caller]
    fn find(&self, skip: usize, fits: impl Fn(&Value) -> bool) -> Value {
        eventually("a message to the host", now() + PATIENCE, || {
            self.heard.lock().unwrap().iter().skip(skip).find(|it| fits(it)).cloned()
        })
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for message in self.heard.lock().unwrap().iter().rev().take(12).rev() {
                eprintln!("host: {:.300}", message.to_string());
            }
        } else {
            // This closes the harness's input, which ends it.
            self.harness.wait().unwrap();
        }
    }
}
