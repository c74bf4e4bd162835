//! A scheduled task.

use anyhow::Result;
use camino::Utf8Path;

use super::item::LoginItem;
use crate::os::environment::variable;

/// A scheduled task. One whose trigger names the user needs no administrator.
pub fn login_item(binary: &Utf8Path, state: &Utf8Path) -> Result<LoginItem> {
    // schtasks does not read UTF-8, so all but plain ASCII is written as a reference.
    let escape = |c: char| match c {
        '&' | '<' | '>' | '\u{80}'.. => format!("&#{};", u32::from(c)),
        _ => c.to_string(),
    };
    let text = |text: &str| text.chars().map(escape).collect::<String>();
    let user = ["USERDOMAIN", "USERNAME"].map(|name| variable(name).unwrap_or_default()).join("\\");
    // Priority 4 is an ordinary program's. The default is lower, and headless runs would inherit it.
    let contents = format!(
        r#"<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>{}</UserId></LogonTrigger></Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>4</Priority>
  </Settings>
  <Actions><Exec><Command>{}</Command><Arguments>revive "{}"</Arguments></Exec></Actions>
</Task>
"#,
        text(&user),
        text(binary.as_str()),
        text(state.as_str()),
    );
    let path = state.join("recovery-task.xml");
    let words = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
    let enable =
        words(&["schtasks", "/Create", "/F", "/TN", "auto-continue", "/XML", path.as_str()]);
    let disable = words(&["schtasks", "/Delete", "/F", "/TN", "auto-continue"]);
    Ok(LoginItem { path, contents, enable, disable })
}
