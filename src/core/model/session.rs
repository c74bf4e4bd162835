//! The unit that is saved and loaded: a queue, the conversation that it feeds, and how that runs.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::{
    Armed, Conversation, Detour, DetourStage, Due, HandOff, Hold, Job, JobId, JobKind, JobState,
    NativeWait, Origin, Queue, RunSettings, SessionKey, StalledAgent, Standing, Stop, Timeline,
    Turn, TurnId, TurnState, hours,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Session {
    key: SessionKey,
    #[schemars(with = "String")]
    created: Timestamp,
    settings: RunSettings,
    /// Absent for warm-ups, and for a job that has yet to start its new session.
    conversation: Option<Conversation>,
    queue: Queue,
    timeline: Timeline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SessionState {
    Off,
    On,
    Scheduled,
    Capped,
}

impl Session {
    pub fn new(
        key: SessionKey,
        settings: RunSettings,
        conversation: Option<Conversation>,
        now: Timestamp,
    ) -> Self {
        let (queue, timeline) = (Queue::new(now), Timeline::default());
        Self { key, created: now, settings, conversation, queue, timeline }
    }

    pub fn key(&self) -> &SessionKey {
        &self.key
    }

    pub fn created(&self) -> Timestamp {
        self.created
    }

    pub fn settings(&self) -> &RunSettings {
        &self.settings
    }

    pub fn conversation(&self) -> Option<&Conversation> {
        self.conversation.as_ref()
    }

    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    pub fn turn(&self) -> Option<&Turn> {
        self.conversation()?.turn()
    }

    pub fn live_turn(&self) -> Option<&Turn> {
        self.turn().filter(|turn| turn.is_live())
    }

    pub fn stop(&self) -> Option<&Stop> {
        self.conversation()?.stop()
    }

    pub fn last_stop(&self) -> Option<&Stop> {
        self.conversation()?.last_stop()
    }

    pub fn armed(&self) -> Option<&Armed> {
        self.conversation()?.armed()
    }

    pub fn moved_to(&self) -> Option<&SessionKey> {
        self.conversation()?.moved_to()
    }

    pub fn priority(&self) -> i32 {
        self.armed().map_or(0, |armed| armed.priority)
    }

    pub fn stalled_agents(&self) -> &[StalledAgent] {
        self.conversation().map_or(&[], Conversation::stalled_agents)
    }

    pub fn tokens(&self) -> Option<u64> {
        self.conversation()?.tokens()
    }

    pub fn streak(&self) -> u8 {
        self.conversation().map_or(0, Conversation::streak)
    }

    pub fn detour(&self) -> Option<&Detour> {
        self.conversation()?.detour()
    }

    pub fn native_wait(&self) -> NativeWait {
        self.last_stop().map_or(NativeWait::None, Stop::native)
    }

    pub fn is_open(&self) -> bool {
        self.conversation().is_some_and(|it| it.closed_at().is_none())
    }

    pub fn may_go_headless(&self) -> bool {
        self.conversation().is_none_or(Conversation::may_go_headless)
    }

    /// The name shared by all sessions that take their slots from one pool.
    pub fn account(&self) -> String {
        let RunSettings { launch, profile, .. } = &self.settings;
        let provider = profile.provider.as_ref().map(|name| format!(" ({name})"));
        format!("{} {}{}", self.key.harness, launch.config_dir, provider.unwrap_or_default())
    }

    pub fn shares_account_with(&self, other: &Self) -> bool {
        self.key.harness == other.key.harness
            && self.settings.launch.config_dir.as_str() == other.settings.launch.config_dir.as_str()
            && self.settings.profile.provider == other.settings.profile.provider
    }

    /// The fallback model that our jobs go to at present, if any.
    pub fn borrowed_model(&self) -> Option<&str> {
        self.detour().filter(|it| it.stage == DetourStage::Active).map(|it| it.model.as_str())
    }

    /// The model that its next request goes to, if known.
    pub fn model(&self) -> Option<&str> {
        self.borrowed_model().or(self.settings.profile.model.as_deref())
    }

    pub fn state(&self) -> SessionState {
        if self.stop().is_some_and(Stop::is_capped) {
            SessionState::Capped
        } else if self.queue.continuation().is_some_and(|it| *it.kind() == JobKind::Continuation) {
            SessionState::Scheduled
        } else if self.armed().is_some() {
            SessionState::On
        } else {
            SessionState::Off
        }
    }

    /// Whether it is armed, or has jobs pending.
    pub fn expects_a_send(&self) -> bool {
        self.armed().is_some() || self.queue.has_pending()
    }

    /// The same, or its latest turn is a job's. That turn gets a continuation if it proves to have
    /// met a limit, even if the job already counts as done.
    pub fn may_get_a_send(&self) -> bool {
        self.expects_a_send() || self.turn().is_some_and(|turn| turn.job().is_some())
    }

    /// Whether the latest turn is the one that the stop refused.
    pub fn turn_is_stopped(&self) -> bool {
        self.stop().zip(self.turn()).is_some_and(|(stop, turn)| stop.turn() == turn.number())
    }

    /// Whether `id` is that of a turn in which the model is still at work.
    pub fn is_mid_turn(&self, id: &TurnId) -> bool {
        let at_work = |turn: &Turn| turn.id() == id && turn.unconfirmed_failure().is_none();
        id.is_some() && self.live_turn().is_some_and(at_work)
    }

    /// The job that the latest turn is running.
    pub fn running_job(&self) -> Option<&Job> {
        self.queue.job(self.turn()?.job()?).filter(|job| job.is_running())
    }

    /// The job that has been cancelled, though the model is still at work on it in the window.
    pub fn cancelled_mid_turn(&self) -> Option<&JobId> {
        let turn =
            self.live_turn().filter(|_| self.queue.run().is_none() && !self.turn_is_stopped());
        let job = self.queue.job(turn?.job()?)?;
        matches!(job.state(), JobState::Cancelled(_)).then(|| job.id())
    }

    /// Whether we interrupt that turn. One in which a person has written since is theirs.
    pub fn aborts_cancelled_turn(&self) -> bool {
        self.key.harness.traits().can_abort
            && self.cancelled_mid_turn().is_some()
            && self.turn().is_some_and(|turn| turn.origin() != Origin::Person)
    }

    /// Whether the harness will continue the stopped work by itself, unless we stop it.
    pub fn harness_will_continue(&self) -> bool {
        self.is_open() && self.stop().is_some_and(|it| it.is_open() && it.native().is_pending())
    }

    /// The earliest that `job` may go: its own time, any delay, and the end of the stop.
    pub fn earliest(&self, job: &Job) -> Timestamp {
        let own = job.due().time();
        if job.is_forced() {
            return own;
        } else if job.fallback().is_some() {
            return job.delay().map_or(own.min(job.asked()), |delay| delay.until);
        }
        // A time that the user chose after the stop outranks our guess at an unnamed reset.
        let outranked = |stop: &Stop| {
            matches!(job.due(), Due::At(_))
                && stop.timing().reset().is_none()
                && stop.at() < job.asked()
        };
        let stop =
            self.stop().filter(|it| job.is_continuation() || it.is_limit() && !outranked(it));
        let waits = [stop.map(|it| it.timing().ready_at), job.delay().map(|it| it.until)];
        let own = (!job.is_continuation() || stop.is_none()).then_some(own);
        waits.into_iter().chain([own]).flatten().max().unwrap_or_default()
    }

    /// The stop whose end `job` is waiting for, as opposed to a later time of its own.
    pub fn stop_before(&self, job: &Job) -> Option<&Stop> {
        self.stop().filter(|stop| match job.due() {
            Due::At(at) => job.is_continuation() || at <= stop.timing().ready_at,
            Due::Asap(_) => true,
        })
    }

    /// Since when the harness has been free to take up `job`, which it is not while a turn runs.
    pub fn free_since(&self, job: &Job, now: Timestamp) -> Timestamp {
        let turn_ended = self.turn().map(|turn| turn.ended().map_or(now, |(at, _)| at));
        turn_ended.unwrap_or_default().max(job.since())
    }

    pub fn needs_resumer(&self) -> bool {
        let is_watched = |job: &Job| {
            job.is_moving()
                || job.needs_withdrawing()
                || matches!(
                    job.hold(),
                    Some(Hold::NoWayIn(_) | Hold::BrokenSettings(_) | Hold::Editing(_))
                )
        };
        // While a hand-off may yet lift, the resumer stays, as it has the session's environment.
        let stop_needs_a_look = |stop: &Stop| {
            matches!(stop.hand_off(), HandOff::Tentative(_) | HandOff::Lifting(..))
                && self.queue.has_pending()
                || self.queue.continuation().is_some() && stop.worktree().is_none()
        };
        self.queue.run().is_some()
            || self.turn().is_some_and(|turn| {
                matches!(turn.state(), TurnState::Failing(_) | TurnState::Finishing)
            })
            || self.stop().is_some_and(stop_needs_a_look)
            || self.queue.jobs().iter().any(is_watched)
    }

    /// Whether a plain `list` has any business with it.
    pub fn is_active(&self, now: Timestamp) -> bool {
        let recent = |at: Timestamp| now.duration_since(at) < hours(24);
        let last_heard = self.turn().map_or(self.created, Turn::active_at);
        let is_on_watch = self.is_open()
            || self.may_go_headless() && recent(last_heard.max(self.queue.watched_to()));
        self.needs_resumer()
            || self.queue.jobs().iter().any(|job| !job.is_finished() || job.is_news(now))
            || self.armed().is_some() && is_on_watch
            || self
                .stop()
                .is_some_and(|it| (it.is_open() || it.is_capped()) && recent(it.timing().ready_at))
    }

    /// A job id that this session has not used.
    pub fn unused_job_id(&self, now: Timestamp) -> JobId {
        let mut ids = (0..).map(|n| JobId::from_seed(&format!("{} {now} {n}", self.key)));
        ids.find(|id| self.queue.job(id).is_none()).expect("the range is endless")
    }

    /// The same queue, for the conversation that its job has just started.
    pub fn into_conversation(self, key: SessionKey, conversation: Conversation) -> Self {
        Self { key, conversation: Some(conversation), ..self }
    }

    pub fn set_settings(&mut self, settings: RunSettings) {
        self.settings = settings;
    }

    pub fn conversation_mut(&mut self) -> Option<&mut Conversation> {
        self.conversation.as_mut()
    }

    pub fn queue_mut(&mut self) -> &mut Queue {
        &mut self.queue
    }

    pub fn timeline_mut(&mut self) -> &mut Timeline {
        &mut self.timeline
    }

    pub fn turn_mut(&mut self) -> Option<&mut Turn> {
        self.conversation_mut()?.turn_mut()
    }

    pub fn last_stop_mut(&mut self) -> Option<&mut Stop> {
        self.conversation_mut()?.last_stop_mut()
    }

    pub fn stop_mut(&mut self) -> Option<&mut Stop> {
        self.last_stop_mut().filter(|stop| stop.standing() != Standing::Over)
    }

    pub fn job_mut(&mut self, id: &JobId) -> Option<&mut Job> {
        self.queue.job_mut(id)
    }

    /// Changes the conversation, if there is one.
    pub fn edit_conversation(&mut self, change: impl FnOnce(&mut Conversation)) {
        if let Some(conversation) = &mut self.conversation {
            change(conversation);
        }
    }

    /// Changes the stop that the conversation has not got past, if there is one.
    pub fn edit_stop(&mut self, change: impl FnOnce(&mut Stop)) {
        if let Some(stop) = self.stop_mut() {
            change(stop);
        }
    }

    pub fn edit_job(&mut self, id: &JobId, change: impl FnOnce(&mut Job)) {
        if let Some(job) = self.job_mut(id) {
            change(job);
        }
    }

    pub fn begin_turn(&mut self, id: TurnId, origin: Origin, at: Timestamp) {
        if let Some(unfinished) = self.live_turn().map(Turn::active_at) {
            self.timeline.end(unfinished);
        }
        self.edit_conversation(|it| _ = it.begin_turn(id, origin, at));
    }
}
