//! Running other programs.

use std::io::{Seek, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::detach::detach;
use super::process::kill_tree;

/// Ends a process and its children unless it is dropped in time.
pub struct Deadline(#[expect(dead_code, reason = "dropping it is the signal")] mpsc::Sender<()>);

impl Deadline {
    /// `child` must have been started with [`detach`].
    pub fn new(child: &Child, limit: Duration) -> Self {
        let (process, (sender, receiver)) = (child.id(), mpsc::channel());
        thread::spawn(move || {
            if receiver.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                kill_tree(process, true);
            }
        });
        Self(sender)
    }
}

/// Runs a command to its end, or ends it at `limit`, and returns its standard output.
pub fn run(command: &mut Command, limit: Duration) -> Result<String> {
    run_on(command, Stdio::null(), limit)
}

/// The same, with `input` on its standard input.
pub fn run_with_input(command: &mut Command, input: &str, limit: Duration) -> Result<String> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input.as_bytes())?;
    file.rewind()?;
    run_on(command, file.into(), limit)
}

fn run_on(command: &mut Command, input: Stdio, limit: Duration) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let started = std::time::Instant::now();
    command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = detach(command).spawn().with_context(|| format!("could not run {name}"))?;
    let _deadline = Deadline::new(&child, limit);
    let Output { status, stdout, stderr } = child.wait_with_output()?;
    if !status.success() && started.elapsed() >= limit {
        bail!("{name} did not answer within {} s", limit.as_secs());
    } else if !status.success() {
        let said = if stderr.is_empty() { stdout } else { stderr };
        bail!("{name} failed ({status}): {}", String::from_utf8_lossy(&said).trim());
    }
    Ok(String::from_utf8_lossy(&stdout).into_owned())
}
