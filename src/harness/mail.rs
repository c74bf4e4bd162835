//! What we send to our plugin in an open window, through its bridge: one JSON line each.

use anyhow::Result;
use serde_json::json;

use super::send::Send;
use crate::core::Session;
use crate::core::messages::News;
use crate::store::Inbox;

/// A job: a prompt, or else a slash command.
pub fn job(bridge: &Inbox, send: &Send) -> Result<()> {
    let mut mail = json!({
        "type": "prompt",
        "session": send.session.key().id(),
        "job": send.job.id(),
        "text": send.text,
        "profile": send.profile(),
        "borrowed": send.session.borrowed_model().is_some(),
    });
    if let Some((name, arguments)) = send.slash_command() {
        (mail["type"], mail["name"], mail["text"]) =
            (json!("command"), json!(name), json!(arguments));
    }
    bridge.send(&mail)
}

pub fn show(bridge: &Inbox, session: &Session, news: &News) -> Result<()> {
    let abort = news.abort.then_some(("abort", None));
    let notices = news.notices.iter().map(|text| ("notice", Some(text)));
    let mut mail = abort
        .into_iter()
        .chain(notices)
        .chain(news.footer.iter().map(|text| ("footer", text.as_ref())));
    mail.try_for_each(|(kind, text)| {
        bridge.send(&json!({ "type": kind, "session": session.key().id(), "text": text }))
    })
}
