//! What we send to our plugin in an open window, through its bridge: one JSON line each.

use anyhow::{Context, Result};
use serde_json::json;

use super::send::{Send, Undelivered};
use crate::core::messages::News;
use crate::core::{Activity, Reach, Session};
use crate::store::Inbox;

/// The way into a session whose only way in is a bridge. `is_held` says whether a process has it open.
pub fn reach(session: &Session, bridge: Option<Inbox>, is_held: &dyn Fn() -> bool) -> Reach {
    if bridge.is_some() {
        Reach::Inside(Activity::Unknown)
    } else if is_held() {
        let label = session.key().harness.label();
        Reach::Blocked(format!(
            "the {label} process that holds it has no bridge; it goes when that ends"
        ))
    } else {
        Reach::Closed
    }
}

/// A job: a prompt, or else a slash command.
pub fn job(bridge: Option<Inbox>, send: &Send) -> Result<(), Undelivered> {
    let bridge = bridge.context("its window has just closed")?;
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
    Ok(bridge.send(&mail)?)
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
