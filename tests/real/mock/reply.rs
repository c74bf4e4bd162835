//! HTTP answers.

use std::fmt::Display;
use std::io::Cursor;

use serde_json::Value;
use tiny_http::{Header, Response};

pub struct Reply(pub Response<Cursor<Vec<u8>>>);

impl Reply {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self(Response::from_data(body).with_status_code(status)).with("content-type", content_type)
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub fn stream(events: &[Value]) -> Self {
        let frame = |event: &Value| {
            format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())
        };
        Self::new(200, "text/event-stream", events.iter().map(frame).collect::<String>())
    }

    pub fn with(self, header: &str, value: impl Display) -> Self {
        Self(self.0.with_header(Header::from_bytes(header, value.to_string()).unwrap()))
    }

    /// Adds one of the headers in which Anthropic describes a subscription's usage.
    pub fn with_unified(self, name: &str, value: impl Display) -> Self {
        self.with(&format!("anthropic-ratelimit-unified-{name}"), value)
    }
}
