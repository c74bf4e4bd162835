//! The server, and the controls that a case has over it.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use serde_json::json;
use tiny_http::Server;

use super::answer::Answer;
use super::cursor;
use super::refusal::{Refusal, in_grace};
use super::reply::Reply;
use super::request::Request;
use super::script::{Call, Script};
use crate::clock::{PATIENCE, eventually, now};

/// A refusal that is in force. Its seconds count from the first turn that meets it, so the time
/// that a harness takes to send that turn does not shorten them.
pub struct Limit {
    how: Refusal,
    seconds: i64,
    applies_to: fn(&Request) -> bool,
    reset: OnceLock<i64>,
}

impl Limit {
    /// Waits for a turn to meet the limit, and returns the reset that it was given.
    #[track_caller]
    pub fn reset(&self) -> f64 {
        *eventually("a turn to meet the limit", now() + PATIENCE, || self.reset.get()) as f64
    }
}

#[derive(Default)]
struct State {
    /// Of those that apply to a request, the first decides.
    limits: Vec<Arc<Limit>>,
    /// Limits go on past the resets that they name.
    is_late: bool,
    is_context_full: bool,
    script: Script,
    requests: Vec<Request>,
}

#[derive(Clone)]
pub struct Mock {
    pub url: String,
    state: Arc<Mutex<State>>,
    gate: Arc<OnceLock<()>>,
}

impl Mock {
    pub fn start() -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}", server.server_addr());
        let mock = Self { url, state: Arc::default(), gate: Arc::default() };
        let shared = mock.clone();
        std::thread::spawn(move || {
            for mut http in server.incoming_requests() {
                let mock = shared.clone();
                std::thread::spawn(move || {
                    let reply = mock.serve(Request::read(&mut http));
                    // A harness that was interrupted has hung up.
                    let _ = http.respond(reply.0);
                });
            }
        });
        mock
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, mut request: Request) -> Reply {
        if !request.is_for_a_model() {
            return cursor::reply(&request.path).unwrap_or_else(|| Reply::json(404, &json!({})));
        }
        let mut state = self.state();
        let limit = state.limit_on(&request);
        request.refused = limit.is_some_and(|(how, _)| how != Refusal::Grace);
        state.requests.push(request.clone());
        let is_context_full = request.is_turn() && std::mem::take(&mut state.is_context_full);
        let answer = Answer {
            text: format!("answer {}", state.requests.iter().filter(|it| it.is_turn()).count()),
            call: state.script.call_for(&request),
            context_tokens: if is_context_full { 990_000 } else { 23_000 },
        };
        drop(state);
        match limit {
            Some((Refusal::Grace, reset)) => in_grace(answer.reply(&request), reset),
            Some((how, reset)) => how.reply(&request, reset),
            None => {
                if request.is_turn() && request.prompt.contains("GATED") {
                    self.gate.wait();
                }
                answer.reply(&request)
            }
        }
    }

    pub fn refuse(&self, how: Refusal, seconds: i64) -> Arc<Limit> {
        self.refuse_if(how, seconds, |_| true)
    }

    pub fn refuse_if(
        &self,
        how: Refusal,
        seconds: i64,
        applies_to: fn(&Request) -> bool,
    ) -> Arc<Limit> {
        let limit = Arc::new(Limit { how, seconds, applies_to, reset: OnceLock::new() });
        self.state().limits.push(Arc::clone(&limit));
        limit
    }

    /// Names each reset as before, but goes on refusing until [`Self::lift`].
    pub fn be_late(&self) {
        self.state().is_late = true;
    }

    pub fn lift(&self) {
        let mut state = self.state();
        state.limits.clear();
        state.is_late = false;
    }

    /// Lets the answers go that prompts with the word GATED have been waiting for.
    pub fn open_gate(&self) {
        self.gate.set(()).expect("the gate opens once");
    }

    /// Has the model make `call` when a prompt contains `word`.
    pub fn on(&self, word: &'static str, call: Call) {
        self.state().script.0.push((word, call));
    }

    /// Has the next answer say that the context is full.
    pub fn fill_context(&self) {
        self.state().is_context_full = true;
    }

    /// The conversations' requests from `at` on.
    pub fn since(&self, at: f64) -> Vec<Request> {
        self.state().requests.iter().filter(|it| it.is_turn() && it.at >= at).cloned().collect()
    }

    /// The requests that belong to no conversation: titles, probes and warm-ups.
    pub fn asides(&self) -> Vec<Request> {
        self.state().requests.iter().filter(|it| !it.is_turn()).cloned().collect()
    }

    pub fn prompts(&self) -> Vec<String> {
        self.since(0.0).into_iter().map(|request| request.prompt).collect()
    }
}

impl State {
    /// The refusal that a request meets, and its reset.
    fn limit_on(&self, request: &Request) -> Option<(Refusal, i64)> {
        let limit = self.limits.iter().find(|limit| {
            let has_reset = limit.reset.get().is_some_and(|reset| request.at >= *reset as f64);
            // A quota probe that came before the turn would be told another reset than the turn.
            let has_begun =
                limit.how != Refusal::Grace || request.is_turn() || limit.reset.get().is_some();
            let applies = limit.how.covers(request) && (limit.applies_to)(request);
            has_begun && (self.is_late || !has_reset) && applies
        })?;
        let from_now = request.at as i64 + limit.seconds;
        let reset = match request.is_turn() {
            true => *limit.reset.get_or_init(|| from_now),
            false => *limit.reset.get().unwrap_or(&from_now),
        };
        Some((limit.how, reset))
    }
}
