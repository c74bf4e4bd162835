//! What a resumer sees, what it is told to do, and what it reports back.

use jiff::{SignedDuration, Timestamp};

use crate::core::{Ending, Fallback, JobId, SessionKey, TranscriptTail};

/// What can be seen of a session from outside.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionSnapshot {
    pub tail: Option<TranscriptTail>,
    pub reach: Reach,
    /// When our headless run last showed a sign of life, if it is alive.
    pub run_active_at: Option<Timestamp>,
    /// The jobs that are open in an editor.
    pub in_editor: Vec<JobId>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    Closed,
    /// Open, with a way in.
    Inside(Activity),
    /// Open, with no way in at present, for this reason.
    Blocked(String),
    /// Open in a harness that has no way in at all. Only `now` goes, and goes headless.
    Sealed,
}

/// Whether the harness itself says that the session is working.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Idle,
    Busy,
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Sleep until the state changes, or the clock shows `until`. If there is something to watch
    /// that would not wake the resumer, look again after `poll`.
    Wait {
        until: Option<Timestamp>,
        poll: Option<SignedDuration>,
    },
    /// Take a fingerprint of the worktree, and look for the window.
    Survey,
    /// The job is claimed. Send it once the claim is on disk.
    Send(SendRequest),
    /// Take this job's copies back from the harness.
    Withdraw(JobId),
    /// End our headless run, whose job is no longer wanted.
    Terminate,
    /// Find what this finished job did to the worktree.
    Measure(JobId),
    /// Ask the harness how much of the account is used.
    AskUsage,
    /// Write a brief, and move the work to another harness in place of this continuation.
    Transfer(JobId, Fallback),
    Exit,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SendRequest {
    pub job: JobId,
    /// What to send, unless its text is on disk already.
    pub text: Option<String>,
    pub headless: bool,
}

/// What came of a [`Step`].
#[derive(Clone, Debug, PartialEq)]
pub enum Delivery {
    /// `window` is false if the window seems to have gone, though the harness holds the session.
    Surveyed {
        worktree: Option<String>,
        window: bool,
    },
    /// The send was not attempted, for a reason that the user can mend.
    NotSent(JobId, String),
    /// The harness will not take the job, now or later.
    Rejected(JobId, String),
    /// Our headless run has started, as this process.
    Launched(JobId, u32),
    /// That run has made the new session that it was for.
    SessionMade(SessionKey),
    /// That run has exited. The ending is judged from its exit code and output.
    Exited {
        ending: Ending,
        last_message: Option<String>,
        tail: Option<Box<TranscriptTail>>,
    },
    Withdrawn {
        job: JobId,
        succeeded: bool,
    },
    Measured {
        job: JobId,
        diffstat: Option<String>,
    },
}
