//! What cases expect of the jobs and of the provider's requests.

use serde_json::Value;

use super::machine::Machine;
use crate::clock::{LATENESS, PATIENCE, eventually, now, soon};
use crate::mock::{MARK, Request};

#[track_caller]
pub fn text(value: &Value) -> &str {
    let Some(text) = value.as_str() else { panic!("{value} is not text") };
    text
}

#[track_caller]
pub fn id(row: &Value) -> &str {
    text(&row["id"])
}

/// The prompt of each turn, with "continue" for ours.
pub fn story(requests: &[Request]) -> Vec<&str> {
    let first_steps = requests.iter().filter(|it| it.step == 0 && !it.is_compaction());
    first_steps.map(|it| if it.is_ours() { "continue" } else { it.prompt.trim_end() }).collect()
}

impl Machine {
    /// Waits until a job is in `state`, and returns it.
    #[track_caller]
    pub fn job(&self, state: &str) -> Value {
        self.job_where(state, |_| true)
    }

    #[track_caller]
    pub fn job_where(&self, state: &str, fits: impl Fn(&Value) -> bool) -> Value {
        let find = || self.list("jobs").into_iter().find(|job| job["state"] == state && fits(job));
        eventually(&format!("a job that is {state}"), now() + PATIENCE, find)
    }

    /// Waits until this job is in `state`, and returns it as it is then.
    #[track_caller]
    pub fn becomes(&self, job: &Value, state: &str) -> Value {
        self.job_where(state, |it| it["id"] == job["id"])
    }

    /// Runs `add`, and returns the job that it made of the prompt.
    #[track_caller]
    pub fn add(&self, arguments: &[&str]) -> Value {
        let before = self.list("jobs");
        self.ac(&[&["add"], arguments].concat());
        let is_new = |job: &Value| before.iter().all(|old| old["id"] != job["id"]);
        let job = self.list("jobs").into_iter().find(|job| job["kind"] == "prompt" && is_new(job));
        job.expect("the prompt is listed")
    }

    #[track_caller]
    pub fn armed(&self, session: &str) {
        let is_armed = |it: &Value| it["id"] == session && it["state"] != "off";
        soon("the session to be armed", || self.list("sessions").iter().any(is_armed));
    }

    /// Waits for `count` requests from `since` on.
    #[track_caller]
    pub fn requests(&self, since: f64, count: usize) -> Vec<Request> {
        eventually(&format!("{count} requests"), now().max(since) + PATIENCE, || {
            Some(self.mock.since(since)).filter(|all| all.len() >= count)
        })
    }

    /// Waits for the first request from `since` on that `fits`.
    #[track_caller]
    pub fn request(&self, since: f64, fits: impl Fn(&Request) -> bool) -> Request {
        let find = || self.mock.since(since).into_iter().find(&fits);
        eventually("a request", now().max(since) + PATIENCE, find)
    }

    /// Asserts that there are `count` requests from `since` on, and no more before `until`.
    #[track_caller]
    pub fn expect_only(&self, since: f64, count: usize, until: f64) {
        let requests = eventually("time to pass", until, || {
            Some(self.mock.since(since)).filter(|all| all.len() > count || now() >= until)
        });
        assert_eq!(requests.len(), count, "{requests:#?}");
    }

    /// Asserts that nothing is sent for a reset.
    #[track_caller]
    pub fn expect_silence(&self, reset: f64) {
        self.expect_only(reset, 0, reset + self.margin() + LATENESS);
    }

    pub fn margin(&self) -> f64 {
        self.variables.get("AC_PAD_SEC").map_or(15.0, |seconds| seconds.parse().unwrap())
    }

    /// Waits for a job that is planned for exactly the margin after the reset, and returns it. Its
    /// first plan may come from the limit's message, which gives only the minute.
    #[track_caller]
    pub fn job_due_after(&self, reset: f64) -> Value {
        self.job_where("scheduled", |job| {
            let due = chrono::DateTime::parse_from_rfc3339(text(&job["due"])).unwrap();
            due.timestamp() as f64 == reset + self.margin()
        })
    }

    /// Waits for our continuation, which must be the first request after the reset, and on time.
    #[track_caller]
    pub fn continuation(&self, reset: f64) -> Request {
        let request = self.request(reset, |it| !it.is_compaction());
        assert!(request.prompt.contains(MARK), "{request:?}");
        let delay = request.at - reset - self.margin();
        assert!((0.0..=LATENESS).contains(&delay), "it came {delay:.1} s after the margin");
        request
    }

    #[track_caller]
    pub fn resumers_leave(&self) {
        soon("the resumers to leave", || self.processes("resume").is_empty());
    }
}
