//! The smallest request that Codex will make.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::rights::PROGRAM;
use crate::core::RunSettings;
use crate::harness::launch;
use crate::os;
use crate::store::{self, Durability};

/// Codex has no one switch for its tools and instructions.
const BARE: [&str; 15] = [
    "features.shell_tool=false",
    "features.goals=false",
    "features.multi_agent=false",
    "features.view_image=false",
    "features.sleep_tool=false",
    "features.image_generation=false",
    "features.plugins=false",
    "features.apps=false",
    "web_search=disabled",
    "agents.enabled=false",
    "skills.include_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "tools.experimental_request_user_input.enabled=false",
    "model_reasoning_effort=low",
];

pub fn arguments(settings: &RunSettings) -> Result<Vec<String>> {
    let directory = &settings.directory;
    let ask = |arguments: &[&str]| {
        let mut codex = launch::question(&settings.launch, &PROGRAM, directory)?;
        anyhow::Ok(serde_json::from_str::<Value>(&os::run(
            codex.args(arguments),
            Duration::from_secs(20),
        )?)?)
    };
    let file = |key: &str, contents: &str| {
        let path = directory.join(key);
        store::replace(&path, contents.as_bytes(), Durability::Atomic)
            .map(|()| format!("{key}={}", json!(path)))
    };

    // The remaining tools come with each model's entry in the catalogue.
    let mut catalogue = ask(&["debug", "models"])?;
    for model in
        catalogue["models"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut)
    {
        model.extend(
            ["tool_mode", "apply_patch_tool_type"].map(|key| (key.to_owned(), Value::Null)),
        );
        model.insert("experimental_supported_tools".to_owned(), json!([]));
    }
    let servers = ask(&["mcp", "list", "--json"])?;
    let servers =
        servers.as_array().into_iter().flatten().filter_map(|server| server["name"].as_str());
    let bare = BARE
        .map(str::to_owned)
        .into_iter()
        .chain(servers.map(|it| format!("mcp_servers.{it}.enabled=false")));
    let files = [
        file("model_catalog_json", &catalogue.to_string())?,
        file("model_instructions_file", "Be brief.")?,
    ];

    let fixed = ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
        .map(str::to_owned);
    let overrides = bare.chain(files).flat_map(|setting| ["-c".to_owned(), setting]);
    Ok(fixed.into_iter().chain(overrides).chain(["-".to_owned()]).collect())
}
