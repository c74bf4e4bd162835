//! Windows.

use std::fs::OpenOptions;
use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Result;
use camino::Utf8Path;
use windows_sys::Win32::Foundation::{
    HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_TIMEOUT,
};
use windows_sys::Win32::System::Power::{
    ES_CONTINUOUS, ES_SYSTEM_REQUIRED, GetSystemPowerStatus, SYSTEM_POWER_STATUS,
    SetThreadExecutionState,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CreateEventW, INFINITE, OpenProcess,
    PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, SetEvent, TerminateProcess, WaitForSingleObject,
};

use super::LoginItem;

pub const NOTIFIER: &str = "powershell";

/// What lies under the user's profile inherits its private access list.
pub fn create_private_dir(path: &Utf8Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

pub fn private() -> OpenOptions {
    OpenOptions::new()
}

pub fn make_executable(_: &Utf8Path) -> io::Result<()> {
    Ok(())
}

/// NTFS journals renames.
pub fn sync_dir(_: &Utf8Path) -> io::Result<()> {
    Ok(())
}

/// A symlink needs a privilege that most users lack.
pub fn link(target: &Utf8Path, link: &Utf8Path) -> io::Result<()> {
    std::fs::copy(target, link).map(drop)
}

/// Keeps the command away from our console and our pipes, which it would inherit even redirected.
pub fn detach(command: &mut Command) -> &mut Command {
    for stream in
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
    {
        // SAFETY: the call only changes a flag, and fails harmlessly on an invalid handle.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW)
}

/// # Safety
/// `handle` must be null, or open and owned by nobody else.
unsafe fn own(handle: HANDLE) -> Option<OwnedHandle> {
    // SAFETY: the caller's promise.
    unsafe { HandleOrNull::from_raw_handle(handle) }.try_into().ok()
}

fn open_process(process: u32, access: u32) -> Option<OwnedHandle> {
    // SAFETY: the call takes only integers, and returns null or a new handle.
    unsafe { own(OpenProcess(access, 0, process)) }
}

/// Returns whether the time ran out.
fn wait(handle: &OwnedHandle, milliseconds: u32) -> bool {
    // SAFETY: the handle is open for as long as it is borrowed.
    unsafe { WaitForSingleObject(handle.as_raw_handle(), milliseconds) == WAIT_TIMEOUT }
}

pub fn kill_tree(process: u32, _force: bool) {
    let handle = open_process(process, PROCESS_TERMINATE);
    let mut taskkill = Command::new("taskkill");
    taskkill.args(["/T", "/F", "/PID", &process.to_string()]);
    let _ = super::spawn_detached(taskkill.stdin(Stdio::null())).and_then(|mut child| child.wait());
    if let Some(handle) = handle {
        // SAFETY: the handle is open, with the right to terminate.
        unsafe { TerminateProcess(handle.as_raw_handle(), 1) };
    }
}

pub fn is_running(process: u32) -> bool {
    open_process(process, PROCESS_SYNCHRONIZE).is_some_and(|handle| wait(&handle, 0))
}

/// Not known here, so a later process with the same id is taken for the first.
pub fn start_time(_process: u32) -> Option<u64> {
    None
}

/// Not known here, so a session counts as open until its harness says otherwise.
pub fn calling_process() -> Option<u32> {
    None
}

/// Not known here, so a window is taken to be there.
pub fn runs_in_a_terminal(_program: &str, _place: &Utf8Path) -> bool {
    true
}

pub fn wait_for_harness(process: u32) {
    open_process(process, PROCESS_SYNCHRONIZE).map(|handle| wait(&handle, INFINITE));
}

/// A user's `cmd` command. `$1` and `$2` become variables, which a script must quote.
pub fn shell(script: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new("cmd");
    let mut script = script.to_owned();
    for (argument, n) in arguments.iter().zip(1..) {
        script = script.replace(&format!("${n}"), &format!("%AC_ARGUMENT_{n}%"));
        command.env(format!("AC_ARGUMENT_{n}"), argument.replace('/', "\\"));
    }
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{script}\""));
    command
}

/// `text` as one word. A bare path with forward slashes suits `cmd`, PowerShell and Git Bash alike.
/// Any other is quoted for PowerShell, in which harnesses run their hooks.
pub fn quote(text: &str) -> String {
    let text = text.replace('\\', "/");
    let plain = text.chars().all(|c| c.is_alphanumeric() || "/:._-~".contains(c));
    if plain { text } else { format!("'{}'", text.replace('\'', "''")) }
}

/// `path` as the first word of a command. PowerShell takes a quoted one for a string.
pub fn invoke(path: &Utf8Path) -> String {
    let word = quote(path.as_str());
    if word.starts_with('\'') { format!("& {word}") } else { word }
}

/// A named event on which one process sleeps and any other can wake it.
pub struct Doorbell(OwnedHandle);

impl Doorbell {
    pub fn install(path: &Utf8Path) -> io::Result<Self> {
        let path = path.as_str().replace('\\', "/").to_lowercase();
        let name = format!("Global\\auto-continue-{}\0", crate::core::digest(path));
        let name: Vec<u16> = name.encode_utf16().collect();
        // SAFETY: `name` ends in a zero and outlives the call, which returns null or a new handle.
        let event = unsafe { own(CreateEventW(std::ptr::null(), 0, 0, name.as_ptr())) };
        event.map(Self).ok_or_else(io::Error::last_os_error)
    }

    pub fn ring(path: &Utf8Path) {
        if let Ok(Self(event)) = Self::install(path) {
            // SAFETY: the handle is an open event.
            unsafe { SetEvent(event.as_raw_handle()) };
        }
    }

    pub fn wait(&self, limit: Option<Duration>) {
        wait(
            &self.0,
            limit.and_then(|limit| limit.as_millis().try_into().ok()).unwrap_or(INFINITE),
        );
    }
}

/// Keeps the machine from idle sleep until it is dropped, or this thread ends.
pub struct Awake(());

impl Awake {
    pub fn begin() -> Option<Self> {
        // SAFETY: the call takes only flags.
        (unsafe { SetThreadExecutionState(ES_CONTINUOUS | ES_SYSTEM_REQUIRED) } != 0)
            .then(|| Self(()))
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        // SAFETY: the call takes only flags.
        unsafe { SetThreadExecutionState(ES_CONTINUOUS) };
    }
}

pub fn on_mains_power() -> bool {
    let mut status = SYSTEM_POWER_STATUS::default();
    // SAFETY: the pointer is to a structure of the type that the call fills.
    let known = unsafe { GetSystemPowerStatus(&raw mut status) } != 0;
    !known || status.ACLineStatus != 0
}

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

/// A scheduled task. One whose trigger names the user needs no administrator.
pub fn login_item(binary: &Utf8Path, state: &Utf8Path) -> Result<LoginItem> {
    // schtasks does not read UTF-8, so all but plain ASCII is written as a reference.
    let escape = |c: char| match c {
        '&' | '<' | '>' | '\u{80}'.. => format!("&#{};", u32::from(c)),
        _ => c.to_string(),
    };
    let text = |text: &str| text.chars().map(escape).collect::<String>();
    let user =
        ["USERDOMAIN", "USERNAME"].map(|name| super::variable(name).unwrap_or_default()).join("\\");
    let contents = format!(
        r#"<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>{}</UserId></LogonTrigger></Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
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
