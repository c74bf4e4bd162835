//! Which account a Cursor session uses, and the flags that it was started with.

use crate::core::RunSettings;
use crate::harness::adapter::Source;
use crate::harness::flags::Flags;
use crate::harness::program::Program;
use crate::os;

pub const PROGRAM: Program = Program {
    name: "cursor-agent",
    folders: &[".local/bin"],
    upgrade: "update",
    config: ("CURSOR_CONFIG_DIR", ".cursor"),
    account_variables: &[&["CURSOR_API_ENDPOINT", "CURSOR_DATA_DIR", "XDG_CONFIG_HOME"]],
    is_credential: |name| matches!(name, "CURSOR_API_KEY" | "CURSOR_AUTH_TOKEN"),
    hidden_credential: None,
    session_variable: None,
    child_variables: &["CURSOR_AGENT", "CURSOR_PROJECT_DIR", "CURSOR_TRANSCRIPT_PATH"],
    is_shared: false,
};

/// Not every hook reports the mode, so a mode given here is kept. `--use-system-ca` is an option of
/// the Node that Cursor's launcher starts.
const FLAGS: Flags = Flags {
    restricting: "--mode= --plan --sandbox=",
    kept: "-f --force --yolo --trust --approve-mcps --plugin-dir= --add-dir= --browser",
    dropped: "-p --print --output-format= --stream-partial-output --resume? --continue -m= --model= --workspace= \
        -w? --worktree? --worktree-base= --skip-worktree-setup --fullscreen --use-system-ca",
    barred: "--api-key= -H= --header= -c --cloud -b --background",
};

pub fn note(settings: &mut RunSettings, source: Source) {
    let Some(process) = settings.process.filter(|_| source == Source::Hook) else { return };
    // The editor runs the same hooks, and its flags are none of the CLI's.
    let is_cli =
        |arguments: Vec<String>| arguments.iter().take(4).any(|it| it.contains(PROGRAM.name));
    if os::arguments_of(process.id).is_none_or(is_cli) {
        FLAGS.note_from_process(&mut settings.launch, PROGRAM.name, process.id);
    }
}
