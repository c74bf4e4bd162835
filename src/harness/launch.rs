//! Starting a harness on the account that a session used, whichever shell we were started from.

use std::process::Command;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use super::program::{OWN_RUN, Program, is_network_variable, names_a_secret};
use crate::core::{Launch, RunSettings, Session, digest};
use crate::os;

/// Stands for the hash of a credential that the session had, but that its harness hides from us.
const UNSEEN: &str = "unseen";

/// An address with a password or a query in it is a credential too. A proxy's may have no scheme.
/// The path of a file that holds a secret is not one itself.
fn is_secret(program: &Program, name: &str, value: &str) -> bool {
    let is_address = value.contains("://") || name.to_ascii_uppercase().ends_with("_PROXY");
    let is_path = Utf8Path::new(value).is_absolute()
        && (name.ends_with("_FILE") || name.ends_with("_CREDENTIALS"));
    (program.is_credential)(name)
        || names_a_secret(name) && !is_path
        || is_address && value.contains(['@', '?'])
}

fn hash(launch: &Launch, value: &str) -> String {
    digest(format!("{}{value}", launch.salt))
}

/// The account that this process's environment would give the harness.
pub fn capture(program: &Program) -> Launch {
    let path = os::variable("PATH");
    let mut launch = Launch {
        program: program.find(path.as_deref()),
        config_dir: program.config_dir(),
        salt: format!("{:032x}", fastrand::u128(..)),
        ..Launch::default()
    };
    launch.environment.extend(path.map(|path| ("PATH".to_owned(), path)));
    for (name, value) in os::variables_where(|name| program.keeps(name)) {
        if is_secret(program, &name, &value) {
            launch.credentials.insert(name, hash(&launch, &value));
        } else {
            launch.environment.insert(name, value);
        }
    }
    note_endpoint(&mut launch, &|_| true);
    launch
}

/// Notes a credential that only the harness's configuration shows to be one, if this process has it.
pub fn note_credential(launch: &mut Launch, name: &str) {
    if let Some(value) = os::variable(name) {
        launch.environment.remove(name);
        launch.credentials.insert(name.to_owned(), hash(launch, &value));
    }
}

/// Fingerprints the endpoint and the credentials, by the variables that are `in_use`. Eight digits
/// tell accounts apart, and tell nothing about a key.
pub fn note_endpoint(launch: &mut Launch, in_use: &dyn Fn(&str) -> bool) {
    let chooses = |name: &&String| {
        name.ends_with("_URL") || name.ends_with("_PROFILE") || name.contains("_USE_")
    };
    let names = launch.environment.keys().filter(chooses).chain(launch.credentials.keys());
    let values: Vec<_> = names
        .filter(|name| in_use(name) && !is_network_variable(name))
        .filter_map(|name| os::variable(name))
        .collect();
    launch.endpoint = digest(values.join("\n"))[..8].to_owned();
}

/// Notes whether the harness's process has the credential that it hides from hooks. Its value is
/// not read.
pub fn note_hidden_credential(launch: &mut Launch, program: &Program, process: u32) {
    if let Some((name, _)) =
        program.hidden_credential.filter(|(name, _)| os::has_variable(process, name) == Some(true))
    {
        launch.credentials.entry(name.to_owned()).or_insert(UNSEEN.to_owned());
    }
}

/// The same for a harness that hides several variables, its endpoint among them.
pub fn note_hidden_variables(launch: &mut Launch, names: &[&str], process: u32) {
    for name in names.iter().filter(|name| os::variable(name).is_none()) {
        match os::has_variable(process, name) {
            Some(false) => {}
            Some(true) => {
                launch.credentials.insert((*name).to_owned(), UNSEEN.to_owned());
                launch.endpoint = digest(format!("{}{name}", launch.endpoint))[..8].to_owned();
            }
            None => launch.obstacle = Some("its account's variables could not be seen".to_owned()),
        }
    }
}

/// How many of the variables that the session's harness hid from us this process has.
pub fn count_unseen(launch: &Launch) -> usize {
    let unseen = launch.credentials.iter().filter(|(_, recorded)| *recorded == UNSEEN);
    unseen.filter(|(name, _)| os::variable(name).is_some()).count()
}

/// Whether the process that last held the session is still running, if one is known.
pub fn holder_lives(settings: &RunSettings) -> Option<bool> {
    settings.process.map(|it| os::is_running(it.id) && os::start_time(it.id) == it.started)
}

/// Whether the session is open in a process that is known to be running.
pub fn is_held(session: &Session) -> bool {
    session.is_open() && holder_lives(session.settings()) == Some(true)
}

fn find(launch: &Launch, program: &Program) -> Result<Utf8PathBuf, String> {
    let recorded = launch.program.clone().filter(|program| program.exists());
    let found =
        recorded.or_else(|| program.find(launch.environment.get("PATH").map(String::as_str)));
    found.ok_or_else(|| format!("{} was not found on the session's PATH", program.name))
}

fn is_the_sessions(launch: &Launch, name: &str, value: &str) -> bool {
    launch
        .credentials
        .get(name)
        .is_some_and(|recorded| recorded == UNSEEN || *recorded == hash(launch, value))
}

/// The variables of this process that are, by their hashes, the session's own credentials.
pub fn matching_credentials(launch: &Launch) -> impl Iterator<Item = (&String, String)> {
    let matching = |name: &str| {
        os::variable(name).filter(|it| launch.credentials.get(name) == Some(&hash(launch, it)))
    };
    launch.credentials.keys().filter_map(move |name| Some((name, matching(name)?)))
}

/// Gives `command` the session's configuration and endpoint, and no credential that it lacked.
pub fn prepare<'a>(
    command: &'a mut Command,
    launch: &Launch,
    program: &Program,
) -> &'a mut Command {
    let matters = |name: &str| {
        program.keeps(name) || program.marks_children(name) || launch.credentials.contains_key(name)
    };
    for (name, value) in os::variables_where(matters) {
        if !is_the_sessions(launch, &name, &value) {
            command.env_remove(name);
        }
    }
    command.envs(&launch.environment)
}

/// A command that runs the session's harness in `directory`.
pub fn command(
    launch: &Launch,
    program: &Program,
    directory: &Utf8Path,
) -> Result<Command, String> {
    let mut command = Command::new(find(launch, program)?);
    prepare(&mut command, launch, program).current_dir(directory);
    Ok(command)
}

/// The same for a question to the harness, which is no session that our hooks should record.
pub fn question(
    launch: &Launch,
    program: &Program,
    directory: &Utf8Path,
) -> anyhow::Result<Command> {
    let mut command = command(launch, program, directory).map_err(anyhow::Error::msg)?;
    command.env(OWN_RUN, "question");
    Ok(command)
}

/// The credential that the harness hides from hooks, if this process has it.
pub fn hidden_credential(program: &Program) -> Option<(&'static str, String)> {
    let (name, _) = program.hidden_credential?;
    Some((name, os::variable(name)?))
}

/// If the harness is not signed in without its hidden credential, the session must have had that,
/// and there is no other account to mistake for its own.
pub fn lend_hidden_credential(command: &mut Command, settings: &RunSettings, program: &Program) {
    let Some(((name, value), (_, is_signed_in))) =
        hidden_credential(program).zip(program.hidden_credential)
    else {
        return;
    };
    let check = question(&settings.launch, program, &settings.directory);
    if check
        .is_ok_and(|mut check| os::run(check.args(is_signed_in), Duration::from_secs(20)).is_err())
    {
        command.env(name, value);
    }
}

/// The first of the session's credentials that `is_needed` and that this process lacks.
pub fn lacking_credential(launch: &Launch, is_needed: impl Fn(&str) -> bool) -> Option<&str> {
    let lacks = |name: &&str| {
        os::variable(name).is_none_or(|value| !is_the_sessions(launch, name, &value))
            && is_needed(name)
    };
    launch.credentials.keys().map(String::as_str).find(lacks)
}

/// The values in this process's environment that must not reach a log, longest first.
pub fn secrets(launch: &Launch) -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, value) in os::variables_where(|_| true) {
        let password = value
            .rsplit_once('@')
            .and_then(|(before, _)| Some(before.rsplit_once(':')?.1.to_owned()));
        let is_address = value.contains("://") || is_network_variable(&name);
        secrets.extend(password.filter(|it| is_address && it.len() >= 4 && !it.contains('/')));
        secrets.extend(
            (launch.credentials.contains_key(&name) || names_a_secret(&name))
                .then_some(value)
                .filter(|it| it.len() >= 8),
        );
    }
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}

/// `text` without those values.
pub fn redact(launch: &Launch, text: &str) -> String {
    secrets(launch).iter().fold(text.to_owned(), |text, it| text.replace(it, "[redacted]"))
}
