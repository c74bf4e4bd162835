//! Noting where and how a session runs, from what its hooks and a shell command show.

use camino::Utf8Path;

use crate::core::{Event, Harness, Host, Process, RunSettings, Session, Settings, text};
use crate::harness::worktree::move_to;
use crate::harness::{self, HookAction, HookInput, SessionDetails, launch, worktree};
use crate::os;

/// The session's settings with what came with a hook's event. `None` if the event is from a script's
/// process, on a session that a person holds open in another.
pub fn from_hook(
    harness: Harness,
    session: Option<&Session>,
    input: &HookInput,
) -> Option<RunSettings> {
    let (details, was_open) = (&input.details, session.is_some_and(Session::is_open));
    let event = if let HookAction::Event(event) = &input.action { Some(event) } else { None };
    let opens = matches!(event, Some(Event::Opened { .. }));
    let mut settings = session.map(Session::settings).cloned().unwrap_or_default();

    let other_process =
        details.process.is_some() && details.process != settings.process.map(|it| it.id);
    let is_guest = details.host == Some(Host::Script) && settings.host.has_person()
        || matches!(event, Some(Event::Closed(_)));
    if was_open && other_process && is_guest && launch::holder_lives(&settings) == Some(true) {
        return None;
    }
    settings.host = details.host.unwrap_or(settings.host);
    if details.process.is_some() && (other_process || opens) {
        settings.process = details.process.map(|id| Process { id, started: os::start_time(id) });
    }

    // Claude Code leaves a linked worktree as it exits, but the work stays there.
    if !matches!(event, Some(Event::Closed(_))) || settings.directory == "" {
        follow_the_work(&mut settings, details);
    }
    // A session's start can name a wrong transcript, when it is resumed from another directory.
    if settings.transcript.is_none() || !opens {
        settings.transcript = details.transcript.clone().or(settings.transcript.take());
    }
    settings.profile.update(details.profile.clone());

    let adapter = harness::adapter(harness);
    let prompt = if let Some(Event::Prompt(prompt)) = event { Some(prompt) } else { None };
    // A launch with no endpoint was recorded by a version that did not note flags.
    let is_new_launch = other_process
        || opens
        || !was_open && prompt.is_some()
        || settings.launch.endpoint.is_empty();
    if is_new_launch {
        let launch = launch::capture(adapter.program());
        let earlier = std::mem::replace(&mut settings.launch, launch);
        settings.launch.sign_in = earlier.sign_in;
        adapter.note_rights(&mut settings, harness::Source::Hook);
        if let Some(arguments) = &details.arguments {
            adapter.note_arguments(&mut settings.launch, arguments);
        }
        settings.variables.clear();
    }
    take_variables(&mut settings);
    if let Some(prompt) = prompt {
        let title = || text::excerpt(&launch::redact(&settings.launch, &prompt.text), 60);
        settings.title = settings.title.take().or_else(|| Some(title()));
    }
    // The sign-in that counts is the one with which the session last made a request. A fallback
    // model may be another provider's, whose sign-in is not the session's own.
    if prompt.is_some() && session.and_then(Session::borrowed_model).is_none()
        || settings.launch.sign_in.is_none() && matches!(input.action, HookAction::Command { .. })
    {
        settings.launch.sign_in = adapter.sign_in(&settings);
    }
    Some(settings)
}

fn follow_the_work(settings: &mut RunSettings, details: &SessionDetails) {
    let working_in = details.working_in.as_deref();
    if let Some(directory) =
        details.directory.as_deref().or(working_in.filter(|_| settings.directory == ""))
    {
        move_to(settings, directory);
    }
    // An agent that has gone into another worktree works there, though it started elsewhere.
    if let Some(around) =
        working_in.and_then(worktree::around).filter(|it| *it != settings.worktree.path)
    {
        settings.worktree = worktree::of(&around);
    }
}

/// The settings that a session would have if it were started from this shell, in `directory`.
pub fn from_shell(harness: Harness, directory: &Utf8Path, source: harness::Source) -> RunSettings {
    let adapter = harness::adapter(harness);
    let mut settings =
        RunSettings { launch: launch::capture(adapter.program()), ..RunSettings::default() };
    take_variables(&mut settings);
    move_to(&mut settings, directory);
    adapter.note_rights(&mut settings, source);
    settings.launch.sign_in = adapter.sign_in(&settings);
    settings
}

/// Adds the `AC_*` variables of this process to those in force for a session.
pub fn take_variables(settings: &mut RunSettings) {
    for (name, value) in os::variables_where(Settings::is_variable) {
        // A command with a credential in it cannot be saved, and no other may run in its place.
        if name.starts_with("AC_SEND") && launch::redact(&settings.launch, &value) != value {
            settings.launch.obstacle = Some(format!(
                "{name} holds a credential; name the credential's variable in it instead"
            ));
        } else {
            settings.variables.insert(name, value);
        }
    }
}
