//! Starting a harness on the account that a session used, whichever shell we were started from.

use std::process::Command;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use crate::core::{Harness, Launch, Session, digest};
use crate::harness::{self, Environment};
use crate::os;

pub fn find_program(environment: &Environment, path: Option<&str>) -> Option<Utf8PathBuf> {
    let usual = os::home().into_iter().flat_map(|home| {
        environment.folders.iter().map(move |it| home.join(it).into_std_path_buf())
    });
    let folders =
        std::env::join_paths(path.into_iter().flat_map(std::env::split_paths).chain(usual)).ok()?;
    which::which_in_global(environment.program, Some(folders)).ok()?.next()?.try_into().ok()
}

/// An endpoint with a password in its address is a credential too.
fn is_secret(environment: &Environment, name: &str, value: &str) -> bool {
    (environment.is_credential)(name)
        || environment.chooses(name) && value.contains("://") && value.contains(['@', '?'])
}

fn hash(launch: &Launch, value: &str) -> String {
    digest(format!("{}{value}", launch.salt))
}

/// The account that this process's environment would give the harness.
pub fn capture(environment: &Environment) -> Launch {
    let mut launch = Launch {
        program: find_program(environment, os::variable("PATH").as_deref()),
        config_dir: environment.config_dir(),
        salt: format!("{:032x}", fastrand::u128(..)),
        ..Launch::default()
    };
    for (name, value) in os::variables() {
        if is_secret(environment, &name, &value) {
            launch.credentials.insert(name, hash(&launch, &value));
        } else if name.eq_ignore_ascii_case("PATH") {
            launch.environment.insert("PATH".to_owned(), value);
        } else if environment.chooses(&name) {
            launch.environment.insert(name, value);
        }
    }
    launch
}

pub fn program(launch: &Launch, harness: Harness) -> Result<Utf8PathBuf, String> {
    let environment = harness::adapter(harness).environment();
    let recorded = launch.program.clone().filter(|program| program.exists());
    let found = recorded
        .or_else(|| find_program(environment, launch.environment.get("PATH").map(String::as_str)));
    found.ok_or_else(|| format!("{} was not found on the session's PATH", environment.program))
}

/// Gives `command` the session's configuration and endpoint, and no credential that it lacked.
pub fn prepare<'a>(command: &'a mut Command, launch: &Launch, harness: Harness) -> &'a mut Command {
    let environment = harness::adapter(harness).environment();
    for (name, value) in os::variables() {
        let foreign = match is_secret(environment, &name, &value) {
            true => launch.credentials.get(&name) != Some(&hash(launch, &value)),
            false => environment.chooses(&name),
        };
        if foreign || harness::marks_children(&name) {
            command.env_remove(name);
        }
    }
    command.envs(&launch.environment)
}

/// A command that runs the session's harness in `directory`.
pub fn command(launch: &Launch, harness: Harness, directory: &Utf8Path) -> Result<Command, String> {
    let mut command = Command::new(program(launch, harness)?);
    prepare(&mut command, launch, harness).current_dir(directory);
    Ok(command)
}

/// The hidden credential of `harness`, if this process has it.
pub fn hidden_credential(harness: Harness) -> Option<(&'static str, String)> {
    let (name, _) = harness::adapter(harness).environment().hidden_credential?;
    Some((name, os::variable(name)?))
}

/// No hook can tell whether a session had the hidden credential. But if the harness is not signed in
/// without it, the session must have, and there is no other account to mistake for its own.
pub fn lend_hidden_credential(command: &mut Command, session: &Session) {
    let (harness, setup) = (session.key.harness, &session.setup);
    let Some((name, value)) = hidden_credential(harness) else { return };
    let Some((_, is_signed_in)) = harness::adapter(harness).environment().hidden_credential else {
        return;
    };
    let check = self::command(&setup.launch, harness, &setup.directory);
    if check
        .is_ok_and(|mut check| os::run(check.args(is_signed_in), Duration::from_secs(20)).is_err())
    {
        command.env(name, value);
    }
}

/// Fails unless this process has every credential that the session relied on.
pub fn check_credentials(session: &Session) -> Result<(), String> {
    let (launch, adapter) = (&session.setup.launch, harness::adapter(session.key.harness));
    let lacks = |(name, recorded): &(&String, &String)| {
        os::variable(name).is_none_or(|value| hash(launch, &value) != **recorded)
            && adapter.needs_credential(session, name)
    };
    match launch.credentials.iter().find(lacks) {
        Some((name, _)) => Err(format!(
            "its resumer lacks the session's {name}; release it from a shell that has it"
        )),
        None => Ok(()),
    }
}

/// `text` with the session's credentials blanked out.
pub fn redact(session: &Session, text: &str) -> String {
    let values = session.setup.launch.credentials.keys().filter_map(|name| os::variable(name));
    let values = values.chain(hidden_credential(session.key.harness).map(|(_, value)| value));
    values
        .filter(|value| value.len() >= 8)
        .fold(text.to_owned(), |text, value| text.replace(&value, "[redacted]"))
}
