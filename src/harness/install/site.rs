//! The plugin files, which the binary carries so that it is all a user needs, and the harness
//! configuration that they are being installed into.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use crate::harness::program::Program;
use crate::os;
use crate::store::{self, Durability, Store};

/// The name of the marketplace, and the plugin's id within it.
pub const NAME: &str = "auto-continue";
pub const PLUGIN_ID: &str = "auto-continue@auto-continue";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Each path in the repository, with the text of its file.
macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path)))),*]
    };
}
pub(crate) use embed;

const LAUNCHER: &[(&str, &str)] = embed!["hooks/launch"];

/// The hook command as the repository has it, and how to make one that calls a binary directly.
type HookCommand = (&'static str, fn(&Utf8Path) -> String);

/// One harness's share of the plugin folder.
pub struct Plugin {
    pub files: &'static [(&'static str, &'static str)],
    pub hook_command: Option<HookCommand>,
}

#[derive(Clone)]
pub struct Site {
    /// The plugin folder.
    pub root: Utf8PathBuf,
    /// The binary that its files call.
    pub binary: Utf8PathBuf,
    /// The value of the variable that moves the harness's configuration, if it is to be set.
    pub config: Option<Utf8PathBuf>,
    files: BTreeMap<&'static str, String>,
}

impl Site {
    /// The files get the binary's path in place of the launcher, which costs a shell on every hook
    /// and which Windows cannot run.
    pub fn new(
        store: &Store,
        running: &Utf8Path,
        plugins: impl IntoIterator<Item = Plugin>,
    ) -> Self {
        // A package manager's link on PATH outlasts an upgrade, and the file behind it does not.
        let real = os::real_path(running);
        let mut on_path = which::which_all(NAME)
            .into_iter()
            .flatten()
            .filter_map(|it| Utf8PathBuf::try_from(it).ok());
        let binary =
            on_path.find(|path| path.is_absolute() && os::real_path(path) == real).unwrap_or(real);

        let mut files = BTreeMap::new();
        for plugin in plugins {
            let hook = plugin
                .hook_command
                .map(|(from, to)| (json!(from).to_string(), json!(to(&binary)).to_string()));
            let shim = (
                "INSTALLED: string | null = null".to_owned(),
                format!("INSTALLED: string | null = {}", json!(binary)),
            );
            for (path, text) in plugin.files.iter().chain(LAUNCHER) {
                files.insert(
                    *path,
                    hook.iter()
                        .chain([&shim])
                        .fold((*text).to_owned(), |text, (from, to)| text.replace(from, to)),
                );
            }
        }
        Self { root: store.plugin_dir(), binary, config: None, files }
    }

    /// Whether `folder` holds the files that this binary would write.
    pub fn is_current(&self, folder: &Utf8Path) -> bool {
        self.files
            .iter()
            .all(|(path, text)| fs::read_to_string(folder.join(path)).is_ok_and(|it| it == *text))
    }

    /// Writes the files that are missing or out of date.
    pub fn write_files(&self) -> Result<()> {
        for (path, text) in &self.files {
            let path = self.root.join(path);
            if fs::read_to_string(&path).ok().as_ref() != Some(text) {
                store::replace(&path, text.as_bytes(), Durability::Atomic)?;
            }
        }
        let launcher = self.root.join(LAUNCHER[0].0);
        os::make_executable(&launcher)
            .with_context(|| format!("could not make {launcher} executable"))
    }

    /// The configuration directory, where `usual` is its place under the home directory.
    pub fn config_dir(&self, usual: &str) -> Utf8PathBuf {
        self.config.clone().unwrap_or_else(|| os::home().unwrap_or_default().join(usual))
    }

    /// Runs one of a harness's own commands on this configuration.
    pub fn run(&self, program: &Program, arguments: &[&str]) -> Result<String> {
        let path = program
            .find(os::variable("PATH").as_deref())
            .with_context(|| format!("{} is not on PATH", program.name))?;
        let mut command = Command::new(path);
        match &self.config {
            Some(config) => command.env(program.config.0, config),
            None => command.env_remove(program.config.0),
        };
        // In the home directory, one account's settings would count as the project's for all others.
        let nowhere = tempfile::tempdir().context("could not make a temporary directory")?;
        os::run(command.args(arguments).current_dir(&nowhere), Duration::from_secs(60))
    }

    /// The entry whose `field` is `value`, in the list at `pointer` of what a command prints.
    pub fn look_up(
        &self,
        program: &Program,
        arguments: &[&str],
        pointer: &str,
        (field, value): (&str, &str),
    ) -> Result<Option<Value>> {
        let printed: Value =
            serde_json::from_str(&self.run(program, arguments)?).with_context(|| {
                format!("could not read the output of {} {}", program.name, arguments.join(" "))
            })?;
        let entries = printed.pointer(pointer).and_then(Value::as_array);
        Ok(entries.and_then(|entries| entries.iter().find(|entry| entry[field] == value).cloned()))
    }
}

/// The text of a user's settings file, without any byte-order mark. A missing one is empty.
pub fn read_settings(path: &Utf8Path) -> Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
        text => Ok(text
            .with_context(|| format!("could not read {path}, so it was left as it is"))?
            .trim_start_matches('\u{feff}')
            .to_owned()),
    }
}

/// Replaces a user's settings file in one step, keeping its permissions. It may be a link into their
/// dotfiles, and stays one.
pub fn write_settings(path: &Utf8Path, text: &str) -> Result<()> {
    let write = |path: &Utf8Path| {
        let folder = path.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(text.as_bytes())?;
        if let Ok(old) = path.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        anyhow::Ok(draft.persist(path).map(drop)?)
    };
    write(&os::real_path(path)).with_context(|| format!("could not write {path}"))
}
