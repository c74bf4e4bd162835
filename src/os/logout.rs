//! Going on after the user logs out.

/// Moves this process out of the login that started it, where that lets it outlive the login. A
/// process that will wait for long calls this once. Elsewhere it costs one look at a file.
///
/// It asks for a scope around the running process, as `systemd-run --user --scope` does around a new
/// one. So no variable is handed over, and a refusal leaves the process running where it was.
#[cfg(target_os = "linux")]
pub fn outlive_logout() -> anyhow::Result<()> {
    // Without lingering, the user's service manager stops at the last logout and takes its scopes
    // along, while a process that stays in the login's scope is usually left alone.
    if !is_lingering() {
        return Ok(());
    }
    let process = std::process::id().to_string();
    let mut command = std::process::Command::new("busctl");
    command
        .args(["--user", "call", "org.freedesktop.systemd1", "/org/freedesktop/systemd1"])
        .args(["org.freedesktop.systemd1.Manager", "StartTransientUnit", "ssa(sv)a(sa(sv))"])
        .args([&format!("auto-continue-{process}.scope"), "fail"])
        // Two properties follow, and then no further units.
        .args(["2", "PIDs", "au", "1", &process, "CollectMode", "s", "inactive-or-failed", "0"]);
    super::run::run(&mut command, std::time::Duration::from_secs(5)).map(drop)
}

/// Only a system service outlives a logout here. The login item starts the resumers again.
#[cfg(not(target_os = "linux"))]
pub fn outlive_logout() -> anyhow::Result<()> {
    Ok(())
}

/// Whether systemd keeps this user's service manager running between logins.
#[cfg(target_os = "linux")]
pub(super) fn is_lingering() -> bool {
    super::environment::variable("USER")
        .is_some_and(|user| std::path::Path::new("/var/lib/systemd/linger").join(user).exists())
}
