//! The daily tidying, which a new session's first hook starts in the background.

use anyhow::Result;

use crate::app::App;

pub fn run(app: &App) -> Result<()> {
    // An armed session whose harness crashed would otherwise be loaded by every hook for good.
    app.transact(|tx| {
        let keys: Vec<_> = tx.world.sessions.keys().cloned().collect();
        keys.iter().try_for_each(|key| tx.look(key))
    })?;
    let old = app.store.old_files(jiff::Timestamp::now());
    // A few at a time, so that no hook waits long for the lock.
    old.chunks(100).try_for_each(|files| {
        app.transact(|tx| {
            app.store.prune(&tx.locked, files, &tx.world, tx.cx.now);
            Ok(())
        })
    })
}
