//! A login item, described so that the caller can write it and turn it on.

use camino::Utf8PathBuf;

/// What starts a command at login, as a file to write and the commands that turn it on and off.
pub struct LoginItem {
    pub path: Utf8PathBuf,
    pub contents: String,
    pub enable: Vec<String>,
    pub disable: Vec<String>,
}
