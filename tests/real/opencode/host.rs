//! `opencode serve`, which its web interface and its desktop app talk to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::clock::{BRIEF, HOURS, now, undisturbed};
use crate::mock::Refusal;
use crate::rig::{Machine, id, story};

crate::cases![a_served_session_is_armed_and_resumed, a_fork_holds_its_original_once_it_is_used];

/// Each case has a network of its own, so the port is free.
const PORT: u16 = 4097;

struct Server(Child);

impl Server {
    fn start(machine: &Machine) -> Self {
        let mut command = machine.command("opencode");
        command
            .args(["serve", "--port", &PORT.to_string()])
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut server = Self(command.spawn().unwrap());
        let mut output = BufReader::new(server.0.stdout.as_mut().unwrap()).lines();
        output
            .find(|line| line.as_ref().unwrap().contains("listening"))
            .expect("it starts")
            .unwrap();
        server
    }

    /// Returns the body of the answer, which must be a success.
    #[track_caller]
    fn post(&self, path: &str, body: &Value) -> Value {
        let (mut stream, body) =
            (TcpStream::connect(("127.0.0.1", PORT)).unwrap(), body.to_string());
        let headers = format!(
            "host: 127.0.0.1\r\ncontent-type: application/json\r\ncontent-length: {}",
            body.len()
        );
        let request = format!("POST {path} HTTP/1.0\r\n{headers}\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert!(answer.split(' ').nth(1).unwrap().starts_with('2'), "{path}: {answer}");
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap_or_default()
    }

    #[track_caller]
    fn say(&self, session: &str, text: &str) {
        let message = json!({ "parts": [{ "type": "text", "text": text }] });
        self.post(&format!("/session/{session}/message"), &message);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn a_served_session_is_armed_and_resumed() {
    let machine = Machine::quick(&["opencode"]);
    let (server, session) = undisturbed(|| {
        let server = Server::start(&machine);
        let session = id(&server.post("/session", &json!({}))).to_owned();
        server.say(&session, "hello");
        (server, session)
    });
    let command = json!({ "command": "auto-continue", "arguments": "on" });
    server.post(&format!("/session/{session}/command"), &command);
    machine.armed(&session);

    let limit = machine.mock.refuse(Refusal::Forbidden, BRIEF);
    server.say(&session, "do the work");
    assert_eq!(machine.continuation(limit.reset()).session(), session);
    machine.job("done");
    assert_eq!(story(&machine.mock.since(0.0)), ["hello", "do the work", "continue"]);
}

/// A fork replays its original's answers as events, which must not look like a limit that has lifted.
fn a_fork_holds_its_original_once_it_is_used() {
    let machine = Machine::quick(&["opencode"]);
    let (server, session) = undisturbed(|| {
        let server = Server::start(&machine);
        let session = id(&server.post("/session", &json!({}))).to_owned();
        server.say(&session, "hello");
        (server, session)
    });
    let command = |session: &str, arguments: &str| {
        let command = json!({ "command": "auto-continue", "arguments": arguments });
        server.post(&format!("/session/{session}/command"), &command);
    };
    command(&session, "on");
    machine.mock.refuse(Refusal::Forbidden, HOURS);
    server.say(&session, "do the work");
    let job = machine.job("scheduled");

    let fork = server.post(&format!("/session/{session}/fork"), &json!({}));
    // The plugin keeps events in order, so the replay has been heard once this is answered.
    command(id(&fork), "status");
    assert_eq!(machine.becomes(&job, "scheduled")["due"], job["due"]);
    machine.mock.lift();
    server.say(id(&fork), "try another way");
    machine.expect_only(0.0, 3, now() + 10.0);
    machine.becomes(&job, "held");
}
