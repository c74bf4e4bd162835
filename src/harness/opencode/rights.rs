//! What an OpenCode session may do: its agent, and the flags that it was started with.

use super::product::Product;
use crate::core::{Profile, RunSettings};
use crate::harness::adapter::Source;
use crate::harness::flags::Flags;
use crate::harness::provider;

/// Each message reports its agent, model and variant, so those flags are dropped. The last two of
/// them are Kilo's.
const FLAGS: Flags = Flags {
    restricting: "--pure",
    kept: "--auto --no-auto --yolo --dangerously-skip-permissions",
    dropped: "--print-logs --log-level= --port= --hostname= --mdns --no-mdns --mdns-domain= --cors... -m= --model= \
        -c --continue -s= --session= --fork --prompt= --agent= --variant= --mini --replay --no-replay --replay-limit= \
        --command= --format= -f... --file... --title? --dir= --cwd= --thinking --no-thinking --share -i --interactive \
        -p= --password= -u= --username= --cloud-fork --worktree=",
    barred: "--attach=",
};

pub fn note(product: &Product, settings: &mut RunSettings, source: Source) {
    let launch = &mut settings.launch;
    if let Some(process) = settings.process.filter(|_| source == Source::Hook) {
        FLAGS.note_from_process(launch, product.program.name, process.id);
    }
    launch.restricted |= launch.environment.contains_key(product.permission_variable);
    for (name, value) in product.run_variables {
        launch.environment.insert((*name).to_owned(), (*value).to_owned());
    }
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
    let listing = format!("{} models", product.program.name);
    let named = model.map(|model| provider::split_model(model, &listing));
    let (provider, model) = named.transpose()?.unzip();
    Ok(Profile { agent, provider, model, ..Profile::default() })
}
