//! Linux, and other systems with freedesktop tools.

use std::fmt::Display;
use std::fs;
use std::process::Command;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

use super::LoginItem;

// Linking the unwinder in spares every hook the loading of a shared library.
#[cfg(target_env = "gnu")]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

pub const NOTIFIER: &str = "notify-send";

pub fn notifier(title: &str, message: &str) -> Command {
    // Notification servers read the body as markup, and notify-send reads backslash escapes.
    let body = message.replace('&', "&amp;").replace('<', "&lt;").replace('\\', "\\\\");
    let mut command = Command::new(NOTIFIER);
    command.args(["--app-name=auto-continue", "--", title, &body]);
    command
}

pub(super) fn sleep_inhibitor() -> Command {
    let mut command = Command::new("systemd-inhibit");
    command.args(["--what=idle", "--who=auto-continue", "--why=A session is waiting to resume"]);
    command
}

pub fn on_mains_power() -> bool {
    let supplies = fs::read_dir("/sys/class/power_supply").into_iter().flatten().flatten();
    !supplies.into_iter().any(|supply| {
        let is = |name, value| {
            fs::read_to_string(supply.path().join(name)).is_ok_and(|it| it.trim() == value)
        };
        // A mouse's battery has the scope "Device".
        is("status", "Discharging") && !is("scope", "Device")
    })
}

/// A process's name, and the fields that follow it: see proc_pid_stat(5).
fn stat(process: impl Display) -> Option<(String, Vec<String>)> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    Some((name.to_owned(), rest.split(' ').take(20).map(str::to_owned).collect()))
}

pub(super) fn name_and_parent(process: u32) -> Option<(String, u32)> {
    let (name, fields) = stat(process)?;
    Some((name, fields.get(1)?.parse().ok()?))
}

pub fn start_time(process: u32) -> Option<u64> {
    stat(process)?.1.get(19)?.parse().ok()
}

/// Returns when the harness that reads our standard output has gone.
pub fn wait_for_harness(_process: u32) {
    let stdout = std::io::stdout();
    while poll(&mut [PollFd::new(&stdout, PollFlags::HUP)], None) == Err(Errno::INTR) {}
}

/// Whether `program` is running in some terminal, within `place`.
pub fn runs_in_a_terminal(program: &str, place: &Utf8Path) -> bool {
    fs::read_dir("/proc").into_iter().flatten().flatten().any(|process| {
        let fits = |(name, fields): (String, Vec<String>)| {
            name == program && fields.get(4).is_some_and(|it| it != "0")
        };
        stat(process.file_name().display()).is_some_and(fits)
            && fs::read_link(process.path().join("cwd"))
                .is_ok_and(|directory| directory.starts_with(place))
    })
}

pub fn login_item(binary: &Utf8Path, state: &Utf8Path) -> Result<LoginItem> {
    const UNIT: &str = "auto-continue.service";
    let config = match super::variable("XDG_CONFIG_HOME") {
        Some(directory) => Utf8PathBuf::from(directory),
        None => super::home()?.join(".config"),
    };
    let word = |path: &Utf8Path| {
        let escaped = path.as_str().replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        format!("\"{}\"", escaped.replace('%', "%%"))
    };
    // The colon turns off the expansion of `$` in the command line.
    let contents = format!(
        "[Unit]\nDescription=Revive auto-continue's resumers\n\n\
         [Service]\nType=oneshot\nRemainAfterExit=yes\nKillMode=process\n\
         ExecStart=:{} revive {}\n\n\
         [Install]\nWantedBy=default.target\n",
        word(binary),
        word(state),
    );
    let systemctl = |verb| ["systemctl", "--user", verb, UNIT].map(str::to_owned).to_vec();
    let path = config.join("systemd/user").join(UNIT);
    Ok(LoginItem { path, contents, enable: systemctl("enable"), disable: systemctl("disable") })
}
