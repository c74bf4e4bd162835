//! State that an earlier version wrote opens whole.

use std::fs;

use auto_continue::core::{Session, SessionKey};
use auto_continue::store::{Partition, Store};
use camino::{Utf8Path, Utf8PathBuf};
use rstest::rstest;
use serde_json::{Value, json};

#[cfg(unix)]
use crate::home::Home;

fn fixture(name: &str) -> Utf8PathBuf {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn saved(path: &Utf8Path) -> Value {
    let file: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    file["saves"].as_array().map_or(&file["state"], |saves| saves.last().unwrap()).clone()
}

/// Each session of the store, with what its file holds.
fn sessions(store: &Store) -> Vec<(Session, Value)> {
    let read = |partition, key: SessionKey| {
        (store.peek(&key).unwrap().unwrap().session, saved(&store.session_path(partition, &key)))
    };
    let of = |partition| store.keys(partition).map(move |key| read(partition, key));
    of(Partition::Active).chain(of(Partition::Idle)).collect()
}

/// `found` may have fields that `expected` lacks.
#[track_caller]
fn assert_has(found: &Value, expected: &Value, path: &str) {
    match (found, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            for (name, field) in fields {
                assert_has(&found[name], field, &format!("{path}.{name}"));
            }
        }
        (Value::Array(found), Value::Array(items)) if found.len() == items.len() => {
            found.iter().zip(items).for_each(|(found, item)| assert_has(found, item, path));
        }
        _ => assert_eq!(found, expected, "{path}"),
    }
}

fn only(old: &Value, names: &str) -> Value {
    let field = |name: &str| (name.to_owned(), old.get(name).unwrap().clone());
    if old.is_null() { Value::Null } else { names.split(' ').map(field).collect() }
}

#[rstest]
#[case("state-1", 5)]
#[case("state-1-waiting", 4)]
fn a_session_of_format_1_keeps_all_that_it_knew(#[case] name: &str, #[case] count: usize) {
    let sessions = sessions(&Store::at(fixture(name)));
    assert_eq!(sessions.len(), count);
    for (session, old) in sessions {
        let (new, setup) = (json!(session), &old["setup"]);
        let has = |pointer: &str, expected: Value| {
            let found = new.pointer(pointer).unwrap_or(&Value::Null);
            assert_has(found, &expected, &format!("{}{pointer}", session.key()));
        };
        has("", only(&old, "key created timeline"));
        has("/settings", only(setup, "title directory transcript profile launch variables"));
        has("/settings/worktree/path", setup["place"].clone());
        has("/settings/process/id", setup["process"].clone());
        has("/settings/process/started", setup["process_start"].clone());
        assert_eq!(setup["attended"], session.settings().host.has_person());
        has("/queue", only(&old, "run watched_to"));
        let old_jobs = old["jobs"].as_array().unwrap();
        assert_eq!(session.queue().jobs().len(), old_jobs.len());
        for old in old_jobs {
            let job = session.queue().job(&old["id"].as_str().unwrap().parse().unwrap()).unwrap();
            let kept = only(old, "state part asked since delay attempts digest tokens");
            assert_has(&json!(job), &kept, job.id().as_str());
            assert_eq!(old["due"], job.due().time().to_string());
            assert_eq!(old["work"]["warmup"]["daily"], json!(job.repeat().map(|it| it.at)));
            assert_eq!(old["work"] == "continuation", job.is_continuation());
            assert_eq!(old["work"]["prompt"], json!(job.kind())["prompt"]);
        }
        if session.key().is_warmup() {
            assert!(session.conversation().is_none());
            continue;
        }
        has("/conversation", only(&old, "arming past_turns streak blind_waits tokens read_to"));
        has("/conversation/turn", only(&old["turn"], "id since active_at job"));
        has("/conversation/stop", only(&old["stop"], "at worktree"));
        has("/conversation/stop/refusal/timing", old["stop"]["timing"].clone());
        assert_eq!(old["closed"], json!(session.conversation().unwrap().closed_at()));
        assert_eq!(old["stop"]["lifted"] == false, session.stop().is_some());
        assert!(session.live_turn().is_none());
    }
}

#[test]
fn a_session_of_format_2_keeps_every_field() {
    let sessions = sessions(&Store::at(fixture("state-2")));
    assert_eq!(sessions.len(), 6);
    for (session, old) in sessions {
        assert_has(&json!(session), &old, session.key().id());
    }
}

#[rstest]
fn accounts_places_and_prompts_are_found(
    #[values("state-1", "state-1-waiting", "state-2")] name: &str,
) {
    let store = Store::at(fixture(name));
    assert_has(&json!(store.peek_accounts()), &saved(&store.root().join("accounts.json")), name);
    let mut prompts = 0;
    for (session, _) in sessions(&store) {
        let is_placed =
            store.sessions_at(&session.settings().worktree.path).contains(session.key());
        assert_eq!(is_placed, session.conversation().is_some());
        for job in session.queue().jobs().iter().filter(|job| job.digest().is_some()) {
            store.verified_prompt(job).unwrap();
            prompts += 1;
        }
    }
    assert_eq!(prompts, auto_continue::store::entries(&store.prompts_dir()).count());
}

/// Puts a fixture in `home` as if it had been written there a moment ago, at its time `then`.
#[cfg(unix)]
fn restore(home: &Home, name: &str, then: jiff::Timestamp) {
    let since = jiff::Timestamp::now().duration_since(then);
    let times = regex_lite::Regex::new(r"20\d\d-\d\d-\d\dT[\d:.]+Z").unwrap();
    for file in home.files(&fixture(name)) {
        let text = fs::read_to_string(&file).unwrap().replace("/home/user", home.path.as_str());
        let moved = times.replace_all(&text, |found: &regex_lite::Captures| {
            (found[0].parse::<jiff::Timestamp>().unwrap() + since).to_string()
        });
        home.write(
            &format!(".auto-continue/{}", file.strip_prefix(fixture(name)).unwrap()),
            &moved,
        );
    }
}

#[cfg(unix)]
#[test]
fn an_upgrade_in_the_middle_of_a_wait_sends_each_job_once_and_keeps_each_hold() {
    let home = Home::new();
    let store = Store::at(fixture("state-1-waiting"));
    let resets =
        sessions(&store).into_iter().filter_map(|(it, _)| Some(it.stop()?.timing().ready_at));
    restore(&home, "state-1-waiting", resets.max().unwrap());
    for project in ["detached", "queued", "handed-off"] {
        home.write(&format!("{project}/file"), "");
    }
    crate::home::eventually("three jobs to be done", || {
        (home.list("jobs").iter().filter(|job| job["state"] == "done").count() == 3).then_some(())
    });
    assert!(home.reason("held").contains("the work moved to"));
    home.settle();
    let mut sent = home.sent();
    let continuation = sent.iter().position(|it| it.starts_with("[auto-continue] "));
    sent.remove(continuation.unwrap());
    assert_eq!(sent, ["first", "second"]);
    assert!(!home.state().join("damaged").exists());
}
