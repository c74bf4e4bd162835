//! Sessions, their jobs, and each account's usage.

use schemars::JsonSchema;
use serde::Serialize;

use super::job::JobRow;
use super::session::{SessionRow, common_problems};
use super::terminal::wrap;
use super::usage;
use crate::app::Overview;
use crate::core::{Context, SessionState, Trouble, UsageWindow, hours, messages, troubles};
use crate::store::Store;

const HOW_TO_START: &str = "\
No session is armed, and nothing is queued.

  Arm a session by typing in it   /auto-continue   ($auto-continue in Codex)
  Queue a prompt from here        auto-continue add run the tests
  Check the setup                 auto-continue doctor
  See it work                     auto-continue demo";

/// The output of `list --json`.
#[derive(Serialize, JsonSchema)]
pub struct Listing {
    sessions: Vec<ListedSession>,
    jobs: Vec<JobRow>,
    accounts: Vec<AccountRow>,
    /// Mistakes in the settings, and state that could not be read.
    problems: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct ListedSession {
    #[serde(flatten)]
    session: SessionRow,
    /// What needs the user that none of its jobs shows, such as a stop that nothing will resume.
    needs_you: Vec<String>,
    #[serde(skip)]
    job_count: usize,
}

#[derive(Serialize, JsonSchema)]
struct AccountRow {
    /// The harness, its configuration directory, and in OpenCode the provider.
    name: String,
    windows: Vec<UsageWindow>,
}

impl Listing {
    pub fn of(overview: &Overview, store: &Store, all: bool) -> Self {
        let Overview { world, cx, .. } = overview;
        let since = cx.now - hours(24);
        let problems = common_problems(overview, store, since);
        let mut listing =
            Self { sessions: Vec::new(), jobs: Vec::new(), accounts: Vec::new(), problems };
        let mut sessions: Vec<_> = world.sessions().collect();
        sessions.sort_by_key(|session| (&session.settings().worktree.path, session.created()));
        for session in sessions {
            let queue = session.queue();
            let past =
                queue.jobs().iter().filter(|job| job.is_finished() && (all || job.is_news(cx.now)));
            let jobs: Vec<_> = past.chain(queue.in_flight()).chain(queue.waiting()).collect();
            let own =
                troubles(session, since).into_iter().filter(|it| !matches!(it, Trouble::Job(_)));
            let needs_you: Vec<_> =
                own.map(|it| messages::trouble(world, session, &it, cx)).collect();
            if all
                || !jobs.is_empty()
                || !needs_you.is_empty()
                || session.state() != SessionState::Off
            {
                listing.sessions.push(ListedSession {
                    session: SessionRow::of(session),
                    needs_you,
                    job_count: jobs.len(),
                });
                listing
                    .jobs
                    .extend(jobs.into_iter().map(|job| JobRow::of(world, session, job, cx)));
            }
        }
        for (name, account) in world.accounts() {
            let windows: Vec<_> = account.open_windows(cx.now).copied().collect();
            listing
                .accounts
                .extend((!windows.is_empty()).then(|| AccountRow { name: name.clone(), windows }));
        }
        listing
    }

    /// The same with each prompt whole.
    pub fn with_prompts(mut self, store: &Store) -> Self {
        self.jobs.iter_mut().for_each(|job| job.read_prompt(store));
        self
    }

    pub fn render(&self, cx: &Context) -> String {
        let mut blocks: Vec<_> = self.problems.iter().map(|it| wrap(it, "")).collect();
        let mut jobs = self.jobs.iter();
        for ListedSession { session, needs_you, job_count } in &self.sessions {
            let mut lines = vec![session.render()];
            lines.extend(needs_you.iter().map(|it| wrap(it, "  ")));
            lines.extend(jobs.by_ref().take(*job_count).flat_map(|job| job.render(cx)));
            blocks.push(lines.join("\n"));
        }
        if self.sessions.is_empty() {
            blocks.push(HOW_TO_START.to_owned());
        }
        for AccountRow { name, windows } in &self.accounts {
            let bars = windows.iter().map(|window| usage::bar(window, cx));
            blocks.push(
                [usage::heading(name)].into_iter().chain(bars).collect::<Vec<_>>().join("\n"),
            );
        }
        blocks.join("\n\n")
    }
}
