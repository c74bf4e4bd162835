//! A launchd agent.

use anyhow::Result;
use camino::Utf8Path;

use super::item::LoginItem;
use crate::os::environment::home;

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
    let path = home()?.join("Library/LaunchAgents/local.auto-continue.plist");
    Ok(LoginItem { path, contents, enable: Vec::new(), disable: Vec::new() })
}
