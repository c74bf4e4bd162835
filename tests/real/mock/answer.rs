//! A model's answer, in each protocol.

use serde_json::{Value, json};

use super::reply::Reply;
use super::request::Request;

pub struct Answer {
    pub text: String,
    /// A tool's name and input, which are sent in place of the text.
    pub call: Option<(&'static str, Value)>,
    /// How full Anthropic says that the context is.
    pub context_tokens: u32,
}

impl Answer {
    pub fn reply(self, request: &Request) -> Reply {
        if request.is_anthropic() { self.anthropic(request) } else { self.openai(request) }
    }

    fn anthropic(self, request: &Request) -> Reply {
        let id = fastrand::u64(..);
        let mut message = json!({
            "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": request.model(), "content": [],
            "usage": { "input_tokens": 12, "cache_read_input_tokens": self.context_tokens, "output_tokens": 5 },
        });
        if request.body["stream"] != true {
            message["content"] = json!([{ "type": "text", "text": self.text }]);
            message["stop_reason"] = "end_turn".into();
            return Reply::json(200, &message);
        }
        let (block, delta, stop) = match self.call {
            Some((name, input)) => (
                json!({ "type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {} }),
                json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
                "tool_use",
            ),
            None => (
                json!({ "type": "text", "text": "" }),
                json!({ "type": "text_delta", "text": self.text }),
                "end_turn",
            ),
        };
        Reply::stream(&[
            json!({ "type": "message_start", "message": message }),
            json!({ "type": "content_block_start", "index": 0, "content_block": block }),
            json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
            json!({ "type": "content_block_stop", "index": 0 }),
            json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": { "output_tokens": 5 } }),
            json!({ "type": "message_stop" }),
        ])
    }

    fn openai(self, request: &Request) -> Reply {
        let text = if request.prompt.contains("NOTHING") { "" } else { &self.text };
        let id = format!("resp_{}", fastrand::u64(..));
        let response =
            json!({ "id": id, "created_at": request.at as i64, "model": request.model() });
        let mut events = vec![json!({ "type": "response.created", "response": response })];
        let item = match self.call {
            Some((name, input)) => json!({
                "type": "function_call", "call_id": format!("call_{id}"), "name": name, "arguments": input.to_string(),
                "namespace": (name == "spawn_agent").then_some("collaboration"),
            }),
            None => {
                let mut item = json!({ "type": "message", "role": "assistant", "id": format!("msg_{id}"), "content": [] });
                events.extend([
                    json!({ "type": "response.output_item.added", "output_index": 0, "item": item }),
                    json!({ "type": "response.output_text.delta", "item_id": item["id"], "delta": text }),
                ]);
                item["content"] = json!([{ "type": "output_text", "text": text }]);
                item
            }
        };
        let usage = json!({ "input_tokens": 12_000, "output_tokens": 5, "total_tokens": 12_005 });
        events.extend([
            json!({ "type": "response.output_item.done", "output_index": 0, "item": item }),
            json!({ "type": "response.completed", "response": { "id": id, "usage": usage, "output": [item] } }),
        ]);
        Reply::stream(&events)
    }
}
