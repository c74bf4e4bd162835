//! The duties that one resumer does for all, so that the others can sleep until their jobs are due.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use crate::app::App;
use crate::core::{SessionKey, keeps_awake, seconds};
use crate::os;
use crate::store::{self, Holder, JobMark, Lease, Stage, Store};

/// How often the lookout wakes.
pub const ROUND: Duration = Duration::from_secs(45);

pub struct Lookout {
    _lease: Lease,
    /// `Some(None)` if we tried to keep the machine awake and could not, so as not to try each round.
    awake: Option<Option<os::Awake>>,
    seen: Conditions,
    last_round: Option<Duration>,
}

/// What the sleeping resumers set their timers by. If it changes, they must be woken.
#[derive(Clone, Copy)]
struct Conditions {
    settings_saved: Option<Timestamp>,
    /// The wall clock less the time awake. It moves when the clock is set or the machine sleeps.
    clock_offset: Timestamp,
}

impl Conditions {
    fn now(store: &Store) -> Self {
        let clock_offset = Timestamp::now().checked_sub(os::awake_time()).unwrap_or_default();
        Self { settings_saved: store::modified(&store.config_path()), clock_offset }
    }
}

impl Lookout {
    /// Makes this resumer the lookout, unless another is.
    pub fn claim(store: &Store) -> Option<Self> {
        let lease = store.lookout().claim(Some(Duration::ZERO)).ok()??;
        Some(Self { _lease: lease, awake: None, seen: Conditions::now(store), last_round: None })
    }

    pub fn look_around(&mut self, app: &App) {
        let (store, now) = (&app.store, Conditions::now(&app.store));
        let clock_moved =
            now.clock_offset.duration_since(self.seen.clock_offset).abs() > seconds(5);
        let has_changed = clock_moved || now.settings_saved != self.seen.settings_saved;
        let is_due =
            self.last_round.is_none_or(|last| os::awake_time().saturating_sub(last) > ROUND / 2);
        if has_changed {
            self.seen = now;
            app.ring_all();
        } else if !is_due && self.awake.is_some() {
            return;
        }
        let moving: Vec<_> = store.job_marks().filter(|it| it.stage != Stage::Held).collect();
        self.keep_awake(app, &moving);
        // The first round comes as resumers are starting or leaving, and would only find that.
        if is_due && self.last_round.replace(os::awake_time()).is_some() {
            let sessions: BTreeSet<SessionKey> = moving.into_iter().map(|it| it.session).collect();
            if sessions.iter().any(|key| store.resumer(key).holder() == Holder::Nobody) {
                app.start_patrol();
            }
        }
    }

    fn keep_awake(&mut self, app: &App, moving: &[JobMark]) {
        let first_due = moving.iter().map(|it| it.due).min();
        if keeps_awake(first_due, os::on_mains_power, &app.context()) {
            self.awake.get_or_insert_with(os::Awake::begin);
        } else {
            self.awake = None;
        }
    }
}

/// A resumer that is leaving calls this, so that another becomes the lookout if there is none.
pub fn find_successor(store: &Store) {
    if !store.lookout().is_held() {
        let inboxes = store.job_marks().map(|it| store.resumer(&it.session));
        inboxes.filter(store::Inbox::is_held).take(2).for_each(|inbox| inbox.ring());
    }
}
