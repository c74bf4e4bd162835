//! The bridge: a child of an open harness that hands its mail to our plugin, one JSON line each.
//!
//! It sleeps without a timer, and its lease is how others know that the window has a way in.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::app::App;
use crate::core::say::{self, News};
use crate::core::{Harness, JobId, Session};
use crate::store::Store;
use crate::{harness, os};

pub fn prompt(session: &Session, job: &JobId, text: &str) -> Value {
    let profile = &session.setup.profile;
    json!({ "type": "prompt", "session": session.key.id(), "job": job, "text": text, "profile": profile })
}

fn footer(session: &Session, text: Option<&str>) -> Value {
    json!({ "type": "footer", "session": session.key.id(), "text": text })
}

/// Shows a session's news in its window, if that has a bridge.
pub fn show(store: &Store, session: &Session, news: &News) {
    if news.notices.is_empty() && news.footer.is_none() {
        return;
    }
    let Some(post) = harness::adapter(session.key.harness).bridge(store, session) else { return };
    let notices = news
        .notices
        .iter()
        .map(|text| json!({ "type": "notice", "session": session.key.id(), "text": text }));
    for message in notices.chain(news.footer.iter().map(|text| footer(session, text.as_deref()))) {
        if let Err(error) = post.send(&message) {
            store.log_failure(&format!("{error:#}"));
        }
    }
}

pub fn run(app: &App, harness: Harness, process: u32) -> Result<()> {
    let post = app.store.bridge(&harness::adapter(harness).window(process, &os::current_dir()?));
    // A reloaded plugin's new bridge waits for the old one to go.
    let Some(lease) = post.claim(Duration::from_secs(5))? else { return Ok(()) };
    // What is there already was meant for an earlier process with this id.
    post.collect()?;
    let own_post = post.clone();
    std::thread::spawn(move || {
        os::wait_for_harness(process);
        own_post.clear();
        std::process::exit(0);
    });

    let mut mail = app
        .transact(|tx| {
            let here =
                |it: &&Session| it.key.harness == harness && it.setup.process == Some(process);
            let footers = tx.world.sessions.values().filter(here).map(|session| {
                format!("{}\n", footer(session, say::footer(&tx.world, session, &tx.cx).as_deref()))
            });
            Ok(footers.collect::<String>())
        })
        .unwrap_or_default();
    let mut stdout = std::io::stdout();
    while stdout.write_all(mail.as_bytes()).and_then(|()| stdout.flush()).is_ok() {
        lease.bell.wait(None);
        mail = post.collect()?;
    }
    Ok(())
}
