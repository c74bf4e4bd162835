//! The files of a new user's HOME.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

pub const HOME: &str = "/tmp/home";
pub const PROJECT: &str = "/tmp/home/project";
pub const OTHER_PROJECT: &str = "/tmp/home/website";
pub const THIRD_PROJECT: &str = "/tmp/home/manual";

/// Here and below, a relative path starts at HOME.
pub fn write(path: &str, text: &str) {
    let path = Path::new(HOME).join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// A missing file reads as empty.
pub fn read(path: &str) -> String {
    fs::read_to_string(Path::new(HOME).join(path)).unwrap_or_default()
}

pub fn append(path: &str, text: &str) {
    write(path, &(read(path) + text));
}

pub fn exists(path: &str) -> bool {
    Path::new(HOME).join(path).symlink_metadata().is_ok()
}

/// Sets one key of a JSON file, which need not exist yet.
pub fn set(path: &str, key: &str, value: Value) {
    let mut file =
        if exists(path) { serde_json::from_str(&read(path)).unwrap() } else { json!({}) };
    file[key] = value;
    write(path, &file.to_string());
}

/// Adds lines to our settings.
pub fn configure(lines: &str) {
    append(".auto-continue/config.toml", &format!("{lines}\n"));
}

/// The paths of all the JSON-lines files under a folder.
pub fn transcripts(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(HOME).join(folder)).into_iter().flatten().flatten();
    let paths = entries.map(|entry| entry.path().to_str().unwrap().to_owned());
    paths
        .flat_map(|path| if path.ends_with(".jsonl") { vec![path] } else { transcripts(&path) })
        .collect()
}

/// What each harness needs in order to start with no questions and no network.
pub fn sign_in(url: &str) {
    let trusted = json!({ "hasTrustDialogAccepted": true });
    let projects = json!({ PROJECT: trusted, OTHER_PROJECT: trusted, THIRD_PROJECT: trusted });
    let claude = json!({ "hasCompletedOnboarding": true, "theme": "dark", "projects": projects });
    write(".claude.json", &claude.to_string());
    let token = json!({
        "accessToken": "made-up", "refreshToken": "made-up", "expiresAt": 4_102_444_800_000_u64,
        "scopes": ["user:inference", "user:profile"], "subscriptionType": "max",
    });
    write(".claude/.credentials.json", &json!({ "claudeAiOauth": token }).to_string());

    let codex = format!(
        r#"model = "gpt-6.2-sol"
model_provider = "mock"
check_for_update_on_startup = false
chatgpt_base_url = "{url}/backend-api/"
analytics.enabled = false
# Otherwise an Enter that closely follows text counts as part of a paste.
disable_paste_burst = true

[features]
daemon_updates = false
enable_request_compression = false
apps = false
remote_plugin = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
experimental_bearer_token = "made-up"
request_max_retries = 0
stream_max_retries = 0

[projects."{PROJECT}"]
trust_level = "trusted"

[projects."{OTHER_PROJECT}"]
trust_level = "trusted"

[projects."{THIRD_PROJECT}"]
trust_level = "trusted"
"#
    );
    write(".codex/config.toml", &codex);

    let options = json!({ "baseURL": format!("{url}/v1"), "apiKey": "made-up" });
    let high = json!({ "high": { "thinking": { "type": "enabled", "budgetTokens": 4321 } } });
    let models = json!({ "usual": {}, "other": { "reasoning": true, "variants": high } });
    let opencode = json!({
        "autoupdate": false, "share": "disabled", "model": "anthropic/usual", "small_model": "anthropic/usual",
        "enabled_providers": ["anthropic", "openai"],
        "provider": {
            "anthropic": { "options": options, "models": models },
            "openai": { "options": options, "models": { "usual": {} } },
        },
    });
    write(".config/opencode/opencode.json", &opencode.to_string());
    // With a plugin present, OpenCode would otherwise try to fetch its typings.
    let dependencies = json!({ "dependencies": { "@opencode-ai/plugin": "*" } });
    write(".config/opencode/package.json", &dependencies.to_string());
    write(
        ".config/opencode/package-lock.json",
        &json!({ "packages": { "": dependencies } }).to_string(),
    );
    write(".config/opencode/node_modules/.keep", "");
}
