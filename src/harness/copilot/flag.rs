//! The flag that turns extensions on, in the text of Copilot's `settings.json`. Copilot's own
//! `config` command would drop the file's comments.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::harness::json;

const GROUP: &str = "enabledFeatureFlags";
const FLAG: &str = "EXTENSIONS";
pub const NAME: &str = "enabledFeatureFlags.EXTENSIONS";

/// Comments and trailing commas, and nothing more, are what Copilot allows.
const AS_COPILOT_READS: ParseOptions =
    ParseOptions { allow_trailing_commas: true, ..json::WITH_COMMENTS };

/// The flag's value, if it is set.
pub fn read(text: &str) -> Result<Option<bool>> {
    let settings = CstRootNode::parse(text, &AS_COPILOT_READS)?.to_serde_value();
    match &settings.unwrap_or_default()[GROUP][FLAG] {
        Value::Null => Ok(None),
        value => value.as_bool().map(Some).with_context(|| format!("{NAME} is not true or false")),
    }
}

/// `text` with the flag set to `value`, or else without it.
pub fn with(text: &str, value: Option<bool>) -> Result<String> {
    let root = CstRootNode::parse(text, &AS_COPILOT_READS)?;
    let settings = root.object_value_or_create().context("it is not a JSON object")?;
    let group = settings.object_value_or_create(GROUP);
    let group = group.with_context(|| format!("its \"{GROUP}\" is not an object"))?;
    match (group.get(FLAG), value) {
        (Some(flag), Some(value)) => flag.set_value(value.into()),
        (None, Some(value)) => _ = group.append(FLAG, value.into()),
        (Some(flag), None) => flag.remove(),
        (None, None) => {}
    }
    if let Some(unused) = settings.get(GROUP).filter(|_| is_empty(&group)) {
        unused.remove();
    }
    Ok(root.to_string())
}

fn is_empty(object: &CstObject) -> bool {
    object.properties().is_empty() && !object.children().iter().any(CstNode::is_comment)
}

/// Whether the file holds nothing, not even a comment.
pub fn is_bare(text: &str) -> bool {
    serde_json::from_str::<Value>(text).is_ok_and(|it| it == serde_json::json!({}))
}
