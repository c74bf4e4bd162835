//! From format 1 to format 2, as JSON. A file that is not really of format 1 comes out as something
//! that does not parse, and is then treated as damaged.

use jiff::Timestamp;
use serde_json::{Value, json};

pub fn unchanged(old: Value) -> Value {
    old
}

pub fn accounts(mut old: Value) -> Value {
    for account in old.as_object_mut().into_iter().flat_map(|it| it.values_mut()) {
        *account = with(account, json!({ "asked_at": Timestamp::UNIX_EPOCH, "limits": [] }));
    }
    old
}

pub fn session(old: Value) -> Value {
    // Format 1 sorted the queue by time whenever it read it. Format 2 keeps it in order.
    let mut jobs: Vec<_> = old["jobs"].as_array().into_iter().flatten().collect();
    let is_waiting =
        |job: &Value| job["state"] == "scheduled" || job["state"].get("held").is_some();
    jobs.sort_by_key(|job| is_waiting(job).then(|| job["due"].as_str()?.parse::<Timestamp>().ok()));
    let queue = json!({
        "jobs": jobs.into_iter().map(job).collect::<Vec<_>>(),
        "run": old["run"],
        "watched_to": old["watched_to"],
    });
    let conversation = (old["key"]["id"] != "warmup").then(|| conversation(&old));
    with(
        &old,
        json!({ "settings": settings(&old["setup"]), "conversation": conversation, "queue": queue }),
    )
}

/// `old` with the fields of `new` added. The parser passes over those that format 2 does not have.
fn with(old: &Value, new: Value) -> Value {
    let fields = |value: &Value| value.as_object().cloned().unwrap_or_default();
    fields(old).into_iter().chain(fields(&new)).collect()
}

fn settings(old: &Value) -> Value {
    let process = old["process"]
        .is_u64()
        .then(|| json!({ "id": old["process"], "started": old["process_start"] }));
    with(
        old,
        json!({
            "worktree": { "path": old["place"] },
            "launch": with(&old["launch"], json!({ "flags": [], "restricted": false, "endpoint": "" })),
            "process": process,
            "host": if old["attended"] == true { "terminal" } else { "script" },
        }),
    )
}

fn conversation(old: &Value) -> Value {
    let presence = match &old["closed"] {
        Value::Null => json!("open"),
        at if old["headless"] == true => json!({ "headless": at }),
        at => json!({ "closed": at }),
    };
    let (turn_was, stop_was) = (&old["turn"], &old["stop"]);
    json!({
        "presence": presence,
        "arming": old["arming"],
        "ancestry": "fresh",
        "turn": turn_was.is_object().then(|| turn(turn_was)),
        "past_turns": old["past_turns"],
        "stop": stop_was.is_object().then(|| stop(stop_was, turn_was["stopped"] == true)),
        "streak": old["streak"],
        "blind_waits": old["blind_waits"],
        "tokens": old["tokens"],
        "read_to": old["read_to"],
        "automatic_prompts": [],
        "stalled_agents": [],
        "warned_of_approval": false,
    })
}

fn turn(old: &Value) -> Value {
    let is = |flag: &str| old[flag] == true;
    let origin = match () {
        () if is("counted") => {
            if old["job"].is_null() {
                "native"
            } else {
                "continuation"
            }
        }
        () if !old["job"].is_null() => "queue",
        () if is("aside") => "notice",
        () if is("prompted") => "person",
        () => "unseen",
    };
    let state = match (&old["report"], &old["ended"]) {
        (Value::Null, Value::Null) => json!("running"),
        (Value::Null, at) => {
            json!({ "ended": { "at": at, "how": if is("stopped") { "stopped" } else { "healthy" } } })
        }
        (report, _) => {
            let failure = with(
                &report["failure"],
                json!({ "scope": { "unstated": null }, "site": "request" }),
            );
            json!({ "failing": with(report, json!({ "failure": failure })) })
        }
    };
    let progress = if is("worked") { "answered" } else { "unanswered" };
    with(old, json!({ "number": 1, "origin": origin, "progress": progress, "state": state }))
}

fn stop(old: &Value, is_of_latest_turn: bool) -> Value {
    let is = |flag: &str| old[flag] == true;
    let status = match old["fate"].as_str() {
        Some("open") if is("orphaned") => json!("orphaned"),
        Some("moved_on") => json!(if is("lifted") { "taken_up" } else { "superseded" }),
        _ => old["fate"].clone(),
    };
    let native = match old["own_wait"].as_str() {
        Some("prompt") => "will_prompt",
        Some("retry") if !is("lifted") => "will_retry",
        _ => "none",
    };
    let hand_off = old["hand_off"].get("to").map(|to| json!({ "taken": to["successor"] }));
    with(
        old,
        json!({
            "turn": u8::from(is_of_latest_turn),
            "refusal": { "site": "request", "scope": { "unstated": null }, "timing": old["timing"] },
            "standing": if is("lifted") { "over" } else if is("provisional") { "provisional" } else { "confirmed" },
            "status": status,
            "native": native,
            "hand_off": hand_off.unwrap_or(old["hand_off"].clone()),
            "accepted_at": old["affirmed"],
            "fallbacks": { "tried": 0, "notes": [] },
            "neighbours_told": [],
        }),
    )
}

fn job(old: &Value) -> Value {
    let is = |flag: &str| old[flag] == true;
    let daily = old["work"]["warmup"]["daily"].as_str();
    let parked = match &old["copies"] {
        count if *count == 0 => json!("none"),
        count if is("withdrawn") => json!({ "stuck": count }),
        count => json!({ "copies": count }),
    };
    let is_asap = old["due"] == old["asked"] && old["work"].get("prompt").is_some();
    with(
        old,
        json!({
            "kind": if old["work"] == "stand_in" { json!("native_continuation") } else { old["work"].clone() },
            "due": { (if is_asap { "asap" } else { "at" }): old["due"] },
            "repeat": daily.map(|at| json!({ "at": at, "new_session": false })),
            "after_limit": if is("follow_up") || old["work"] == "stand_in" { "continue" } else { "stop" },
            "exemption": if is("forced") { "everything" } else if is("any_size") { "context_size" } else { "none" },
            "parked": parked,
        }),
    )
}
