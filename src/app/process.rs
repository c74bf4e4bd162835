//! This process, and starting others of our own.

use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context as _, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::environment::{self, Owner};
use crate::core::{Context, SessionKey};
use crate::store::{HOME_VARIABLE, Patience, Store};
use crate::{os, transaction};

pub struct App {
    pub store: Store,
    pub patience: Patience,
    pub owner: Owner,
    /// The session whose resumer this process is.
    pub resuming: Option<SessionKey>,
    /// Noted at start, since an upgrade may replace the file under a waiting resumer.
    pub binary: Utf8PathBuf,
    children: Mutex<Vec<Child>>,
}

impl App {
    /// With the patience of a shell command, and nobody's environment.
    pub fn new(store: Store) -> Result<Self> {
        let binary = std::env::current_exe().context("could not find our own executable")?;
        let binary = binary.try_into().context("our own executable's path is not UTF-8")?;
        let patience = Patience::Upto(Duration::from_secs(10));
        Ok(Self {
            store,
            patience,
            owner: Owner::Nobody,
            resuming: None,
            binary,
            children: Mutex::default(),
        })
    }

    pub fn with_patience(self, patience: Patience) -> Self {
        Self { patience, ..self }
    }

    pub fn context(&self) -> Context {
        transaction::context(&self.store)
    }

    /// A command that runs this program again.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let binary = os::binary_for_waiting(&self.binary, &self.store.root().join("bin"));
        let mut command = Command::new(binary.as_ref().unwrap_or(&self.binary));
        environment::unmark(&mut command);
        // It must not keep a project's directory busy, or depend on it.
        command.current_dir(self.store.root().ancestors().last().unwrap_or(Utf8Path::new("/")));
        command.args(arguments).stdin(Stdio::null());
        command
    }

    /// Starts such a command detached, with `input` on its standard input.
    pub fn spawn(&self, command: &mut Command, input: Option<&str>) {
        command.env(HOME_VARIABLE, self.store.root());
        if input.is_some() {
            command.stdin(Stdio::piped());
        }
        match os::spawn_detached(command) {
            Ok(mut child) => {
                if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
                    let _ = std::io::Write::write_all(&mut stdin, input.as_bytes());
                }
                if let Ok(mut children) = self.children.lock() {
                    children.push(child);
                }
            }
            Err(error) => {
                self.store.log_failure(&format!("could not start {}: {error}", self.binary))
            }
        }
    }

    /// Lets the system forget the children that have ended. A process that lives long calls this.
    pub fn reap(&self) {
        if let Ok(mut children) = self.children.lock() {
            children.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
        }
    }
}
