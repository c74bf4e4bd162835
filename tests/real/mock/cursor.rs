//! Enough of Cursor's backend for its agent to start a turn, which is always refused on a limit.

use serde_json::json;

use super::reply::Reply;

/// `None` if the path is not one of Cursor's.
pub fn reply(path: &str) -> Option<Reply> {
    let path = path.strip_prefix("/cursor/")?;
    Some(match path.rsplit('/').next()? {
        "exchange_user_api_key" => Reply::json(200, &json!({ "accessToken": "made-up" })),
        "models" => {
            Reply::json(200, &json!({ "items": [{ "id": "mock", "displayName": "mock" }] }))
        }
        "RunSSE" => {
            let error =
                json!({ "code": "resource_exhausted", "message": "You've hit your usage limit" });
            let end = json!({ "error": error }).to_string();
            // The Connect protocol ends a stream with the flag 2, a length and a JSON object.
            let frame = [&[2][..], &(end.len() as u32).to_be_bytes(), end.as_bytes()].concat();
            Reply::new(200, "application/connect+proto", frame)
        }
        _ => Reply::new(200, "application/proto", ""),
    })
}
