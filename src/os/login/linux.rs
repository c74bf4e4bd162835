//! A systemd user unit.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::item::LoginItem;
use crate::os::environment::{home, variable};

pub fn login_item(binary: &Utf8Path, state: &Utf8Path) -> Result<LoginItem> {
    const UNIT: &str = "auto-continue.service";
    let config = match variable("XDG_CONFIG_HOME") {
        Some(directory) => Utf8PathBuf::from(directory),
        None => home()?.join(".config"),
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
