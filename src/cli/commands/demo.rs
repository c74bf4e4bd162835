//! `demo`: this process plays Claude Code to the real hook, resumer and bridge.

use std::io::{BufRead, BufReader, IsTerminal, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, bail};
use camino::Utf8Path;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::app::App;
use crate::cli::view::terminal::{self, BAD, BOLD, DIM, GOOD, paint};
use crate::core::{Harness, SessionKey, text};
use crate::store::{HOME_VARIABLE, Store};
use crate::{harness, os};

const SESSION: &str = "demo";
const LIMIT: SignedDuration = SignedDuration::from_secs(6);

struct Agent<'a> {
    binary: &'a Utf8Path,
    folder: &'a Utf8Path,
}

pub fn run(app: &App) -> Result<()> {
    let temporary = tempfile::tempdir().context("could not make a temporary directory")?;
    let folder = Utf8Path::from_path(temporary.path())
        .context("the temporary directory's path is not UTF-8")?;
    let store = Store::at(folder);
    fs::write(store.config_path(), "pad_sec = 2\nnotify = false\nkeep_awake = false\n")?;
    let agent = Agent { binary: &app.binary, folder };

    let process = std::process::id().to_string();
    let mut bridge = agent.command(&["bridge", "claude", &process]).spawn()?;
    let (sender, mail) = mpsc::channel();
    let lines = BufReader::new(bridge.stdout.take().context("the bridge has no output")?).lines();
    thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));

    let played = agent.play(&mail);
    agent.hook("SessionEnd", json!({ "reason": "prompt_input_exit" }))?;
    bridge.kill().and_then(|()| bridge.wait())?;
    let key = SessionKey::new(Harness::Claude, SESSION).map_err(anyhow::Error::msg)?;
    store.resumer(&key).claim(Some(Duration::from_secs(3)))?;
    played
}

impl Agent<'_> {
    fn play(&self, mail: &Receiver<String>) -> Result<()> {
        let typed = |text| terminal::print(&paint(BOLD, format!("\n> {text}")));
        terminal::prose(
            "The agent here is simulated, and no model is called. The hook, the state, the resumer and the send are \
             the real ones, in a temporary directory.",
        );
        self.hook("SessionStart", json!({ "source": "startup" }))?;
        typed("/auto-continue")?;
        let reply = self.hook("ModCommand", json!({ "prompt": "/auto-continue" }))?;
        terminal::print(&terminal::wrap(
            reply["reason"].as_str().context("the hook did not answer")?,
            "  ",
        ))?;

        typed("Port the tests to the new API")?;
        self.hook(
            "UserPromptSubmit",
            json!({ "prompt_id": "1", "prompt": "Port the tests to the new API" }),
        )?;
        terminal::print("  Ported 14 of 20 test files.")?;
        let reset = Timestamp::now() + LIMIT;
        terminal::print(&paint(
            BAD,
            format!("  You've hit your 5-hour limit · resets in {} seconds", LIMIT.as_secs()),
        ))?;
        self.stop_on_limit(reset)?;

        let prompt = await_prompt(mail, reset)?;
        terminal::print(&paint(BOLD, format!("\n>{}", &terminal::wrap(&prompt, "  ")[1..])))?;
        let receipt =
            self.hook("UserPromptSubmit", json!({ "prompt_id": "2", "prompt": prompt }))?;
        anyhow::ensure!(receipt.is_null(), "the hook blocked the continuation: {receipt}");
        terminal::print("  Ported the other 6 test files. All tests pass.")?;
        self.hook("Stop", json!({ "prompt_id": "2" }))?;
        terminal::print(&paint(GOOD, "\nResumed once, after the reset, in the same window."))?;
        terminal::prose("To set up your own agents: auto-continue install");
        Ok(())
    }

    fn stop_on_limit(&self, reset: Timestamp) -> Result<()> {
        let (now, message) = (Timestamp::now(), "You've hit your 5-hour limit");
        let lines = [
            json!({ "type": "user", "timestamp": now, "promptId": "1", "message": { "content": "Port the tests" } }),
            json!({ "type": "assistant", "timestamp": now, "message": { "usage": { "input_tokens": 84_000 } } }),
            json!({
                "type": "assistant", "timestamp": now, "message": { "content": message }, "isApiErrorMessage": true,
                "apiError": "usage_limit_reached", "quotaLimits": { "resetsAt": reset.as_second() },
            }),
        ];
        fs::write(
            self.folder.join("transcript.jsonl"),
            lines.map(|line| format!("{line}\n")).concat(),
        )?;
        self.hook(
            "StopFailure",
            json!({ "prompt_id": "1", "error": "rate_limit", "last_assistant_message": message }),
        )
        .map(drop)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.binary);
        let program = harness::adapter(Harness::Claude).program();
        let ours =
            os::variables_where(|name| name.starts_with("AC_") || harness::marks_children(name));
        for (name, _) in ours {
            command.env_remove(name);
        }
        command.args(arguments).env(HOME_VARIABLE, self.folder).env(program.config.0, self.folder);
        command
            .env("CLAUDE_PID", std::process::id().to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        command
    }

    fn hook(&self, name: &str, mut event: Value) -> Result<Value> {
        event["hook_event_name"] = name.into();
        event["session_id"] = SESSION.into();
        event["cwd"] = self.folder.as_str().into();
        event["transcript_path"] = self.folder.join("transcript.jsonl").as_str().into();
        let mut hook = self.command(&["hook", "claude"]).spawn()?;
        hook.stdin
            .take()
            .context("the hook has no input")?
            .write_all(event.to_string().as_bytes())?;
        Ok(serde_json::from_slice(&hook.wait_with_output()?.stdout).unwrap_or_default())
    }
}

/// Shows what the bridge brings, and counts down, until it brings a prompt.
fn await_prompt(mail: &Receiver<String>, reset: Timestamp) -> Result<String> {
    let live = std::io::stdout().is_terminal();
    let status = |text: &str| {
        let mut stdout = anstream::stdout();
        if live {
            write!(stdout, "\r{:40}\r{}", "", paint(DIM, text)).and_then(|()| stdout.flush())
        } else {
            Ok(())
        }
    };
    while Timestamp::now() < reset + LIMIT * 2 {
        let message = mail.recv_timeout(Duration::from_millis(250)).ok();
        let message: Value =
            message.and_then(|line| serde_json::from_str(&line).ok()).unwrap_or_default();
        let text = message["text"].as_str().unwrap_or_default();
        status("")?;
        match message["type"].as_str() {
            Some("prompt") => return Ok(text.to_owned()),
            Some("notice") => terminal::print(&terminal::wrap(text, "  "))?,
            _ => match reset.duration_since(Timestamp::now()) {
                left if left.is_positive() => {
                    status(&format!("  The limit resets in {}", text::span(left)))?
                }
                _ => status("  The limit has reset")?,
            },
        }
    }
    bail!("the continuation did not arrive")
}
