//! Which account a Codex session uses, and the flags that it was started with.

use std::fs;

use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use crate::core::{Launch, RunSettings, digest};
use crate::harness::adapter::Source;
use crate::harness::flags::Flags;
use crate::harness::program::{Program, is_provider_key};
use crate::harness::provider::CLOUD_VARIABLES;
use crate::harness::{json, launch};
use crate::{os, store};

/// `codex exec` prefers this key to the stored sign-in. A window ignores it.
const EXEC_KEY: &str = "CODEX_API_KEY";

pub const SANDBOXES: [&str; 3] = ["read-only", "workspace-write", "danger-full-access"];

/// How a mode begins that names one of the user's permission profiles.
pub const OWN_PROFILE: &str = "profile ";

pub const PROGRAM: Program = Program {
    name: "codex",
    folders: &[".local/bin"],
    upgrade: "update",
    config: ("CODEX_HOME", ".codex"),
    account_variables: &[
        &[
            "OPENAI_BASE_URL",
            "OPENAI_ORGANIZATION",
            "OPENAI_PROJECT",
            "CODEX_SQLITE_HOME",
            "CODEX_CA_CERTIFICATE",
            "CODEX_OSS_",
        ],
        CLOUD_VARIABLES,
    ],
    is_credential: |name| is_provider_key(name) || name == "CODEX_ACCESS_TOKEN",
    hidden_credential: None,
    session_variable: Some("CODEX_THREAD_ID"),
    child_variables: &["PLUGIN_ROOT", "PLUGIN_DATA"],
    is_shared: true,
};

/// A session remembers its sandbox, its approval policy and its reviewer, and the user may have
/// tightened them since the start, so those flags are dropped.
const FLAGS: Flags = Flags {
    restricting: "--disable=",
    kept: "-c= --config= --enable= --oss --local-provider= -p= --profile= --add-dir= --search \
        --ignore-user-config --ignore-rules --strict-config --dangerously-bypass-hook-trust \
        --output-schema=",
    dropped: "-m= --model= -s= --sandbox= -a= --ask-for-approval= --approve-for-me --full-auto \
        --dangerously-bypass-approvals-and-sandbox --yolo -C= --cd= --worktree -i... --image... \
        --no-alt-screen --no-daemon --remote= --remote-auth-token-env= --last --all \
        --include-non-interactive --thread-source= --cyber-access-program= --skip-git-repo-check \
        --trust --color= --json -o= --output-last-message= --uncommitted --base= --commit= --title=",
    barred: "--ephemeral --cloud --env=",
};

/// The flags that change the configuration, which every subcommand takes.
const OVERRIDES: [&str; 4] = ["-c", "--config", "--enable", "--disable"];

/// The settings that a session remembers, or that we pass as they are at present.
const REMEMBERED: [&str; 6] = [
    "model",
    "model_reasoning_effort",
    "sandbox_mode",
    "default_permissions",
    "approval_policy",
    "approvals_reviewer",
];

/// A turn's mode. A profile of the user's own may deny more than its sandbox shows. The names of
/// the built-in ones begin with a colon, and `read-only` is how the rules know that nothing is written.
pub fn mode_of(sandbox: Option<&str>, profile: Option<&str>) -> Option<String> {
    match profile.filter(|name| !name.starts_with(':') && sandbox != Some("read-only")) {
        Some(name) => Some(format!("{OWN_PROFILE}{name}")),
        None => sandbox.map(str::to_owned),
    }
}

/// The arguments of the Codex process that ran this hook.
pub fn callers_arguments() -> Option<Vec<String>> {
    os::arguments_of(os::calling_process()?)
}

pub fn note(settings: &mut RunSettings, source: Source) {
    let launch = &mut settings.launch;
    if source == Source::Hook {
        note_flags(launch);
    }
    note_provider_keys(launch);
    let ignores_exec_key = match source {
        Source::Hook => settings.host.has_person(),
        Source::Shell | Source::Warmup => launch.config_dir.join("auth.json").exists(),
    };
    if ignores_exec_key && launch.credentials.contains_key(EXEC_KEY) && !is_named(launch, EXEC_KEY)
    {
        launch.credentials.remove(EXEC_KEY);
    }
    let noted = launch.clone();
    launch::note_endpoint(launch, &|name| uses_credential(&noted, name));

    let provider: Vec<_> = flags(launch).filter(|flag| chooses_provider(flag)).collect();
    if !provider.is_empty() {
        launch.endpoint = digest(format!("{}{provider:?}", launch.endpoint))[..8].to_owned();
    }
}

fn note_flags(launch: &mut Launch) {
    let Some(arguments) = callers_arguments() else {
        launch.obstacle = Some("the flags that it was started with could not be read".to_owned());
        return;
    };
    // Anything else may run our hook too, such as a wrapper, and its flags are not Codex's.
    if !arguments.iter().take(2).any(|it| it.contains(PROGRAM.name)) {
        return;
    }
    let arguments = FLAGS.own_arguments(&arguments, PROGRAM.name);
    match arguments.iter().position(|it| it == "app-server") {
        // A server's own flags say how its clients reach it, and give a session no rights.
        Some(at) => {
            FLAGS.note(launch, &arguments[..at]);
            for flag in split(&arguments[at..]).filter(|flag| is_override(flag)) {
                FLAGS.note(launch, flag);
            }
        }
        None => FLAGS.note(launch, arguments),
    }
    let takes_tools_away = |(key, value): (&str, &str)| {
        let is_a_tool = ["features.", "tools.", "mcp_servers.", "web_search"];
        is_a_tool.iter().any(|start| key.starts_with(start))
            && (matches!(value, "false" | "disabled") || key.ends_with("abled_tools"))
    };
    let is_restricted = flags(launch).filter_map(setting).any(takes_tools_away);
    launch.restricted |= is_restricted;
}

/// A provider's `env_key` and `env_http_headers` may name any variables.
fn note_provider_keys(launch: &mut Launch) {
    fn values(table: Option<&Item>) -> impl Iterator<Item = &Item> {
        table.and_then(Item::as_table_like).into_iter().flat_map(|it| it.iter()).map(|it| it.1)
    }
    let mut texts = configurations(launch);
    for (key, value) in flags(launch).filter_map(setting) {
        let quote = if value.starts_with('{') { "" } else { "'" };
        texts.push(format!("{key}={quote}{value}{quote}"));
    }
    for text in texts.iter().filter(|text| text.contains("env_")) {
        let Ok(document) = text.parse::<DocumentMut>() else { continue };
        for provider in values(document.get("model_providers")) {
            let names = values(provider.get("env_http_headers")).chain(provider.get("env_key"));
            names.filter_map(Item::as_str).for_each(|name| launch::note_credential(launch, name));
        }
    }
}

/// The texts of the configuration and of each profile.
fn configurations(launch: &Launch) -> Vec<String> {
    let files =
        store::entries(&launch.config_dir).filter(|it| it.as_str().ends_with("config.toml"));
    files.filter_map(|path| fs::read_to_string(path).ok()).collect()
}

/// Each flag with its value, if it has one.
fn split(arguments: &[String]) -> impl Iterator<Item = &[String]> {
    arguments.chunk_by(|_, next| !next.starts_with('-'))
}

fn flags(launch: &Launch) -> impl Iterator<Item = &[String]> {
    split(&launch.flags)
}

fn name(flag: &[String]) -> &str {
    flag[0].split('=').next().unwrap_or_default()
}

fn is_override(flag: &[String]) -> bool {
    OVERRIDES.contains(&name(flag))
}

/// The key and the value of `-c key=value`.
fn setting(flag: &[String]) -> Option<(&str, &str)> {
    let inline = flag[0].split_once('=').map(|(_, value)| value);
    let value = inline.or(flag.get(1).map(String::as_str));
    let (key, value) =
        value.filter(|_| matches!(name(flag), "-c" | "--config"))?.split_once('=')?;
    Some((key.trim(), value.trim().trim_matches(['"', '\''])))
}

fn chooses_provider(flag: &[String]) -> bool {
    matches!(name(flag), "-p" | "--profile" | "--oss" | "--local-provider")
        || setting(flag)
            .is_some_and(|(key, _)| key.starts_with("model_provider") || key.ends_with("base_url"))
}

/// The session's flags, as `codex exec` takes them.
pub fn exec_flags(launch: &Launch) -> Vec<String> {
    let is_remembered =
        |flag: &[String]| setting(flag).is_some_and(|(key, _)| REMEMBERED.contains(&key));
    let for_exec = |flag: &[String]| match name(flag) {
        "--search" => ["-c", "web_search=live"].map(str::to_owned).to_vec(),
        _ => flag.to_vec(),
    };
    flags(launch).filter(|flag| !is_remembered(flag)).flat_map(for_exec).collect()
}

/// The same for an app server. The error is a flag that decides the account, and that none takes.
pub fn server_flags(launch: &Launch) -> Result<Vec<String>, String> {
    let is_lost = |flag: &&[String]| {
        !is_override(flag) && (chooses_provider(flag) || name(flag) == "--ignore-user-config")
    };
    match flags(launch).find(is_lost) {
        Some(flag) => Err(name(flag).to_owned()),
        None => {
            Ok(split(&exec_flags(launch)).filter(|it| is_override(it)).flatten().cloned().collect())
        }
    }
}

/// Whether the flags, the configuration or a profile name this provider, or this `env_key` of one.
fn is_named(launch: &Launch, name: &str) -> bool {
    launch.flags.iter().chain(&configurations(launch)).any(|text| text.contains(name))
}

/// Codex uses a provider's key only if its configuration names that, or if it has no other sign-in.
pub fn uses_credential(launch: &Launch, name: &str) -> bool {
    if name.starts_with("AWS_") {
        return is_named(launch, "amazon-bedrock") || is_named(launch, name);
    }
    !is_provider_key(name)
        || name.starts_with("CODEX_")
        || name.starts_with("OPENAI_") && !launch.config_dir.join("auth.json").exists()
        || is_named(launch, name)
}

/// A token's refresh leaves the account as it is.
pub fn sign_in(launch: &Launch) -> Option<String> {
    if launch.credentials.keys().any(|name| name.starts_with("CODEX_")) {
        return None;
    }
    let auth: Value = json::read(&launch.config_dir.join("auth.json"))?;
    let account = auth["tokens"]["account_id"].as_str().filter(|_| auth["auth_mode"] != "apikey");
    let member = account.and_then(|_| member_in(auth["tokens"]["id_token"].as_str()?));
    let account = account.or(auth["OPENAI_API_KEY"].as_str())?;
    Some(digest(format!("{account}{}", member.unwrap_or_default()))[..8].to_owned())
}

/// The members of a workspace share its account id, and each has a quota of their own.
fn member_in(token: &str) -> Option<String> {
    let claims = token.split('.').nth(1)?.trim_end_matches('=');
    let claims: Value =
        json::parse(data_encoding::BASE64URL_NOPAD.decode(claims.as_bytes()).ok()?)?;
    Some(claims["https://api.openai.com/auth"]["chatgpt_user_id"].as_str()?.to_owned())
}
