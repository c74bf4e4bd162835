//! What `doctor` tells the user about the limits of their system.

#[cfg(target_os = "linux")]
pub fn platform_notes() -> Vec<String> {
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let ends_at_logout = groups.contains("/user.slice/") && !super::logout::is_lingering();
    let note = "Logging out may end the waiting resumers. To keep them running, run: loginctl enable-linger";
    ends_at_logout.then(|| note.to_owned()).into_iter().collect()
}

#[cfg(target_os = "macos")]
pub fn platform_notes() -> Vec<String> {
    let notes = [
        "macOS shows notifications only if Script Editor may send them. If none appears, run \
         `display notification \"test\"` in Script Editor once, and allow it.",
        "After a login, macOS may keep resumers out of Documents, Desktop and Downloads. Allow \
         auto-continue in System Settings > Privacy & Security, or keep projects elsewhere.",
        "Logging out may end the waiting resumers. Lock the screen instead.",
    ];
    notes.map(str::to_owned).into()
}

#[cfg(windows)]
pub fn platform_notes() -> Vec<String> {
    let mut notes = vec![
        "Signing out ends the waiting resumers. Lock the screen instead.".to_owned(),
        "Windows does not replace a running program. If an upgrade is denied access, close your \
         sessions or rename auto-continue.exe, and try again."
            .to_owned(),
    ];
    let binary = std::env::current_exe().ok().and_then(|it| camino::Utf8PathBuf::try_from(it).ok());
    if let Some(binary) = binary.filter(|it| super::shell::word_for_any_shell(it).is_none()) {
        notes.push(format!(
            "Only PowerShell can run hooks from {binary}. Add its folder to PATH, or move it to a \
             path without spaces, and install again."
        ));
    }
    notes
}
