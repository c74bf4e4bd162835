//! Which account an OpenCode session uses, and the flags that it was started with.

use serde_json::Value;

use super::product::Product;
use crate::core::{Profile, RunSettings, digest};
use crate::harness::adapter::Source;
use crate::harness::flags::Flags;
use crate::harness::json;
use crate::harness::program::is_provider_key;

/// Each message reports its agent, model and variant, so those flags are dropped.
const FLAGS: Flags = Flags {
    restricting: "--pure",
    kept: "--auto --no-auto --yolo --dangerously-skip-permissions",
    dropped: "--print-logs --log-level= --port= --hostname= --mdns --no-mdns --mdns-domain= --cors... -m= --model= \
        -c --continue -s= --session= --fork --prompt= --agent= --variant= --mini --replay --no-replay --replay-limit= \
        --command= --format= -f... --file... --title? --dir= --cwd= --thinking --no-thinking --share -i --interactive \
        -p= --password= -u= --username=",
    barred: "--attach=",
};

pub fn note(product: &Product, settings: &mut RunSettings, source: Source) {
    let launch = &mut settings.launch;
    if let Some(process) = settings.process.filter(|_| source == Source::Hook) {
        FLAGS.note_from_process(launch, product.program.name, process.id);
    }
    launch.restricted |= launch.environment.contains_key(product.permission_variable);
}

/// The stored sign-in of the session's provider. Tokens are refreshed, so they are no part of it.
/// Eight digits tell accounts apart, and tell nothing about a key.
pub fn sign_in(product: &Product, settings: &RunSettings) -> Option<String> {
    let provider = settings.profile.provider.as_ref()?;
    let stored: Value = json::read(&product.data_dir(&settings.launch).join("auth.json"))?;
    let entry = stored.get(provider)?;
    let lasting = ["type", "accountId", "enterpriseUrl", "key"]
        .map(|field| entry[field].as_str().unwrap_or_default());
    Some(digest(lasting.join("\n"))[..8].to_owned())
}

/// Keys are named after their provider, and a session needs no other provider's.
pub fn needs_credential(settings: &RunSettings, name: &str) -> bool {
    let provider = settings.profile.provider.as_deref().unwrap_or_default().to_uppercase();
    let maker = provider.split('-').next().unwrap_or_default();
    let other_name = match maker {
        "AMAZON" => "AWS",
        "GOOGLE" => "GEMINI",
        "MOONSHOTAI" => "MOONSHOT",
        "ZAI" | "ZHIPUAI" => "ZHIPU",
        _ => maker,
    };
    !is_provider_key(name) || name.contains(maker) || name.contains(other_name)
}

/// A mode is an agent. Users define their own, so whether one exists is checked where it is to run.
pub fn profile_for(
    product: &Product,
    mode: Option<&str>,
    model: Option<&str>,
) -> Result<Profile, String> {
    let agent = mode.map(str::trim).map(|mode| {
        let built_in = product.agents.iter().find(|it| it.eq_ignore_ascii_case(mode));
        (*built_in.unwrap_or(&mode)).to_owned()
    });
    if let Some(agent) = agent.as_ref().filter(|it| !it.starts_with(char::is_alphanumeric)) {
        return Err(format!(
            "\"{agent}\" is not the name of an agent, such as {}.",
            product.agents.join(" or ")
        ));
    }
    let Some(model) = model.map(str::trim) else {
        return Ok(Profile { agent, ..Profile::default() });
    };
    let named = model
        .split_once('/')
        .filter(|(provider, id)| provider.starts_with(char::is_alphanumeric) && !id.is_empty());
    let (provider, id) = named.ok_or_else(|| {
        format!(
            "\"{model}\" is not of the form PROVIDER/MODEL. To list the models, run: {} models",
            product.program.name
        )
    })?;
    Ok(Profile {
        agent,
        provider: Some(provider.to_owned()),
        model: Some(id.to_owned()),
        ..Profile::default()
    })
}
