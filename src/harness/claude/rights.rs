//! Which account a Claude Code session uses, and the flags that it was started with.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde_json::Value;

use crate::core::{Host, Launch, Profile, RunSettings, digest};
use crate::harness::adapter::Source;
use crate::harness::flags::Flags;
use crate::harness::program::{Program, is_aws_key, names_a_secret};
use crate::harness::provider::CLOUD_VARIABLES;
use crate::harness::{json, launch};
use crate::os;

pub const TOKEN: &str = "CLAUDE_CODE_OAUTH_TOKEN";
const API_KEY: &str = "ANTHROPIC_API_KEY";

/// The providers other than Anthropic's own service, by the end of their `CLAUDE_CODE_USE_` variable.
const ON_AWS: &[&str] = &["BEDROCK", "MANTLE", "ANTHROPIC_AWS"];
const ELSEWHERE: &[&str] = &["VERTEX", "FOUNDRY", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY"];

pub const PROGRAM: Program = Program {
    name: "claude",
    folders: &[".local/bin", ".claude/local"],
    upgrade: "update",
    config: ("CLAUDE_CONFIG_DIR", ".claude"),
    account_variables: &[
        &[
            "ANTHROPIC_",
            "CLAUDE_CODE_USE_",
            "CLAUDE_CODE_SKIP_",
            "CLAUDE_CODE_DISABLE_",
            "CLAUDE_CODE_MAX_",
            "CLAUDE_CODE_SUBAGENT_MODEL",
            "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB",
            "CLAUDE_CODE_SHELL_PREFIX",
            "CLAUDE_CODE_RESTRICT",
            "CLAUDE_CODE_SAFE_MODE",
            "CLAUDE_CODE_SIMPLE",
            "CLAUDE_SECURESTORAGE_CONFIG_DIR",
            "DISABLE_AUTOUPDATER",
            "DISABLE_TELEMETRY",
            "DISABLE_ERROR_REPORTING",
            "CLOUD_ML_REGION",
        ],
        CLOUD_VARIABLES,
    ],
    is_credential: |name| {
        name.starts_with("ANTHROPIC_") && names_a_secret(name) || name == TOKEN || is_aws_key(name)
    },
    hidden_credential: Some((TOKEN, &["auth", "status"])),
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    child_variables: &[
        "CLAUDECODE",
        "CLAUDE_PID",
        "CLAUDE_PROJECT_DIR",
        "CLAUDE_EFFORT",
        "CLAUDE_ENV_FILE",
        "CLAUDE_PLUGIN_ROOT",
        "CLAUDE_PLUGIN_DATA",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_CHILD_NOTES_DIR",
        "CLAUDE_CODE_SESSION_ATTENDED",
        "CLAUDE_CODE_MESSAGING_SOCKET",
        "CLAUDE_CODE_MESSAGING_TOKEN",
    ],
    is_shared: false,
};

/// Hooks report the mode, the model, the effort and the agent as they are at present, so those flags
/// are dropped.
const FLAGS: Flags = Flags {
    restricting: "--disallowedTools... --disallowed-tools... --tools... --restricted --strict-mcp-config --safe-mode --bare \
        --disable-slash-commands --setting-sources= --settings= --max-budget-usd= --max-turns= --no-chrome",
    kept: "--add-dir... --agents= --allowedTools... --allowed-tools... --allow-dangerously-skip-permissions \
        --append-system-prompt= --append-system-prompt-file= --system-prompt= --system-prompt-file= \
        --system-prompt-snapshot= --exclude-dynamic-system-prompt-sections --autocompact= --betas... --brief --chrome \
        --fallback-model= --json-schema= --mcp-config... --plugin-dir= --plugin-url= --max-thinking-tokens= --thinking=",
    dropped: "--agent= --effort= --model= --permission-mode= --dangerously-skip-permissions --allow-account-switch \
        --ax-screen-reader --bg --background -c --continue -d? --debug? --debug-file= --debug-to-stderr --desktop --file... \
        --fork-session --forward-subagent-text --from-pr? --ide --include-hook-events --include-partial-messages \
        --input-format= --output-format= -n= --name= --permission-prompts= --permission-prompt-tool= -p --print \
        --prompt-suggestions? --remote-control? --remote-control-session-name-prefix= --replay-user-messages -r? --resume? \
        --resume-session-at= --session-id= --teleport? --tmux --verbose -w? --worktree? --enable-auth-status \
        --thinking-display=",
    barred: "--no-session-persistence --cloud? --environment=",
};

pub fn profile(permission_mode: Option<String>) -> Profile {
    let asks = permission_mode
        .as_deref()
        .map(|mode| matches!(mode, "default" | "manual" | "acceptEdits" | "plan"));
    Profile { permission_mode, asks, ..Profile::default() }
}

pub fn note(settings: &mut RunSettings, source: Source) {
    let launch = &mut settings.launch;
    if let Some(process) = settings.process.filter(|_| source == Source::Hook) {
        FLAGS.note_from_process(launch, PROGRAM.name, process.id);
        launch::note_hidden_credential(launch, &PROGRAM, process.id);
    }
    // A headless run uses an API key whenever it has one. A window uses it only with the user's consent.
    let asks_for_consent = source != Source::Hook || settings.host == Host::Terminal;
    if let Some(key) = os::variable(API_KEY).filter(|_| asks_for_consent) {
        match consent(launch, &key) {
            Consent::Given if source != Source::Warmup => {}
            Consent::Given | Consent::Unasked if !has_subscription(launch) => {}
            Consent::Unasked if source != Source::Warmup => {
                launch.obstacle = Some(format!(
                    "there is both a sign-in and an {API_KEY}, and nothing tells which of them is meant"
                ));
            }
            _ => drop(launch.credentials.remove(API_KEY)),
        }
    }
    let uses_aws = uses_any(launch, ON_AWS);
    launch::note_endpoint(launch, &|name| uses_aws || !name.starts_with("AWS_"));
}

/// Whether one of these providers is turned on. Other variables that begin like theirs choose tools.
fn uses_any(launch: &Launch, providers: &[&str]) -> bool {
    launch.environment.iter().any(|(name, value)| {
        let is_on =
            ["1", "true", "yes", "on"].iter().any(|it| value.trim().eq_ignore_ascii_case(it));
        is_on && name.strip_prefix("CLAUDE_CODE_USE_").is_some_and(|it| providers.contains(&it))
    })
}

enum Consent {
    Given,
    Refused,
    Unasked,
}

/// Claude Code's own state, which is beside its configuration directory unless that was moved.
fn state_path(launch: &Launch) -> Utf8PathBuf {
    match launch.environment.contains_key(PROGRAM.config.0) {
        true => launch.config_dir.join(".claude.json"),
        false => launch.config_dir.with_file_name(".claude.json"),
    }
}

/// One field of that file. It can be megabytes long and is read at each prompt, so it is searched a
/// piece at a time, and only the field is parsed.
fn state_field<T: serde::de::DeserializeOwned>(launch: &Launch, name: &str) -> Option<T> {
    const PIECE: u64 = 32 << 10;
    let (mut file, key) = (File::open(state_path(launch)).ok()?, format!("\"{name}\":"));
    let mut piece = Vec::with_capacity(PIECE as usize);
    let mut read_at = |start, piece: &mut Vec<u8>| {
        piece.clear();
        file.seek(SeekFrom::Start(start)).ok()?;
        (&file).take(PIECE).read_to_end(piece).ok().filter(|length| *length > 0)
    };
    // The pieces overlap, so that none cuts the key in two.
    for start in (0..).step_by(PIECE as usize - key.len()) {
        read_at(start, &mut piece)?;
        if let Some(found) = memchr::memmem::find(&piece, key.as_bytes()) {
            read_at(start + (found + key.len()) as u64, &mut piece)?;
            break;
        }
    }
    serde_json::Deserializer::from_slice(&piece).into_iter().next()?.ok()
}

/// Claude Code remembers each answer by the end of the key.
fn consent(launch: &Launch, key: &str) -> Consent {
    let answers: Value = state_field(launch, "customApiKeyResponses").unwrap_or_default();
    let has = |list: &str| {
        answers[list]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .any(|end| !end.is_empty() && key.trim().ends_with(end))
    };
    if has("approved") {
        Consent::Given
    } else if has("rejected") {
        Consent::Refused
    } else {
        Consent::Unasked
    }
}

/// Whether the user has declined the API key in this process's environment for use in a window.
pub fn declined_key(settings: &RunSettings) -> bool {
    settings.host == Host::Terminal
        && settings.launch.credentials.contains_key(API_KEY)
        && os::variable(API_KEY)
            .is_some_and(|key| matches!(consent(&settings.launch, &key), Consent::Refused))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Account {
    account_uuid: String,
    organization_uuid: Option<String>,
}

fn has_subscription(launch: &Launch) -> bool {
    launch.config_dir.join(".credentials.json").exists()
        || launch.credentials.contains_key(TOKEN)
        || state_field::<Account>(launch, "oauthAccount").is_some()
}

/// A token's refresh leaves the account as it is.
pub fn sign_in(launch: &Launch) -> Option<String> {
    let has_other_sign_in = [API_KEY, "ANTHROPIC_AUTH_TOKEN", TOKEN]
        .iter()
        .any(|name| launch.credentials.contains_key(*name))
        || uses_any(launch, ON_AWS)
        || uses_any(launch, ELSEWHERE);
    let account: Account = (!has_other_sign_in).then(|| state_field(launch, "oauthAccount"))??;
    Some(digest(account.account_uuid + &account.organization_uuid.unwrap_or_default()))
}

/// Claude Code takes a variable that is under `env` in its settings from there by itself.
pub fn needs_credential(settings: &RunSettings, name: &str) -> bool {
    let (launch, project) = (&settings.launch, settings.directory.join(".claude"));
    let named = launch.flags.iter().skip_while(|it| !it.starts_with("--settings")).take(2);
    let named = named.map(|it| settings.directory.join(it.trim_start_matches("--settings=")));
    let usual = [
        launch.config_dir.join("settings.json"),
        project.join("settings.json"),
        project.join("settings.local.json"),
    ];
    let is_in_settings = || {
        usual
            .into_iter()
            .chain(named)
            .any(|path| json::read::<Value>(&path).is_some_and(|it| it["env"][name].is_string()))
    };
    (!is_aws_key(name) || uses_any(launch, ON_AWS)) && !is_in_settings()
}
