//! Linux, and other systems with freedesktop tools.

use std::fs;
use std::process::Command;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::LoginItem;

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

pub(super) fn name_and_parent(process: u32) -> Option<(String, u32)> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    Some((name.to_owned(), rest.split(' ').nth(1)?.parse().ok()?))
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
