//! macOS, where it cannot share Linux's code.

use std::process::Command;

use anyhow::Result;
use camino::Utf8Path;

use super::LoginItem;

pub const NOTIFIER: &str = "osascript";

pub fn notifier(title: &str, message: &str) -> Command {
    let show = "display notification (item 2 of argv) with title (item 1 of argv)";
    let mut command = Command::new(NOTIFIER);
    command.args(["-e", "on run argv", "-e", show, "-e", "end run", "--", title, message]);
    command
}

pub(super) fn sleep_inhibitor() -> Command {
    let mut command = Command::new("/usr/bin/caffeinate");
    command.arg("-s");
    command
}

/// `caffeinate -s` applies only on mains power, so there is no need to ask.
pub fn on_mains_power() -> bool {
    true
}

fn info(process: u32) -> Option<libc::proc_bsdinfo> {
    // SAFETY: the structure holds only integers, for which zero is valid.
    let mut info: libc::proc_bsdinfo = unsafe { std::mem::zeroed() };
    let size = size_of_val(&info).try_into().ok()?;
    let process = process.try_into().ok()?;
    // SAFETY: the buffer is a `proc_bsdinfo` of the size given, as this flavour requires.
    let written = unsafe {
        libc::proc_pidinfo(process, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size)
    };
    (written == size).then_some(info)
}

pub(super) fn name_and_parent(process: u32) -> Option<(String, u32)> {
    let info = info(process)?;
    let name = info.pbi_comm.iter().take_while(|c| **c != 0).map(|c| char::from(c.cast_unsigned()));
    Some((name.collect(), info.pbi_ppid))
}

pub fn start_time(process: u32) -> Option<u64> {
    Some(info(process)?.pbi_start_tvsec)
}

/// Returns when the process has gone. `poll` does not reliably report a closed socket here.
pub fn wait_for_harness(process: u32) {
    let mut event = libc::kevent {
        ident: process as usize,
        filter: libc::EVFILT_PROC,
        flags: libc::EV_ADD,
        fflags: libc::NOTE_EXIT,
        data: 0,
        udata: std::ptr::null_mut(),
    };
    let change = event;
    // SAFETY: both pointers are to one live `kevent` each, and a null timeout means none.
    unsafe {
        let queue = libc::kqueue();
        while libc::kevent(queue, &raw const change, 1, &raw mut event, 1, std::ptr::null()) < 0
            && std::io::Error::last_os_error().kind() == std::io::ErrorKind::Interrupted
        {}
    }
}

/// Whether `program` is running in some terminal. `ps` does not show in which directory.
pub fn runs_in_a_terminal(program: &str, _place: &Utf8Path) -> bool {
    let listed = super::run(
        Command::new("/bin/ps").args(["-acxo", "tty=,comm="]),
        std::time::Duration::from_secs(5),
    );
    let fits =
        |line: &str| !line.starts_with('?') && line.split_whitespace().nth(1) == Some(program);
    listed.map_or(true, |processes| processes.lines().any(fits))
}

/// launchd loads what is in `LaunchAgents` at each login, so the file is all that it takes.
pub fn login_item(binary: &Utf8Path, state: &Utf8Path) -> Result<LoginItem> {
    let text = |path: &Utf8Path| {
        path.as_str().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    };
    let contents = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>local.auto-continue</string>
  <key>ProgramArguments</key>
  <array><string>{}</string><string>revive</string><string>{}</string></array>
  <key>RunAtLoad</key><true/>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
"#,
        text(binary),
        text(state),
    );
    let path = super::home()?.join("Library/LaunchAgents/local.auto-continue.plist");
    Ok(LoginItem { path, contents, enable: Vec::new(), disable: Vec::new() })
}
