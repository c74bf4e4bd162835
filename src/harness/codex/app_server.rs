//! Calling Codex's app server, which keeps prompts out of any command line.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use camino::Utf8Path;
use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use super::rights::PROGRAM;
use crate::core::{Launch, Session};
use crate::harness::launch;
use crate::harness::send::Undelivered;
use crate::os;

const LIMIT: Duration = Duration::from_secs(20);

pub struct AppServer {
    wire: Wire,
    calls: u64,
}

enum Wire {
    Lines(Pipes),
    Daemon(Box<WebSocket<Pipes>>),
}

/// A child's standard streams as one connection. The child ends with it.
struct Pipes {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    _deadline: os::Deadline,
}

/// The server's own error, as opposed to no answer.
#[derive(Debug)]
pub struct Refusal(pub String);

/// The session's id. Codex takes anything but a UUID for the name of a thread, and starts a new one
/// if there is none.
pub fn thread_id(session: &Session) -> Result<&str, Undelivered> {
    let id = session.key().id();
    match id.parse::<uuid::fmt::Hyphenated>() {
        Ok(_) => Ok(id),
        Err(_) => {
            Err(Undelivered::Rejected(format!("unknown session: {id} is not a Codex session id")))
        }
    }
}

impl AppServer {
    /// The daemon, which acts on its queue at once, or else a server of our own.
    pub fn nearest(launch: &Launch) -> Result<Self> {
        let daemon = || {
            let proxy = Pipes::open(launch, &os::home()?, &["proxy".to_owned()], LIMIT)?;
            let (socket, _) =
                tungstenite::client("ws://localhost/", proxy).map_err(|it| anyhow!("{it}"))?;
            Self::greet(Wire::Daemon(Box::new(socket)))
        };
        daemon().or_else(|_| Self::private(launch))
    }

    /// A server that lives for these calls alone. It shares Codex's databases.
    pub fn private(launch: &Launch) -> Result<Self> {
        Self::start(launch, &os::home()?, &[], LIMIT)
    }

    /// The same with these flags, for at most `limit`.
    pub fn start(
        launch: &Launch,
        directory: &Utf8Path,
        flags: &[String],
        limit: Duration,
    ) -> Result<Self> {
        Self::greet(Wire::Lines(Pipes::open(launch, directory, flags, limit)?))
    }

    fn greet(wire: Wire) -> Result<Self> {
        let mut server = Self { wire, calls: 0 };
        let client = json!({ "name": "auto-continue", "version": env!("CARGO_PKG_VERSION") });
        server.call(
            "initialize",
            json!({ "clientInfo": client, "capabilities": { "experimentalApi": true } }),
        )?;
        server.send(&json!({ "method": "initialized" }))?;
        Ok(server)
    }

    pub fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.calls += 1;
        let silent = || format!("Codex's app server did not answer {method}");
        self.send(&json!({ "id": self.calls, "method": method, "params": params }))
            .with_context(silent)?;
        loop {
            let mut message = self.receive().with_context(silent)?;
            if message["id"] == self.calls && message.get("method").is_none() {
                return match message["error"]["message"].as_str() {
                    Some(error) => Err(Refusal(error.to_owned()).into()),
                    None => Ok(message["result"].take()),
                };
            }
        }
    }

    /// The parameters of the next notification with this name.
    pub fn await_notification(&mut self, method: &str) -> Result<Value> {
        loop {
            let mut message = self
                .receive()
                .with_context(|| format!("Codex's app server did not send {method}"))?;
            if message["method"] == method {
                return Ok(message["params"].take());
            }
        }
    }

    /// The server's account of the session, if this server holds it.
    pub fn own_thread(&mut self, session: &Session) -> Option<Value> {
        let mut answer =
            self.call("thread/read", json!({ "threadId": session.key().id() })).ok()?;
        Some(answer["thread"].take()).filter(|thread| thread["status"]["type"] != "notLoaded")
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        match &mut self.wire {
            Wire::Lines(pipes) => pipes.write_all(format!("{message}\n").as_bytes())?,
            Wire::Daemon(socket) => socket.send(Message::text(message.to_string()))?,
        }
        Ok(())
    }

    fn receive(&mut self) -> Result<Value> {
        let text = match &mut self.wire {
            Wire::Lines(pipes) => (&mut pipes.output).lines().next().context("it exited")??,
            Wire::Daemon(socket) => socket.read()?.to_text()?.to_owned(),
        };
        Ok(serde_json::from_str(&text).unwrap_or_default())
    }
}

impl Pipes {
    fn open(
        launch: &Launch,
        directory: &Utf8Path,
        arguments: &[String],
        limit: Duration,
    ) -> Result<Self> {
        let mut command = launch::question(launch, &PROGRAM, directory)?;
        command
            .arg("app-server")
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = os::detach(&mut command).spawn().context("could not run codex")?;
        let (input, output) =
            child.stdin.take().zip(child.stdout.take()).context("codex has no pipes")?;
        Ok(Self {
            _deadline: os::Deadline::new(&child, limit),
            child,
            input,
            output: BufReader::new(output),
        })
    }
}

impl Read for Pipes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.output.read(buffer)
    }
}

impl Write for Pipes {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.input.write(buffer)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.input.flush()
    }
}

impl Drop for Pipes {
    fn drop(&mut self) {
        os::kill_tree(self.child.id(), true);
        let _ = self.child.wait();
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}
