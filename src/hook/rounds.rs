//! With no daemon, hooks start the work that concerns all sessions, when it is due.

use jiff::Timestamp;

use crate::app::App;
use crate::core::{SessionKey, minutes, seconds};
use crate::store::{self, Partition, Stage};

/// Whether a patrol should follow this hook. `opens` is set if its session has just been opened.
pub fn prepare(app: &App, key: &SessionKey, opens: bool) -> bool {
    let store = &app.store;
    let others_are_active = || store.keys(Partition::Active).any(|it| it != *key);
    let Some(last) = store::modified(&store.patrolled_path()) else {
        // State of format 1 has no index, and this very event may need one.
        if app.note_patrol().is_ok() && others_are_active() {
            let _ = app.patrol([]);
        }
        return false;
    };
    let is_stale =
        Timestamp::now().duration_since(last).abs() > if opens { seconds(5) } else { minutes(5) };
    // Some resumer is always the lookout, so with none they have all been killed.
    let jobs_are_unattended = || {
        !store.lookout().is_held()
            && store.job_marks().any(|it| it.stage != Stage::Held && it.session != *key)
    };
    is_stale && others_are_active() && app.note_patrol().is_ok() || jobs_are_unattended()
}

pub fn sweep_if_due(app: &App) {
    if app.store.take_sweep_turn(Timestamp::now()) {
        app.spawn(&mut app.command(&["sweep"]), None);
    }
}
