//! Sessions and messages as OpenCode writes them, in events and in exports alike.

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::core::Profile;

#[derive(Deserialize)]
pub struct SessionInfo {
    pub id: String,
    pub directory: Option<Utf8PathBuf>,
    title: Option<String>,
    agent: Option<String>,
    model: Option<Model>,
    #[serde(default)]
    time: Times,
}

#[derive(Deserialize)]
struct Model {
    #[serde(rename = "providerID")]
    provider: String,
    #[serde(alias = "modelID")]
    id: String,
    variant: Option<String>,
}

/// In milliseconds since 1970.
#[derive(Default, Deserialize)]
struct Times {
    created: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub id: Option<String>,
    pub role: String,
    /// The prompt that it answers.
    #[serde(rename = "parentID")]
    pub parent: Option<String>,
    pub finish: Option<String>,
    pub error: Option<IgnoredAny>,
    agent: Option<String>,
    model: Option<Model>,
    summary: Value,
    tokens: Value,
    time: Times,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Part {
    pub r#type: String,
    pub text: String,
    /// OpenCode or a plugin added it, and the window does not show it.
    pub synthetic: bool,
    pub metadata: Value,
    pub tool: String,
    pub state: ToolState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ToolState {
    pub input: Value,
    pub error: String,
}

fn profile(agent: &Option<String>, model: &Option<Model>) -> Profile {
    let model = model.as_ref();
    Profile {
        agent: agent.clone(),
        provider: model.map(|it| it.provider.clone()),
        model: model.map(|it| it.id.clone()),
        effort: model.and_then(|it| it.variant.clone()),
        ..Profile::default()
    }
}

impl SessionInfo {
    pub fn profile(&self) -> Profile {
        profile(&self.agent, &self.model)
    }

    /// Only its title shows that, and nothing names the original.
    pub fn is_fork(&self) -> bool {
        self.title.as_ref().is_some_and(|title| title.contains("(fork #"))
    }

    /// Whether `message` was copied from the session that this one is a fork of.
    pub fn has_inherited(&self, message: &Message) -> bool {
        self.is_fork() && message.time.created < self.time.created
    }
}

impl Message {
    pub fn profile(&self) -> Profile {
        profile(&self.agent, &self.model)
    }

    /// Whether it is the summary that a compaction wrote.
    pub fn is_summary(&self) -> bool {
        self.summary == true
    }

    /// How many tokens the request after this answer will read.
    pub fn tokens(&self) -> u64 {
        let all = ["/output", "/input", "/cache/read", "/cache/write"];
        let kept = if self.is_summary() { &all[..1] } else { &all };
        kept.iter()
            .filter_map(|path| self.tokens.pointer(path)?.as_u64())
            .fold(0, u64::saturating_add)
    }
}
