//! The plugin files, which the binary carries so that it is all a user needs.

use std::fs;

use anyhow::{Context, Result};
use serde_json::json;

use super::Site;
use crate::core::Harness;
use crate::store::{self, Durability};
use crate::{harness, os};

macro_rules! embed {
    ($($path:literal),* $(,)?) => { [$(($path, include_str!(concat!("../../", $path)))),*] };
}

const LAUNCHER: &str = "hooks/launch";

const FILES: [(&str, &str); 16] = embed![
    ".agents/plugins/marketplace.json",
    ".claude-plugin/commands/auto-continue-cancel.md",
    ".claude-plugin/commands/auto-continue-status.md",
    ".claude-plugin/commands/auto-continue.md",
    ".claude-plugin/marketplace.json",
    ".claude-plugin/plugin.json",
    ".codex-plugin/plugin.json",
    ".codex-plugin/skills/auto-continue/SKILL.md",
    ".cursor-plugin/commands/auto-continue.md",
    ".cursor-plugin/plugin.json",
    ".opencode/plugins/auto-continue.ts",
    "hooks/codex.json",
    "hooks/cursor.json",
    "hooks/hooks.json",
    "hooks/launch",
    "hooks/register.ts",
];

impl Site {
    /// The files with the binary's path in place of the launcher, which costs a shell on every
    /// hook and which Windows cannot run.
    fn files(&self) -> impl Iterator<Item = (&'static str, String)> {
        let binary = json!(self.binary).to_string();
        let shims = (
            "INSTALLED: string | null = null".to_owned(),
            format!("INSTALLED: string | null = {binary}"),
        );
        let hooks =
            Harness::ALL.into_iter().filter_map(|it| harness::adapter(it).hook_command(self));
        let hooks = hooks.map(|(from, to)| (json!(from).to_string(), json!(to).to_string()));
        let replacements: Vec<_> = hooks.chain([shims]).collect();
        FILES.into_iter().map(move |(path, text)| {
            (
                path,
                replacements
                    .iter()
                    .fold(text.to_owned(), |text, (from, to)| text.replace(from, to)),
            )
        })
    }

    /// Whether `folder` holds the files that this binary would write.
    pub fn is_current(&self, folder: &camino::Utf8Path) -> bool {
        self.files()
            .all(|(path, text)| fs::read_to_string(folder.join(path)).is_ok_and(|it| it == text))
    }

    /// Writes the files that are missing or out of date.
    pub fn write_files(&self) -> Result<()> {
        for (path, text) in self.files() {
            let path = self.root.join(path);
            if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
                store::replace(&path, text.as_bytes(), Durability::Atomic)?;
            }
        }
        let launcher = self.root.join(LAUNCHER);
        os::make_executable(&launcher)
            .with_context(|| format!("could not make {launcher} executable"))
    }
}
