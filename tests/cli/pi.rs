//! What only pi's adapter does.

use auto_continue::core::Harness::Pi;
use auto_continue::core::{Ending, FailureKind};
use auto_continue::harness::adapter;
use rstest::rstest;
use serde_json::{Value, json};

use crate::home::Home;
use crate::wire::{Wire, fixture};

fn captured(name: &str) -> Value {
    fixture(Pi, &format!("{name}.json")).remove(0)
}

fn armed_and_working(home: &Home) -> Wire<'_> {
    let mut wire = Wire::start(home, Pi);
    wire.command("on");
    wire.prompt("work");
    wire
}

#[rstest]
#[case::esc_in_a_request(json!({ "aborted": true, "last": captured("message-aborted") }))]
#[case::esc_in_a_back_off(json!({ "leaf": "context_edit", "last": captured("message-openai-limit") }))]
fn an_interruption_is_no_stop(#[case] settled: Value) {
    let home = Home::new();
    armed_and_working(&home).tell_as_pi("agent_settled", settled);
    assert_eq!((home.list("jobs").len(), &home.list("sessions")[0]["state"]), (0, &json!("on")));
}

#[rstest]
#[case("session_tree", "", "cancelled")]
#[case("session_shutdown", "new", "cancelled")]
#[case("session_shutdown", "fork", "cancelled")]
#[case("session_shutdown", "quit", "held")]
#[case("session_shutdown", "reload", "scheduled")]
fn leaving_a_stopped_session(#[case] hook: &str, #[case] reason: &str, #[case] state: &str) {
    let home = Home::new();
    let wire = armed_and_working(&home);
    wire.limit(3600);
    home.job("scheduled");
    wire.tell_as_pi(hook, json!({ "reason": reason }));
    home.job(state);
}

/// pi would start a new session in its place.
#[test]
fn a_session_whose_file_is_gone_is_not_sent_to() {
    let home = Home::new();
    let wire = Wire::start(&home, Pi);
    wire.close();
    std::fs::remove_file(home.path.join(wire.transcript())).unwrap();
    home.ok(&["add", "work"]);
    assert!(home.reason("failed").contains("pi has no file for it"));
    assert_eq!(home.read("arguments"), "");
}

#[test]
fn a_failed_run_is_judged_by_the_extensions_report_if_there_is_one() {
    let last = captured("message-anthropic-limit");
    let printed = last["errorMessage"].as_str().unwrap();
    let response = captured("response-anthropic-limit");
    let report =
        json!({ "autoContinue": { "answered": true, "last": last, "response": response } });

    let ending = adapter(Pi).judge(false, &format!("{report}\n{printed}\n")).ending;
    let Ending::Failed { failure, worked: Some(true) } = ending else { panic!("{ending:?}") };
    let reset = failure.reset.map(|it| it.at.as_second());
    assert_eq!((failure.kind, reset), (FailureKind::UsageLimit, Some(1_798_905_633)));
    assert!(matches!(
        adapter(Pi).judge(false, printed).ending,
        Ending::Failed { worked: None, .. }
    ));
}

#[rstest]
#[case("notes.md", false)]
#[case("extensions/guard.ts", true)]
fn a_run_is_given_only_the_trust_that_pi_asked_for(#[case] file: &str, #[case] approved: bool) {
    let home = Home::new();
    home.write(&format!("project/.pi/{file}"), "");
    Wire::start(&home, Pi).close();
    home.write("project/.pi/extensions/later.ts", "");
    home.ok(&["add", "work"]);
    home.job("done");
    assert_eq!(home.read("arguments").contains("--approve"), approved);
}

#[rstest]
#[case("The engine is currently overloaded, please try again later", None, FailureKind::Transient)]
#[case(
    "This would exceed the rate limit of 30,000 input tokens per minute",
    None,
    FailureKind::Transient
)]
#[case("Rate limit reached (TPM)", None, FailureKind::Transient)]
#[case("Too many concurrent requests", None, FailureKind::Transient)]
#[case("Too many requests. Request id: req_01TpmX", None, FailureKind::UsageLimit)]
#[case("Too many requests", Some("20"), FailureKind::Transient)]
#[case("The engine is currently overloaded", Some("3600"), FailureKind::UsageLimit)]
fn a_429_is_a_limit_unless_it_says_that_it_will_pass(
    #[case] message: &str,
    #[case] retry_after: Option<&str>,
    #[case] kind: FailureKind,
) {
    let mut last = captured("message-anthropic-limit");
    last["errorMessage"] = json!(message);
    let headers = retry_after.map_or(json!({}), |wait| json!({ "retry-after": wait }));
    let response = json!({ "status": 429, "headers": headers });
    let report = json!({ "autoContinue": { "last": last, "response": response } });
    let ending = adapter(Pi).judge(false, &report.to_string()).ending;
    assert!(
        matches!(&ending, Ending::Failed { failure, .. } if failure.kind == kind),
        "{ending:?}"
    );
}
