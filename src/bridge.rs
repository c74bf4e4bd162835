//! The bridge: a child of an open harness that hands its mail to our plugin, one JSON line each.
//!
//! It reads no state and sleeps without a timer. Its lease is how others know that the window has
//! a way in.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::core::messages::News;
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

pub fn run(store: &Store, harness: Harness, process: u32) -> Result<()> {
    let post = store.bridge(&harness::adapter(harness).window(process, &os::current_dir()?));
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

    let (mut stdout, mut mail) = (std::io::stdout(), format!("{}\n", json!({ "type": "ready" })));
    while stdout.write_all(mail.as_bytes()).and_then(|()| stdout.flush()).is_ok() {
        lease.bell.wait(None, None);
        mail = post.collect()?;
    }
    Ok(())
}
