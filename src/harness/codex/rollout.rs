//! Finding a session's rollout, and reading from it how the session runs.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::Value;

use super::line::Line;
use super::rights;
use crate::core::{Host, Launch, Profile, RunSettings, Session, UsageWindow, text};
use crate::harness::transcript::{ONE_TURN, lines_backwards, lines_forwards, raw_lines_backwards};
use crate::harness::{json, worktree};
use crate::store;

/// What the first line says of where the session came from.
#[derive(Default, Deserialize)]
pub struct Origin {
    pub forked_from_id: Option<String>,
    pub model_provider: Option<String>,
    /// The name by which a subagent's parent knows it.
    pub agent_path: Option<String>,
}

/// The settings of one turn.
#[derive(Default)]
pub struct TurnSettings {
    pub profile: Profile,
    pub directory: Option<Utf8PathBuf>,
    /// `codex exec` began it.
    pub is_script: bool,
}

pub fn of(session: &Session) -> Option<Utf8PathBuf> {
    let settings = session.settings();
    let search = || session.conversation().and_then(|_| find(&settings.launch, session.key().id()));
    settings.transcript.clone().or_else(search)
}

/// Rollouts are filed by year, month and day.
pub fn find(launch: &Launch, id: &str) -> Option<Utf8PathBuf> {
    let mut days = (0..3).fold(vec![launch.config_dir.join("sessions")], |folders, _| {
        folders.iter().flat_map(|folder| store::entries(folder)).collect()
    });
    days.sort();
    let ending = format!("-{id}.jsonl");
    days.iter()
        .rev()
        .flat_map(|day| store::entries(day))
        .find(|path| path.as_str().ends_with(&ending))
}

pub fn discover(id: &str, settings: &mut RunSettings) {
    let Some(path) = find(&settings.launch, id) else { return };
    let turn = last_recorded_turn(&path);
    if let Some(directory) = &turn.directory {
        worktree::move_to(settings, directory);
    }
    settings.profile.update(turn.profile);
    settings.host = if turn.is_script { Host::Script } else { Host::Terminal };
    let title = |line: Line| Some(text::excerpt(line.user_message()?, 60));
    settings.title =
        settings.title.take().or_else(|| lines_forwards(&path, 1 << 20).find_map(title));
    settings.transcript = Some(path);
}

pub fn origin(path: &Utf8Path) -> Origin {
    #[derive(Deserialize)]
    struct First {
        payload: Origin,
    }
    lines_forwards::<First>(path, 1 << 20).next().map(|line| line.payload).unwrap_or_default()
}

/// The turn that has just begun, whose settings may not all be written yet.
pub fn present_turn(path: &Utf8Path) -> TurnSettings {
    next_turn(&mut lines_backwards(path, ONE_TURN)).unwrap_or_default()
}

/// The latest turn whose settings were written.
pub fn last_recorded_turn(path: &Utf8Path) -> TurnSettings {
    let mut lines = lines_backwards(path, ONE_TURN);
    std::iter::from_fn(|| next_turn(&mut lines))
        .find(|it| it.directory.is_some())
        .unwrap_or_default()
}

fn next_turn(lines: &mut impl Iterator<Item = Line>) -> Option<TurnSettings> {
    let mut turn = TurnSettings::default();
    for line in lines {
        if line.is_start() {
            turn.is_script = line.trigger() == Some("exec");
            turn.profile.agent = line.payload.collaboration_mode_kind;
            return Some(turn);
        } else if line.kind() == "turn_context" && turn.directory.is_none() {
            let it = line.payload;
            turn.directory = it.cwd;
            turn.profile = Profile {
                model: it.model,
                effort: it.effort,
                permission_mode: rights::mode_of(
                    it.sandbox_policy["type"].as_str(),
                    it.active_permission_profile["id"].as_str(),
                ),
                asks: it.approval_policy.map(|policy| policy != "never"),
                ..Profile::default()
            };
        }
    }
    turn.directory.is_some().then_some(turn)
}

/// The account's usage windows after the request that has just ended a turn.
pub fn usage(path: &Utf8Path) -> Vec<UsageWindow> {
    let report = lines_backwards::<Line>(path, 32 << 10).find(|line| line.kind() == "token_count");
    report.map(|line| line.account_windows()).unwrap_or_default()
}

/// The ids of the subagents that the session has lately dealt with.
pub fn subagents(path: &Utf8Path) -> BTreeSet<String> {
    let activity = Finder::new("\"SubAgentActivity\"");
    let lines = raw_lines_backwards(path, 1 << 20).filter(|line| activity.find(line).is_some());
    let id = |line: Value| Some(line["payload"]["item"]["agent_thread_id"].as_str()?.to_owned());
    lines.filter_map(json::parse).filter_map(id).collect()
}

/// The last line that began or ended a turn. A blocked prompt makes a turn too.
pub fn last_boundary(path: &Utf8Path) -> Option<Line> {
    lines_backwards::<Line>(path, ONE_TURN).find(|line| line.is_start() || line.is_end())
}
