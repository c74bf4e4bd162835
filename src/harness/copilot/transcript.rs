//! A session's `events.jsonl`.

use camino::{Utf8Path, Utf8PathBuf};

use super::failure;
use super::wire::SessionEvent;
use crate::core::{Ending, Progress, RunSettings, Session, TranscriptTail};
use crate::harness::history::{self, Entry};
use crate::harness::transcript::{ONE_TURN, lines_backwards, lines_forwards};
use crate::harness::worktree;

/// Enough for the few lines with which a session is made or forked.
const FEW_LINES: usize = 16 << 10;

fn events_backwards(path: &Utf8Path, budget: usize) -> impl Iterator<Item = SessionEvent> {
    lines_backwards(path, budget).filter(SessionEvent::is_top_level)
}

pub fn tail(path: &Utf8Path, session: &Session) -> Option<TranscriptTail> {
    let mut tail = TranscriptTail::default();
    let mut has_last = false;
    for SessionEvent { r#type, data, timestamp, .. } in events_backwards(path, ONE_TURN) {
        let ending = match r#type.as_str() {
            "session.error"
                if data.status_code.is_some() || data.error_type.as_deref() == Some("query") =>
            {
                Some(Ending::Failed {
                    failure: failure::read(&data, None, timestamp),
                    worked: None,
                })
            }
            "abort" => Some(Ending::Interrupted),
            "assistant.message" => {
                tail.progress = tail.progress.max(data.progress());
                tail.last_message = tail.last_message.or(data.said());
                data.tool_requests.is_empty().then_some(Ending::Healthy)
            }
            "user.message" => None,
            _ => continue,
        };
        if !std::mem::replace(&mut has_last, true) {
            (tail.active_at, tail.ending) = (timestamp, ending);
        }
        if r#type == "user.message" && data.delivery.as_deref() != Some("steering") {
            let author = data.author(session.settings().host.has_person() && !data.is_marked());
            (tail.turn, tail.prompt) = (data.message_id, Some((timestamp, author, data.content)));
            break;
        }
    }
    if let Some(Ending::Failed { worked, .. }) = &mut tail.ending {
        *worked = Some(tail.progress > Progress::Unanswered);
    }
    if session.queue().run().is_some() {
        // The run's own output has the provider's answer, which the transcript lacks.
        tail.ending.take_if(|ending| matches!(ending, Ending::Failed { .. }));
    } else if session.live_turn().is_some() {
        // This is the turn that the extension has been telling of, under a name of its own.
        (tail.turn, tail.prompt) = (None, None);
    }
    has_last.then_some(tail)
}

pub fn history(path: &Utf8Path) -> Vec<Entry> {
    history::of_transcript(path, |event: SessionEvent| match event.r#type.as_str() {
        _ if !event.is_top_level() => Vec::new(),
        "user.message" if !event.data.is_automatic() => vec![Entry::User(event.data.content)],
        "assistant.message" => {
            let calls = event.data.tool_requests.iter();
            let calls = calls.flat_map(|it| history::of_tool_call(&it.name, &it.arguments));
            event.data.said().map(Entry::Agent).into_iter().chain(calls).collect()
        }
        _ => Vec::new(),
    })
}

pub fn discover(path: Utf8PathBuf, settings: &mut RunSettings) {
    let start = lines_forwards(&path, FEW_LINES).find_map(|event: SessionEvent| event.data.context);
    if let Some(context) = start {
        worktree::move_to(settings, &context.cwd);
    }
    settings.transcript = Some(path);
}

/// The id of the original, if the session has just been made as a fork. Only a notice names it:
/// `Forked from "NAME" (ID) as "NAME (fork)" (ID).`
pub fn forked_from(path: &Utf8Path) -> Option<String> {
    let mut latest = events_backwards(path, FEW_LINES).take_while(|it| it.r#type != "user.message");
    let notice = latest.find(|it| it.data.info_type.as_deref() == Some("fork"))?.data.message;
    let original = notice.strip_prefix("Forked from ")?.split_once(") as ")?.0;
    Some(original.rsplit_once('(')?.1.to_owned())
}
