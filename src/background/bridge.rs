//! The bridge: a child of an open harness that hands its mail to our plugin, one JSON line each.
//!
//! It reads no state and sleeps without a timer. Its lease is how others know that the window has
//! a way in.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use crate::core::Harness;
use crate::store::Store;
use crate::{harness, os};

pub fn run(store: &Store, harness: Harness, process: u32) -> Result<()> {
    // Our own headless run is no window.
    if os::variable(harness::OWN_RUN).is_some() {
        return Ok(());
    }
    let inbox = store.bridge(&harness::adapter(harness).window(process, &os::current_dir()?));
    // What is there already was meant for an earlier process with this id.
    if !inbox.is_held() {
        inbox.collect()?;
    }
    // A reloaded plugin's new bridge waits for the old one to go.
    let Some(lease) = inbox.claim(Some(Duration::from_secs(5)))? else { return Ok(()) };
    let own_inbox = inbox.clone();
    std::thread::spawn(move || {
        os::wait_for_harness(process);
        own_inbox.clear();
        std::process::exit(0);
    });

    let (mut stdout, mut mail) = (std::io::stdout(), format!("{}\n", json!({ "type": "ready" })));
    while stdout.write_all(mail.as_bytes()).and_then(|()| stdout.flush()).is_ok() {
        if !inbox.has_mail() {
            lease.bell.wait(None, None);
        }
        mail = inbox.collect()?;
    }
    Ok(())
}
