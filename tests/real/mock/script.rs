//! The tool calls that the model makes.

use serde_json::{Value, json};

use super::request::{MARK, Request};

#[derive(Clone)]
pub enum Call {
    /// Creates this file in the session's directory.
    Write(&'static str),
    /// Runs this shell command.
    Run(&'static str),
    /// Starts a subagent. OpenCode and Kilo wait for it, and give it their own model.
    Delegate { prompt: &'static str, model: &'static str },
}

/// Words, and the call with which the model begins its answer to a prompt that has them.
pub struct Script(pub Vec<(&'static str, Call)>);

impl Default for Script {
    fn default() -> Self {
        Self(vec![("WRITE", Call::Write("written.txt")), ("RUN", Call::Run("echo hi"))])
    }
}

impl Script {
    /// The tool's name and input, in the terms of the harness that asked.
    pub fn call_for(&self, request: &Request) -> Option<(&'static str, Value)> {
        // A brief quotes earlier prompts, whose calls must not be made again.
        let prompt = if request.is_ours() { MARK } else { &request.prompt };
        let (_, call) = self.0.iter().rev().find(|(word, _)| prompt.contains(word))?;
        (request.is_turn() && request.step == 0).then(|| match (call, request.harness()) {
            (Call::Write(file), "claude") => {
                ("Write", json!({ "file_path": file, "content": "x\n" }))
            }
            (Call::Write(file), "codex") => {
                ("exec_command", json!({ "cmd": format!("echo x > {file}") }))
            }
            (Call::Write(file), "pi") => ("write", json!({ "path": file, "content": "x\n" })),
            (Call::Write(file), "copilot") => {
                ("bash", json!({ "command": format!("echo x > {file}"), "description": "write" }))
            }
            (Call::Write(file), _) => ("write", json!({ "filePath": file, "content": "x\n" })),
            (Call::Run(command), "claude") => ("Bash", json!({ "command": command })),
            (Call::Run(command), "codex") => ("exec_command", json!({ "cmd": command })),
            (Call::Run(command), _) => {
                ("bash", json!({ "command": command, "description": "run" }))
            }
            (Call::Delegate { prompt, model }, "codex") => {
                let agent = json!({
                    "task_name": "part", "message": prompt, "model": model, "fork_turns": "none",
                });
                ("spawn_agent", agent)
            }
            (Call::Delegate { prompt, .. }, "opencode" | "kilo") => {
                let task = json!({
                    "description": "a part of the work", "prompt": prompt, "subagent_type": "general",
                });
                ("task", task)
            }
            (Call::Delegate { prompt, model }, _) => {
                let agent = json!({
                    "description": "a part of the work", "prompt": prompt, "model": model,
                    "subagent_type": "general-purpose", "run_in_background": true,
                });
                ("Agent", agent)
            }
        })
    }
}
