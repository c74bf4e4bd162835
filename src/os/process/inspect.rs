//! Questions about one process.

#[cfg(target_os = "linux")]
use super::linux as system;
#[cfg(target_os = "macos")]
use super::macos as system;
#[cfg(windows)]
use super::windows as system;

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "fish", "cmd", "powershell", "pwsh"];

pub fn is_running(process: u32) -> bool {
    process > 1 && system::entry(process).is_some_and(|entry| !entry.is_zombie)
}

/// A number that tells a process from a later one with the same id.
pub fn start_time(process: u32) -> Option<u64> {
    Some(system::entry(process)?.start)
}

/// The nearest ancestor that is not a shell: the harness that ran this hook.
pub fn calling_process() -> Option<u32> {
    let mut child = system::entry(std::process::id())?;
    loop {
        // Windows goes on naming a parent that has ended, whose id a later process may have taken.
        let parent = system::entry(child.parent).filter(|parent| parent.start <= child.start)?;
        if !SHELLS.contains(&parent.name.as_str()) {
            return Some(parent.id);
        }
        child = parent;
    }
}

/// A process's arguments, starting with its program, or `None` if they cannot be read exactly.
pub fn arguments_of(process: u32) -> Option<Vec<String>> {
    let arguments = system::arguments(process)?;
    // A program that sets its title writes that over its arguments, and fills the rest with zeros.
    // One empty argument at the end is real, as in `--tools ""`.
    let was_overwritten = match arguments.as_slice() {
        [] => true,
        [_, last] => last.is_empty(),
        [.., before, last] => before.is_empty() && last.is_empty(),
        [_] => false,
    };
    (!was_overwritten).then_some(arguments)
}

/// Whether a process of this user was started with the variable set to something, if that is known.
pub fn has_variable(process: u32, name: &str) -> Option<bool> {
    let environment = system::environment(process).filter(|_| is_running(process))?;
    let value = environment.split(|byte| *byte == 0).find_map(|pair| {
        let (found, rest) = pair.split_at_checked(name.len())?;
        let is_it = match cfg!(windows) {
            true => found.eq_ignore_ascii_case(name.as_bytes()),
            false => found == name.as_bytes(),
        };
        rest.strip_prefix(b"=").filter(|_| is_it)
    });
    Some(value.is_some_and(|value| !value.is_empty()))
}
