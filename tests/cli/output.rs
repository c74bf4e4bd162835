//! The whole output of the commands that people read.

use auto_continue::core::Harness::{Claude, Codex};
use auto_continue::core::{Input, UsageReport, UsageWindow, hours, minutes};
use auto_continue::store::{self, Store};
use jiff::Timestamp;
use regex_lite::Regex;
use serde_json::{Value, json};

use crate::home::{Home, run};
use crate::wire::Wire;

/// Edits a file and answers, unless the prompt says to fail.
const CLAUDE: &str = r#"#!/bin/sh
if grep -q fail; then echo '{"is_error":true,"result":"Invalid API key · Please run /login"}'; exit 1; fi
echo done >guide.md
printf '%s\n' '{"is_error":false,"num_turns":2,"result":"Wrote the \u001b[31mguide.\u0007"}'
"#;

/// It is noon here, so that no time in the output falls on another day.
fn home_at_noon() -> Home {
    let mut home = Home::new();
    let offset = Timestamp::now().as_second() / 3600 % 24 - 12;
    home.variables.insert("TZ", format!("NOON{offset:+}"));
    home
}

/// The output without what differs from run to run.
fn steady(home: &Home, output: &str) -> String {
    let patterns = [
        (r"&&\n +", "&& "),
        (r"[0-9a-f-]{36}", "SESSION"),
        (r"(?m) [0-9a-f]{8}(\s|$)", " 12345678$1"),
        (r"\b[a-z][2-9][a-z2-9]{4}\b", "j0b1id"),
        (r"(\w{3} \d+ \w{3} )?\d\d:\d\d", "HH:MM"),
        (r"\b\d+[dhms]( \d+[hms])?\b", "SPAN"),
        (r"(?m)^  [█░▓×·]{76}$", "  TIMELINE"),
    ];
    let replace = |text: String, (pattern, with)| {
        Regex::new(pattern).unwrap().replace_all(&text, with).into_owned()
    };
    patterns.into_iter().fold(output.replace(home.path.as_str(), "~"), replace)
}

/// One job has been done and one has failed. Returns the id of the first.
fn two_jobs_ran(home: &Home) -> String {
    home.program("claude", CLAUDE);
    assert_eq!(run(home.external("git").arg("init"), "").code, Some(0));
    let done = home.add(&["write the guide\n\n  - keep it \x1b[2Jshort"]);
    home.ok(&["wait"]);
    home.add(&["fail to publish it"]);
    home.fails(&["wait"]);
    done
}

#[test]
fn list_shows_what_waits_and_a_stop_that_nothing_will_resume() {
    let home = home_at_noon();
    assert_eq!(home.ok(&["list", "--line"]), "");
    let mut armed = Wire::start(&home, Claude);
    armed.command("on");
    armed.prompt("work");
    armed.limit(3 * 3600);
    home.job("scheduled");
    armed.command("at +5h run the tests");
    let paused = home.ok(&["add", "--new", "--daily", "--at", "+6h", "triage the bugs"]);
    home.ok(&["hold", &paused.split_once("Queued: ").unwrap().1[..6]]);

    let mut unarmed = Wire::new(&home, Codex);
    unarmed.directory = home.write("website/index.html", "").parent().unwrap().to_owned();
    unarmed.prompt("proofread the manual");
    unarmed.limit(3600);
    let list = home.ok(&["list"]);
    insta::assert_snapshot!(steady(
        &home,
        list.split("\n\nClaude Code usage")
            .next()
            .unwrap()
            .split("\n\nCodex usage")
            .next()
            .unwrap()
    ));
    assert_eq!(steady(&home, &home.ok(&["list", "--line"])), "1 held · 2 scheduled, next HH:MM\n");
}

#[test]
fn report_begins_with_what_needs_the_user_and_gives_each_outcome() {
    let home = home_at_noon();
    assert!(home.ok(&["report"]).starts_with("Nothing needs you.\n"));
    two_jobs_ran(&home);
    insta::assert_snapshot!(steady(&home, &home.ok(&["report"])));

    let night: Value = serde_json::from_str(&home.ok(&["report", "--json"])).unwrap();
    let outcome = &night["sessions"][0]["jobs"][0]["outcome"];
    assert_eq!(outcome["diffstat"], "1 file changed, 1 insertion(+)");
    assert!(
        outcome["last_message"] == "Wrote the guide." && outcome["ran_seconds"].is_u64(),
        "{outcome}"
    );
}

#[test]
fn show_gives_the_whole_prompt_its_outcome_and_its_history() {
    let home = home_at_noon();
    let id = two_jobs_ran(&home);
    let shown = home.ok(&["show", &id[..5]]);
    // Where a line breaks depends on how many digits its numbers have.
    let unwrapped = Regex::new(r"\n {9}(\S)").unwrap().replace_all(&shown, " $1");
    insta::assert_snapshot!(steady(&home, &unwrapped));
    assert!(home.fails(&["show", "z9"]).contains("No job has the id"));
}

#[test]
fn usage_gives_bars_and_a_forecast_once_there_is_enough_data() {
    let home = home_at_noon();
    assert!(home.ok(&["usage"]).contains("--refresh"));
    let (store, now) = (Store::at(home.state()), Timestamp::now());
    let resets_at = Timestamp::from_second((now + hours(4)).as_second()).unwrap();
    let window = |minutes, used_percent| UsageWindow { minutes, used_percent, resets_at };
    let account = "claude /home/me/.claude";
    store.note_usage(account, now - minutes(40), &[window(300, 20)]);
    store.note_usage(account, now - minutes(20), &[window(300, 40)]);
    let report = UsageReport {
        windows: vec![window(300, 60), window(10_080, 12)],
        ..UsageReport::default()
    };
    let input = Input::Usage { account: account.to_owned(), quota: String::new(), report };
    auto_continue::app::App::new(store).unwrap().transact(|tx| tx.apply(input)).unwrap();

    insta::assert_snapshot!(steady(&home, &home.ok(&["usage"])));
    let usage: Value = serde_json::from_str(&home.ok(&["usage", "--json"])).unwrap();
    let windows = &usage["accounts"][0]["windows"];
    let fills_at: Timestamp = windows[0]["forecast"]["fills_at"].as_str().unwrap().parse().unwrap();
    assert!(
        fills_at.duration_since(now + minutes(40)).abs() < minutes(3)
            && windows[1]["forecast"].is_null(),
        "{usage}"
    );
}

#[test]
fn usage_refresh_asks_the_harness_and_says_when_it_does_not_answer() {
    let home = Home::new();
    std::fs::remove_file(home.path.join("bin/codex")).unwrap();
    assert!(home.fails(&["usage", "--refresh"]).contains("did not tell its usage"));
    let limits = json!({ "limits": [], "five_hour": { "utilization": 42.0, "resets_at": Timestamp::now() + hours(1) } });
    let answer = json!({ "type": "control_response", "response": { "response": { "rate_limits": limits } } });
    home.program("claude", &format!("#!/bin/sh\necho '{answer}'"));
    assert!(home.ok(&["usage", "--refresh"]).contains(" 42%"));
}

#[test]
fn doctor_tells_of_a_new_version_a_missed_hook_and_the_test_notification() {
    let home = home_at_noon();
    for other in ["codex", "opencode", "cursor-agent", "copilot", "pi", "kilo"] {
        std::fs::remove_file(home.path.join("bin").join(other)).unwrap();
    }
    home.program(
        "claude",
        "#!/bin/sh\nif [ $1 = --version ]; then echo '99.0.0 (Claude Code)'; else echo []; fi",
    );
    home.configure("notify_command = 'cat >~/alert'\nretries = 0\n");
    store::touch(&Store::at(home.state()).missed_path(Claude)).unwrap();

    // The lengths of paths, the other harnesses and the notes on this system are not the point.
    let said = home
        .fails(&["doctor", "--notify"])
        .replace("\n    run:", "\n\trun:")
        .replace("\n    ", " ");
    let said = Regex::new(r".*\n.* is not on PATH\n")
        .unwrap()
        .replace_all(&said, "")
        .replace('\t', "    ");
    let notes = auto_continue::os::platform_notes().into_iter();
    let said = notes.fold(said, |said, note| said.replace(&format!("  • {note}\n"), ""));
    let said = Regex::new(r"\d+\.\d+\.\d+").unwrap().replace_all(&said, "VERSION");
    insta::assert_snapshot!(steady(&home, &said));
    assert!(home.read("alert").contains("\"event\":\"test\""));
}

#[test]
fn report_says_when_its_wait_is_a_sum() {
    let home = Home::new();
    let mut wires = [Claude, Codex].map(|harness| Wire::start(&home, harness));
    wires.iter_mut().for_each(|wire| drop(wire.prompt("work")));
    for (wire, is_a_sum) in wires.iter_mut().zip([false, true]) {
        wire.limit(3600);
        assert_eq!(home.ok(&["report"]).contains("on limits, summed over 2 sessions."), is_a_sum);
    }
}
