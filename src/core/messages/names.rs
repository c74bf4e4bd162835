//! What sessions and jobs are called.

use crate::core::text::excerpt;
use crate::core::{Job, JobKind, Session};

/// How the user calls us from a shell.
pub const SHELL: &str = "auto-continue";

/// The project that a session works on.
pub fn project(session: &Session) -> String {
    if session.key().is_warmup() {
        return "warm-up".to_owned();
    }
    let path = &session.settings().worktree.path;
    excerpt(path.file_name().unwrap_or(path.as_str()), 40)
}

/// A session as a person would know it: harness, project, and title or id.
pub fn session(session: &Session) -> String {
    let (key, project) = (session.key(), project(session));
    let harness = key.harness.label();
    match &session.settings().title {
        _ if key.is_warmup() => harness.to_owned(),
        _ if session.conversation().is_none() => format!("{harness} in {project}, a new session"),
        Some(title) => format!("{harness} in {project}, \"{}\"", excerpt(title, 40)),
        None => format!("{harness} in {project}, session {}", key.short()),
    }
}

/// What a job is, in a few words.
pub fn label(job: &Job) -> String {
    let (daily, kind) =
        (if job.repeat().is_some() { "daily " } else { "" }, <&str>::from(job.kind()));
    match job.kind() {
        JobKind::Prompt { preview, .. } => format!("{daily}prompt \"{}\"", excerpt(preview, 40)),
        JobKind::Transfer { from, .. } => format!("transfer from {}", from.harness.label()),
        _ if job.part() > 1 => format!("{kind}, part {}", job.part()),
        _ => format!("{daily}{kind}"),
    }
}
