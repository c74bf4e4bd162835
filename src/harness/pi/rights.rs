//! Which account a pi session uses, and what it may do. pi asks for no approval, so a session's
//! rights are the tools that it has.

use camino::Utf8Path;

use crate::core::{Profile, Progress, RunSettings};
use crate::harness::flags::Flags;
use crate::harness::program::{Program, is_provider_key};
use crate::harness::send::known_mode;
use crate::harness::{provider, tools};

pub const SESSION_DIR: &str = "PI_CODING_AGENT_SESSION_DIR";

pub const MODES: &[&str] = &[DEFAULT, READ_ONLY];

pub const PROGRAM: Program = Program {
    name: "pi",
    folders: &[],
    upgrade: "update",
    config: ("PI_CODING_AGENT_DIR", ".pi/agent"),
    account_variables: &[
        &[SESSION_DIR],
        &[
            "PI_OFFLINE",
            "PI_PACKAGE_DIR",
            "PI_CACHE_RETENTION",
            "AZURE_OPENAI_",
            "CLOUDFLARE_ACCOUNT_ID",
            "CLOUDFLARE_GATEWAY_ID",
        ],
        provider::CLOUD_VARIABLES,
    ],
    is_credential: |name| is_provider_key(name) || TOKENS.iter().any(|(it, _)| *it == name),
    hidden_credential: None,
    session_variable: Some("PI_SESSION_ID"),
    child_variables: &[
        "PI_CODING_AGENT",
        "PI_SESSION_FILE",
        "PI_PROVIDER",
        "PI_MODEL",
        "PI_REASONING_LEVEL",
    ],
    is_shared: false,
};

/// The credentials that are not named like keys, each with its provider.
const TOKENS: [(&str, &str); 3] = [
    ("ANTHROPIC_OAUTH_TOKEN", "anthropic"),
    ("COPILOT_GITHUB_TOKEN", "github-copilot"),
    ("HF_TOKEN", "huggingface"),
];

/// Each event reports the model and the thinking level, and `--agent-dir` sets its variable.
pub const FLAGS: Flags = Flags {
    restricting: "--tools= -t= --exclude-tools= -xt= --no-tools -nt --no-builtin-tools -nbt \
        --no-extensions -ne --no-mcp",
    kept: "--system-prompt= --append-system-prompt= --extension= -e= --skill= --no-skills -ns \
        --prompt-template= --no-prompt-templates -np --no-context-files -nc --session-dir= \
        --approve -a --no-approve -na --offline",
    dropped: "--provider= --model= --models= --thinking= --mode= --print -p --continue -c \
        --resume -r --session= --session-id= --fork= --agent-dir= --name= -n= --theme= \
        --use-theme= --no-themes --tui-mode= --verbose",
    barred: "--api-key= --no-session",
};

/// The flags that name all the tools that a session has.
pub const TOOL_LISTS: [&str; 6] =
    ["--tools", "-t", "--no-tools", "-nt", "--no-builtin-tools", "-nbt"];

const DEFAULT: &str = "default";
const READ_ONLY: &str = "read-only";

/// Whether pi asks before it loads this project's files. If not, it calls the project trusted, though
/// nobody has agreed to whatever may be put there later.
pub fn needs_trust(directory: &Utf8Path) -> bool {
    let guarded =
        "settings.json mcp.json extensions skills prompts themes SYSTEM.md APPEND_SYSTEM.md";
    let folder = directory.join(".pi");
    folder.is_dir() && guarded.split(' ').any(|name| folder.join(name).exists())
}

/// Our name for a set of tools, or else their list.
pub fn mode_of(active: &[String]) -> String {
    let has = |name: &str| active.iter().any(|it| it == name);
    if has("edit") && has("write") && (has("bash") || has("powershell")) {
        DEFAULT.to_owned()
    } else if active.iter().all(|name| tools::progress_of(name) == Progress::Answered) {
        READ_ONLY.to_owned()
    } else {
        active.join(",")
    }
}

/// The value of `--tools` that gives a new session this mode, unless it has all the usual tools.
pub fn limited_tools(profile: &Profile) -> Option<&str> {
    match profile.permission_mode.as_deref()? {
        DEFAULT => None,
        READ_ONLY => Some("read,grep,find,ls"),
        list => Some(list),
    }
}

pub fn needs_credential(settings: &RunSettings, name: &str) -> bool {
    match TOKENS.iter().find(|(it, _)| *it == name) {
        Some((_, owner)) => settings.profile.provider.as_ref().is_none_or(|it| it == owner),
        None => provider::needs_credential(settings, name),
    }
}

pub fn profile_for(mode: Option<&str>, model: Option<&str>) -> Result<Profile, String> {
    let mode = known_mode(mode, MODES)?.unwrap_or(DEFAULT.to_owned());
    let named = model.map(|model| provider::split_model(model, "pi --list-models"));
    let (provider, model) = named.transpose()?.unzip();
    Ok(Profile { provider, model, permission_mode: Some(mode), ..Profile::default() })
}
