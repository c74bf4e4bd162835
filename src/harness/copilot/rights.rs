//! Which account a Copilot session uses, and what it may do.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;

use crate::core::{Launch, RunSettings, digest};
use crate::harness::adapter::Source;
use crate::harness::flags::Flags;
use crate::harness::install::read_settings;
use crate::harness::launch;
use crate::harness::program::Program;
use crate::os;

/// Copilot's permission modes, its plan mode, and its flag that approves every tool but no path or URL.
pub const MODES: &[&str] = &["plan", "manual", "assisted", "allow-all-tools", "allow-all"];

/// Stands for the lack of a custom agent, since a profile keeps what a newer one does not name.
pub const NO_AGENT: &str = "default";

/// Set for extensions, to the id of the Copilot process.
const PARENT: &str = "COPILOT_EXTENSION_PARENT_PID";

/// The variables that choose an account, and that Copilot keeps from its extensions.
const HIDDEN: &[&str] = &[
    "COPILOT_PROVIDER_BASE_URL",
    "COPILOT_PROVIDER_API_KEY",
    "COPILOT_PROVIDER_API_KEY_COMMAND",
    "COPILOT_PROVIDER_BEARER_TOKEN",
    "COPILOT_PROVIDER_HEADERS",
    "COPILOT_GITHUB_TOKEN",
    "GH_TOKEN",
    "GITHUB_TOKEN",
];

/// It keeps these from them too. They say how to use that account.
const HIDDEN_OPTIONS: &[&str] = &[
    "COPILOT_OFFLINE",
    "COPILOT_PROVIDER_TYPE",
    "COPILOT_PROVIDER_WIRE_API",
    "COPILOT_PROVIDER_WIRE_MODEL",
    "COPILOT_PROVIDER_MODEL_ID",
    "COPILOT_PROVIDER_TRANSPORT",
    "COPILOT_PROVIDER_AZURE_API_VERSION",
    "COPILOT_PROVIDER_MAX_PROMPT_TOKENS",
    "COPILOT_PROVIDER_MAX_OUTPUT_TOKENS",
];

pub const PROGRAM: Program = Program {
    name: "copilot",
    folders: &[".local/bin"],
    upgrade: "update",
    config: ("COPILOT_HOME", ".copilot"),
    account_variables: &[&[
        "COPILOT_PROVIDER_",
        "COPILOT_OFFLINE",
        "COPILOT_MODEL",
        "COPILOT_ALLOW_ALL",
        "COPILOT_ASSISTED_APPROVAL",
        "COPILOT_AUTO_",
        "COPILOT_CUSTOM_INSTRUCTIONS_DIRS",
        "COPILOT_GH_HOST",
        "GH_HOST",
    ]],
    is_credential: |name| HIDDEN.contains(&name) && !name.ends_with("_URL"),
    hidden_credential: None,
    session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    child_variables: &[
        PARENT,
        "COPILOT_CLI",
        "COPILOT_CLI_BINARY_VERSION",
        "COPILOT_CLI_DIST_DIR",
        "COPILOT_CLI_RESOLVED_DIST_DIR",
        "COPILOT_LOADER_PID",
        "COPILOT_SDK_PATH",
    ],
    is_shared: false,
};

/// The extension reports the model, the effort, the agent and the modes as they are at present, so
/// those flags are dropped.
const FLAGS: Flags = Flags {
    restricting: "--deny-tool... --deny-url... --available-tools... --excluded-tools... --disable-mcp-server= \
        --disable-builtin-mcps --disallow-temp-dir --max-ai-credits= --secret-env-vars... --sandbox",
    kept: "--allow-all-tools --allow-all-paths --allow-all-urls --allow-tool... --allow-url... --add-dir= --trust-folder \
        --additional-mcp-config= --mcp-github-auth= --enable-mcp-server= --enable-all-github-mcp-tools \
        --add-github-mcp-toolset= --add-github-mcp-tool= --allow-all-mcp-server-instructions --plugin-dir= --context= \
        --auto-tier= --max-autopilot-continues= --enable-memory --no-custom-instructions --no-ask-user --no-auto-update \
        --bash-env? --no-bash-env --disable-client-telemetry --no-remote --no-remote-export --no-sandbox",
    dropped: "--allow-all --yolo --assisted-approval --mode= --plan --autopilot --model= --reasoning-effort= --effort= \
        --agent= -i= --interactive= -p= --prompt= --fleet --attachment= -s --silent -r? --resume? --continue -n= --name= \
        --session-id= -C= -w? --worktree? --banner --screen-reader --plain-diff --no-color --mouse? --no-mouse --log-dir= \
        --log-level= --stream= --output-format= --share? --share-gist --usage-output-file= --experimental \
        --no-experimental --dynamic-retrieval= --extension-sdk-path= --acp --remote --remote-export \
        --no-eager-powershell-resolution",
    barred: "--connect? --environment-host= --environment-compute-id= --config-dir=",
};

pub fn note(settings: &mut RunSettings, source: Source) {
    let parent = os::variable(PARENT).and_then(|id| id.parse().ok());
    let Some(process) = parent.filter(|_| source == Source::Hook) else { return };
    FLAGS.note_from_process(&mut settings.launch, PROGRAM.name, process);
    launch::note_hidden_variables(
        &mut settings.launch,
        &[HIDDEN, HIDDEN_OPTIONS].concat(),
        process,
    );
}

/// The stored sign-in, unless a variable takes its place.
pub fn sign_in(launch: &Launch) -> Option<String> {
    let is_set = |name: &&str| {
        launch.credentials.contains_key(*name) || launch.environment.contains_key(*name)
    };
    if HIDDEN.iter().any(is_set) {
        return None;
    }
    let text = read_settings(&launch.config_dir.join("config.json")).ok()?;
    let config = CstRootNode::parse(&text, &ParseOptions::default()).ok()?.to_serde_value()?;
    let user = &config["lastLoggedInUser"];
    let name = format!("{}\n{}", user["host"].as_str()?, user["login"].as_str()?);
    Some(digest(name)[..8].to_owned())
}
