//! A provider on loopback that speaks Anthropic's and OpenAI's protocols, and refuses on demand.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::machine::now;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    FiveHour,
    Weekly,
    /// A limit that OpenCode waits out by itself.
    RetryAfter,
    /// A limit on which OpenCode gives up at once.
    Forbidden,
    BadCredentials,
    NoCredit,
}

/// A request for a turn of the conversation, as opposed to a title or a quota probe.
#[derive(Clone)]
pub struct Request {
    pub at: f64,
    /// The last thing that the user said.
    pub prompt: String,
    pub refused: bool,
    pub body: Value,
}

#[derive(Default)]
pub struct State {
    /// How to refuse, until when, and what reset to name.
    pub refusal: Option<(Refusal, i64, i64)>,
    /// Answer each prompt with a tool call, and then stop on a limit of this many seconds.
    pub work_then_limit: Option<i64>,
    pub requests: Vec<Request>,
    pub without_tools: Vec<Value>,
}

pub struct Mock {
    pub url: String,
    state: Arc<Mutex<State>>,
}

type Reply = (u16, Vec<(String, String)>, String);

impl Mock {
    pub fn start() -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let mock = Self { url: format!("http://{}", server.server_addr()), state: Arc::default() };
        let state = Arc::clone(&mock.state);
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let state = Arc::clone(&state);
                std::thread::spawn(move || {
                    let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                    let (status, headers, text) = serve(&state, request.url(), body);
                    let mut response = Response::from_string(text).with_status_code(status);
                    for (name, value) in headers {
                        response.add_header(Header::from_bytes(name, value).unwrap());
                    }
                    let _ = request.respond(response);
                });
            }
        });
        mock
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Refuses for `seconds`, and returns the reset.
    pub fn refuse(&self, how: Refusal, seconds: i64) -> f64 {
        let reset = now() as i64 + seconds;
        self.state().refusal = Some((how, reset, reset));
        reset as f64
    }

    /// Names the reset as before, but goes on refusing for `seconds` more.
    pub fn be_late(&self, seconds: i64) {
        self.state().refusal.as_mut().expect("it is refusing").1 += seconds;
    }

    pub fn lift(&self) {
        self.state().refusal = None;
    }

    pub fn since(&self, at: f64) -> Vec<Request> {
        self.state().requests.iter().filter(|request| request.at >= at).cloned().collect()
    }

    pub fn prompts(&self) -> Vec<String> {
        self.since(0.0).into_iter().map(|request| request.prompt).collect()
    }
}

impl std::fmt::Debug for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.1} refused={} {:.90?}", self.at, self.refused, self.prompt)
    }
}

fn text_of(message: &Value) -> Option<&str> {
    let blocks =
        || message["content"].as_array()?.iter().rev().find_map(|block| block["text"].as_str());
    message["content"].as_str().or_else(blocks)
}

fn serve(state: &Mutex<State>, url: &str, body: Value) -> Reply {
    let anthropic = url.split('?').next().is_some_and(|path| path.ends_with("/v1/messages"));
    if !anthropic && !url.ends_with("/responses") {
        return (404, vec![], "{}".to_owned());
    }
    let messages =
        body[if anthropic { "messages" } else { "input" }].as_array().cloned().unwrap_or_default();
    let mut said = messages.iter().rev().filter(|message| message["role"] == "user");
    let after_tool = said.clone().next().is_some_and(|last| text_of(last).is_none());
    let prompt = said.find_map(text_of).unwrap_or_default().to_owned();
    let has_tools =
        |holder: &Value| holder["tools"].as_array().is_some_and(|tools| !tools.is_empty());
    let is_title = !body["text"]["format"].is_null();
    let is_turn = (has_tools(&body) || messages.iter().any(has_tools)) && !is_title;

    let mut state = state.lock().unwrap();
    if let Some(seconds) = state.work_then_limit.filter(|_| is_turn && after_tool) {
        let reset = now() as i64 + seconds;
        state.refusal = Some((Refusal::FiveHour, reset, reset));
    }
    let refusal = state.refusal.filter(|(_, until, _)| now() < *until as f64);
    let tool = match () {
        () if !is_turn || after_tool => None,
        () if prompt.contains("WRITE") => {
            Some(("Write", json!({ "file_path": "written.txt", "content": "x" })))
        }
        () => state.work_then_limit.map(|_| ("Bash", json!({ "command": "echo hi" }))),
    };
    if is_turn {
        state.requests.push(Request {
            at: now(),
            prompt: prompt.clone(),
            refused: refusal.is_some(),
            body: body.clone(),
        });
    } else {
        state.without_tools.push(body.clone());
    }
    let answer = format!("answer {}", state.requests.len());
    drop(state);

    if is_turn && refusal.is_none() && prompt.contains("SLOW") {
        std::thread::sleep(Duration::from_secs(12));
    }
    match refusal {
        Some((how, _, reset)) => refuse(how, reset, anthropic),
        None if anthropic => anthropic_answer(&body, &answer, tool),
        None => openai_answer(&answer),
    }
}

fn pairs(prefix: &str, pairs: &[(&str, &dyn ToString)]) -> Vec<(String, String)> {
    pairs.iter().map(|(name, value)| (format!("{prefix}{name}"), value.to_string())).collect()
}

fn refuse(how: Refusal, reset: i64, anthropic: bool) -> Reply {
    let error = |kind, message| {
        json!({ "type": "error", "error": { "type": kind, "message": message } }).to_string()
    };
    let retry_after = pairs("", &[("retry-after", &(reset - now() as i64))]);
    let weekly = how == Refusal::Weekly;
    let (status, mut headers, body) = match how {
        Refusal::BadCredentials => {
            (401, vec![], error("authentication_error", "Invalid bearer token"))
        }
        Refusal::NoCredit if anthropic => (
            400,
            vec![],
            error(
                "invalid_request_error",
                "Your credit balance is too low to access the Anthropic API.",
            ),
        ),
        Refusal::NoCredit => (429, vec![], error("insufficient_quota", "No quota left.")),
        Refusal::RetryAfter => {
            (429, retry_after, error("rate_limit_error", "This would exceed your rate limit."))
        }
        Refusal::Forbidden => {
            let headers = pairs(
                "anthropic-ratelimit-unified-",
                &[("status", &"rejected"), ("reset", &reset)],
            );
            (
                403,
                headers,
                error("permission_error", "You have reached your usage limit for this period."),
            )
        }
        _ if anthropic => {
            let (claim, window) = if weekly { ("seven_day", "7d") } else { ("five_hour", "5h") };
            let overall = [
                ("status", &"rejected" as &dyn ToString),
                ("reset", &reset),
                ("representative-claim", &claim),
            ];
            let mut headers = pairs("anthropic-ratelimit-unified-", &overall);
            let own = [
                ("status", &"rejected" as &dyn ToString),
                ("reset", &reset),
                ("utilization", &"1.0"),
            ];
            headers.extend(pairs(&format!("anthropic-ratelimit-unified-{window}-"), &own));
            (429, headers, error("rate_limit_error", "This would exceed your rate limit."))
        }
        _ => {
            let minutes = if weekly { 10_080 } else { 300 };
            let window = [
                ("used-percent", &100 as &dyn ToString),
                ("window-minutes", &minutes),
                ("reset-at", &reset),
            ];
            let error = json!({
                "type": "usage_limit_reached", "message": "The usage limit has been reached",
                "plan_type": "plus", "resets_at": reset,
            });
            (429, pairs("x-codex-primary-", &window), json!({ "error": error }).to_string())
        }
    };
    headers.extend(pairs("", &[("content-type", &"application/json")]));
    (status, headers, body)
}

fn stream(events: &[Value]) -> Reply {
    let text = events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()));
    (200, pairs("", &[("content-type", &"text/event-stream")]), text.collect())
}

fn anthropic_answer(request: &Value, answer: &str, tool: Option<(&str, Value)>) -> Reply {
    let id = fastrand::u64(..);
    let mut message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": request["model"], "content": [],
        "usage": { "input_tokens": 12, "cache_read_input_tokens": 23_000, "output_tokens": 5 },
    });
    if request["stream"] != true {
        message["content"] = json!([{ "type": "text", "text": answer }]);
        message["stop_reason"] = "end_turn".into();
        return (200, pairs("", &[("content-type", &"application/json")]), message.to_string());
    }
    let (block, delta, stop) = match tool {
        Some((name, input)) => (
            json!({ "type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
        None => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": answer }),
            "end_turn",
        ),
    };
    stream(&[
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": { "output_tokens": 5 } }),
        json!({ "type": "message_stop" }),
    ])
}

fn openai_answer(answer: &str) -> Reply {
    let id = format!("resp_{}", fastrand::u64(..));
    let content = json!([{ "type": "output_text", "text": answer }]);
    let item = json!({ "type": "message", "role": "assistant", "id": format!("msg_{id}"), "content": content });
    let usage = json!({ "input_tokens": 12_000, "output_tokens": 5, "total_tokens": 12_005 });
    stream(&[
        json!({ "type": "response.created", "response": { "id": id, "created_at": now() as i64, "model": "mock" } }),
        json!({ "type": "response.output_item.added", "output_index": 0, "item": { "type": "message", "role": "assistant", "id": item["id"], "content": [] } }),
        json!({ "type": "response.output_text.delta", "item_id": item["id"], "delta": answer }),
        json!({ "type": "response.output_item.done", "output_index": 0, "item": item }),
        json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
    ])
}
