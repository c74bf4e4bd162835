//! Notifications through PowerShell.

use std::process::Command;

pub const NOTIFIER: &str = "powershell";

pub fn notifier(title: &str, message: &str) -> Command {
    let script = "Add-Type -AssemblyName System.Windows.Forms; \
        $n = New-Object System.Windows.Forms.NotifyIcon; \
        $n.Icon = [System.Drawing.SystemIcons]::Information; $n.Visible = $true; \
        $n.ShowBalloonTip(8000, $env:AC_TITLE, $env:AC_MESSAGE, 'Info'); Start-Sleep 8; $n.Dispose()";
    let mut command = Command::new(NOTIFIER);
    command.args(["-NoProfile", "-NonInteractive", "-Command", script]);
    command.env("AC_TITLE", title).env("AC_MESSAGE", message);
    command
}
