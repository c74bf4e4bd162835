//! Opening a file in the user's editor.

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;

use crate::os;

const USUAL: &str = if cfg!(windows) { "notepad" } else { "vi" };

/// Keeps the shell that starts the editor from ending before it.
const OUTLIVE_CTRL_C: &str = if cfg!(windows) { "" } else { "trap : INT QUIT; " };

/// Returns when the editor has closed.
pub fn open(path: &Utf8Path) -> Result<()> {
    let editor =
        os::variable("VISUAL").or_else(|| os::variable("EDITOR")).unwrap_or(USUAL.to_owned());
    // The variable may hold arguments, as in `code --wait`, so a shell reads it.
    let script = format!("{OUTLIVE_CTRL_C}{editor} {}", os::quote(path.as_str()));
    let status = os::run_in_foreground(&mut os::shell(&script, &[]));
    let status = status.with_context(|| format!("could not run {editor}"))?;
    ensure!(status.success(), "the editor, {editor}, failed ({status})");
    Ok(())
}
