//! Reading a session through `opencode export`, since its database is no interface of OpenCode's.

use std::process::Stdio;
use std::time::Duration;

use camino::Utf8Path;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::product::Product;
use super::wire::{Message, Part, SessionInfo};
use crate::core::RunSettings;
use crate::harness::history::{self, Entry};
use crate::harness::{json, launch};
use crate::os;

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
struct Heading {
    info: SessionInfo,
}

#[derive(Deserialize)]
struct Conversation {
    messages: Vec<Exported>,
}

#[derive(Deserialize)]
struct Exported {
    info: Message,
    parts: Vec<Part>,
}

fn export<T: DeserializeOwned>(product: &Product, settings: &RunSettings, id: &str) -> Option<T> {
    // OpenCode exits without waiting for a pipe to take a long export.
    let file = tempfile::NamedTempFile::new().ok()?;
    let mut command =
        launch::question(&settings.launch, product.program, &settings.directory).ok()?;
    command
        .args(["export", "--pure", id])
        .stdin(Stdio::null())
        .stdout(file.reopen().ok()?)
        .stderr(Stdio::null());
    let mut child = os::detach(&mut command).spawn().ok()?;
    let _deadline = os::Deadline::new(&child, PATIENCE);
    child.wait().ok()?;
    json::read(Utf8Path::from_path(file.path())?)
}

pub fn info(product: &Product, settings: &RunSettings, id: &str) -> Option<SessionInfo> {
    export::<Heading>(product, settings, id).map(|it| it.info)
}

pub fn history(product: &Product, settings: &RunSettings, id: &str) -> Vec<Entry> {
    let messages =
        export::<Conversation>(product, settings, id).map(|it| it.messages).unwrap_or_default();
    messages.into_iter().filter(|it| !it.info.is_summary()).flat_map(entries).collect()
}

fn entries(message: Exported) -> Vec<Entry> {
    let speaker = if message.info.role == "user" { Entry::User } else { Entry::Agent };
    let of_part = |part: Part| match part.r#type.as_str() {
        "text" if !part.synthetic && !part.text.trim().is_empty() => vec![speaker(part.text)],
        "tool" => history::of_tool_call(&part.tool, &part.state.input),
        _ => Vec::new(),
    };
    message.parts.into_iter().flat_map(of_part).collect()
}
