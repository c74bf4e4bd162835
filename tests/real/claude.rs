//! One Claude Code session at a time.

use std::fs;

use serde_json::Value;

use crate::machine::{AWKWARD, Machine, PROJECT, eventually, now, read, write};
use crate::mock::Refusal;
use crate::window::{Window, take_turn};

crate::cases![
    armed_before_the_stop,
    armed_after_the_stop,
    without_mods,
    off_sends_nothing,
    cancel_sends_nothing,
    esc_sends_nothing,
    esc_without_mods_sends_nothing,
    exit_sends_nothing,
    clear_sends_nothing,
    a_message_sends_nothing,
    a_rewind_sends_nothing,
    a_closed_terminal_sends_nothing_until_reopened,
    a_late_reset_is_retried,
    a_detached_session_goes_on_after_exit,
    a_session_reopened_while_limited_opens_no_menu,
    a_weekly_limit_opens_no_menu,
    four_stops_give_three_continuations,
    queued_prompts_reach_a_closed_session,
    queued_prompts_reach_an_open_session,
    hopeless_jobs_fail_at_once,
    a_killed_resumer_is_revived,
    a_job_shows_that_it_needs_approval,
    a_script_arms_its_own_run,
    a_script_signed_in_by_a_hidden_token_resumes,
    a_warmup_is_one_bare_request,
];

/// Claude Code's own wait has been seen to fire as late as 109 s after the reset.
pub const OWN_WAIT: f64 = 125.0;

pub fn open<'a>(machine: &'a Machine, arguments: &str) -> Window<'a> {
    Window::open(
        machine,
        &format!("claude --permission-mode manual {arguments}"),
        "? for shortcuts",
    )
}

pub fn arm(window: &Window) {
    window.submit("/auto-continue on");
    window.shows("Auto-continue armed");
}

/// Runs into a limit, and returns its reset.
pub fn hit_limit(machine: &Machine, window: &Window, seconds: i64) -> f64 {
    let reset = machine.mock.refuse(Refusal::FiveHour, seconds);
    window.submit("do the work");
    window.shows("Continuing automatically at");
    reset
}

/// Leaves the plugin as a Claude Code with mods turned off would load it.
fn machine_without_mods() -> Machine {
    let machine = Machine::with(&["claude"]);
    let path = ".auto-continue/plugin/hooks/hooks.json";
    let mut hooks: Value = serde_json::from_str(&read(path)).unwrap();
    hooks.as_object_mut().unwrap().remove("modules").unwrap();
    write(path, &hooks.to_string());
    machine
}

fn resumes_once(machine: &Machine, window: &Window, reset: f64) {
    window.draft("half a thought");
    machine.continuation(reset, 20.0);
    window.shows("answer 3");
    machine.expect_only(reset, 1, reset + 20.0 + 120.0);
    assert!(window.screen().contains("❯ half a thought"));
    assert_eq!(machine.mock.prompts()[..2], ["hello", "do the work"], "a command made a request");
    assert_eq!(machine.job("done")["kind"], "continuation");
}

fn armed_before_the_stop() {
    let machine = Machine::with(&["claude"]);
    let window = open(&machine, "");
    window.converse("hello");
    arm(&window);
    let reset = hit_limit(&machine, &window, 20);
    window.shows("It will re-read about 23k tokens. To cancel: /auto-continue cancel");
    assert_eq!(
        window.screen().matches("Auto-continue armed, resumes around").count(),
        2,
        "a notice and the footer"
    );
    resumes_once(&machine, &window, reset);
    let screen = window.shows("auto-continue has already resumed this task");
    assert!(screen.contains("[auto-continue] This message is automatic"));
    assert!(!screen.contains("did not resume"));
}

fn armed_after_the_stop() {
    let machine = Machine::with(&["claude"]);
    let window = open(&machine, "");
    window.converse("hello");
    let reset = hit_limit(&machine, &window, 25);
    window.shows("To resume this session after the reset, type /auto-continue");
    // A local command is no message from the user.
    window.submit("/auto-continue");
    window.shows("Auto-continue armed, resumes around");
    window.submit("/auto-continue-status");
    window.submit("/rename night");
    window.shows("renamed");
    resumes_once(&machine, &window, reset);
}

fn without_mods() {
    let machine = machine_without_mods();
    let window = open(&machine, "");
    window.converse("hello");
    window.submit("/auto-continue:auto-continue on");
    window.shows("Auto-continue armed");
    let reset = hit_limit(&machine, &window, 20);
    resumes_once(&machine, &window, reset);
    let screen = window.screen();
    assert!(
        screen.contains("did not resume"),
        "if that line is gone, so is the need for a last word"
    );
    assert!(screen.rfind("already resumed this task") > screen.rfind("did not resume"));

    window.press("C-u");
    let reset = hit_limit(&machine, &window, 15);
    window.submit("/auto-continue:auto-continue-status");
    window.shows("This command cancelled Claude Code's own wait");
    machine.continuation(reset, 20.0);
}

/// Stops an armed session, lets the user walk away from it, and sees that it stays asleep.
fn stays_asleep(machine: &Machine, walk_away: impl FnOnce(&Window), state: &str) {
    let window = open(machine, "");
    window.converse("hello");
    machine.ac(&["on"]);
    let reset = hit_limit(machine, &window, 25);
    machine.job("scheduled");
    walk_away(&window);
    assert!(now() < reset, "the case ran too slowly to show anything");
    machine.expect_only(reset, 0, reset + OWN_WAIT);
    machine.job(state);
    machine.resumers_leave();
}

fn off_sends_nothing() {
    stays_asleep(
        &Machine::with(&["claude"]),
        |window| window.submit("/auto-continue off"),
        "cancelled",
    );
}

fn cancel_sends_nothing() {
    stays_asleep(
        &Machine::with(&["claude"]),
        |window| window.submit("/auto-continue-cancel all"),
        "cancelled",
    );
}

fn esc_sends_nothing() {
    stays_asleep(&Machine::with(&["claude"]), |window| window.press("Escape"), "cancelled");
}

fn esc_without_mods_sends_nothing() {
    stays_asleep(&machine_without_mods(), |window| window.press("Escape"), "cancelled");
}

fn exit_sends_nothing() {
    stays_asleep(&Machine::with(&["claude"]), |window| window.submit("/exit"), "cancelled");
}

fn clear_sends_nothing() {
    stays_asleep(&Machine::with(&["claude"]), |window| window.submit("/clear"), "cancelled");
}

fn a_message_sends_nothing() {
    let machine = Machine::with(&["claude"]);
    let write_again = |window: &Window| {
        machine.mock.lift();
        window.converse("never mind, do this instead");
    };
    stays_asleep(&machine, write_again, "cancelled");
}

fn a_rewind_sends_nothing() {
    let rewind = |window: &Window| {
        window.submit("/rewind");
        window.shows("(current)");
        window.press_until("Up", || window.screen().contains("❯ do the work No code"));
        window.press_until("Enter", || window.screen().contains("Restore conversation"));
        window.press_until("Enter", || !window.screen().contains("Restore conversation"));
    };
    stays_asleep(&Machine::with(&["claude"]), rewind, "cancelled");
}

fn a_closed_terminal_sends_nothing_until_reopened() {
    let machine = Machine::with(&["claude"]);
    stays_asleep(&machine, |window| window.close(), "held");
    let closed = now();
    let window =
        open(&machine, &format!("--resume {}", machine.job("held")["session"].as_str().unwrap()));
    window.shows("answer 3");
    assert!(machine.mock.since(closed)[0].prompt.starts_with("[auto-continue] "));
    machine.expect_only(closed, 1, now() + 5.0);
}

fn a_late_reset_is_retried() {
    let machine = Machine::with(&["claude"]);
    let window = open(&machine, "");
    arm(&window);
    let reset = hit_limit(&machine, &window, 10);
    machine.mock.be_late(40);
    let requests = machine.requests(reset, 2, reset + 100.0);
    assert!(requests[0].refused && !requests[1].refused, "{requests:?}");
    assert!((55.0..70.0).contains(&(requests[1].at - requests[0].at)), "{requests:?}");
    assert_eq!(machine.job("done")["attempts"], 2);
    machine.expect_only(reset, 2, reset + 15.0 + OWN_WAIT);
    assert_eq!(machine.list("jobs").len(), 1);
}

fn a_detached_session_goes_on_after_exit() {
    let machine = Machine::with(&["claude"]);
    let window = open(&machine, "");
    window.submit("/auto-continue on detached");
    window.shows("continues headless");
    let reset = hit_limit(&machine, &window, 15);
    window.submit("/exit");
    window.ends();
    machine.continuation(reset, 30.0);
    machine.job("done");
}

fn a_session_reopened_while_limited_opens_no_menu() {
    let machine = Machine::with(&["claude"]);
    let window = open(&machine, "");
    window.converse("hello");
    arm(&window);
    let reset = hit_limit(&machine, &window, 40);
    window.close();
    machine.job("held");
    let window = open(&machine, "--continue");
    assert!(now() < reset, "the case ran too slowly to show anything");
    machine.continuation(reset, 20.0);
    window.shows("answer 3");
}

fn a_weekly_limit_opens_no_menu() {
    let machine = Machine::with(&["claude"]);
    let window = open(&machine, "");
    window.converse("hello");
    arm(&window);
    let reset = machine.mock.refuse(Refusal::Weekly, 20);
    window.submit("do the work");
    window.shows("weekly limit");
    resumes_once(&machine, &window, reset);

    // Days away, it is held; and it is the menu that would keep `now` from getting through.
    window.press("C-u");
    machine.mock.refuse(Refusal::Weekly, 3 * 86_400);
    window.submit("more work");
    window.shows("more than 24 h after the stop");
    machine.mock.lift();
    machine.ac(&["now", machine.job("held")["id"].as_str().unwrap()]);
    window.shows("answer 5");
}

fn four_stops_give_three_continuations() {
    let mut machine = Machine::with(&["claude"]);
    machine.variables.insert("AC_PAD_SEC", "1".to_owned());
    let window = open(&machine, "");
    arm(&window);
    machine.mock.state().work_then_limit = Some(4);
    window.submit("do the work");
    window.shows("part 2 pending");
    window.shows("Any message re-enables");
    let continued = || machine.list("jobs").iter().filter(|job| job["state"] == "done").count();
    assert_eq!((continued(), machine.list("sessions")[0]["state"].as_str()), (3, Some("capped")));
    // Each of the four turns is a tool call and a refusal.
    machine.expect_only(0.0, 8, now() + OWN_WAIT);

    window.submit("keep going");
    eventually("a fourth continuation", now() + 40.0, || (continued() >= 4).then_some(()));
}

fn queued_prompts_reach_a_closed_session() {
    let machine = Machine::with(&["claude"]);
    let window = Window::open(
        &machine,
        "claude --permission-mode acceptEdits --effort low",
        "accept edits on",
    );
    let reset = hit_limit(&machine, &window, 20);
    window.submit("/exit");
    window.ends();
    let from_elsewhere = |arguments: &[&str], input| {
        Machine::succeed(
            machine.command("ac").current_dir(format!("{PROJECT}/sub")).args(arguments),
            input,
        )
    };
    from_elsewhere(&["add", "-"], AWKWARD);
    from_elsewhere(&["add", "/usr/bin is a path: now WRITE a file"], "");
    from_elsewhere(&["wait"], "");

    let requests = machine.mock.since(reset - 10.0);
    let prompts: Vec<_> = requests.iter().map(|request| request.prompt.as_str()).collect();
    let second = "/usr/bin is a path: now WRITE a file";
    assert_eq!(prompts, [AWKWARD, second, second], "the last is the tool's result");
    assert!(requests[0].at >= reset + 15.0);
    assert_eq!(requests[0].body["output_config"]["effort"], "low");
    assert!(
        fs::exists(format!("{PROJECT}/written.txt")).unwrap(),
        "the directory or the mode was lost"
    );
    assert!(!fs::exists(format!("{PROJECT}/pwned")).unwrap());
}

fn queued_prompts_reach_an_open_session() {
    let machine = Machine::with(&["claude"]);
    let window = open(&machine, "");
    window.submit("something SLOW");
    machine.requests(0.0, 1, now() + 30.0);
    window.submit("/auto-continue at least say hello");
    window.shows("waiting for the running turn to end");
    machine.ac(&["add", "--", AWKWARD]);
    machine.ac(&["add", "/etc/hosts looks wrong"]);
    machine.ac(&["wait"]);
    let prompts = machine.mock.prompts();
    assert_eq!(prompts[..3], ["something SLOW", "at least say hello", AWKWARD]);
    assert!(prompts.len() == 4 && prompts[3].contains("\n/etc/hosts looks wrong"), "{prompts:?}");
    window.shows("answer 4");
}

fn hopeless_jobs_fail_at_once() {
    let machine = Machine::with(&["claude"]);
    let _turn = take_turn();
    machine.run("claude -p --permission-mode manual hello");
    let fails = |arguments: &[&str], cause: &str| {
        machine.ac(&[&["add"], arguments].concat());
        let job = machine
            .list("jobs")
            .into_iter()
            .find(|job| job["prompt"] == *arguments.last().unwrap())
            .unwrap();
        let waited =
            Machine::output(machine.command("ac").args(["wait", job["id"].as_str().unwrap()]), "");
        assert_eq!(waited.status.code(), Some(1));
        let job = machine.list("jobs").into_iter().find(|it| it["id"] == job["id"]).unwrap();
        assert_eq!(
            (job["state"].as_str(), job["attempts"].as_u64()),
            (Some("failed"), Some(1)),
            "{job}"
        );
        assert!(job["reason"].as_str().unwrap().contains(cause), "{job}");
    };
    fails(&["WRITE something"], "denied in the headless run: Write");
    machine.mock.refuse(Refusal::BadCredentials, 600);
    fails(&["one"], "authenticate");
    machine.mock.refuse(Refusal::NoCredit, 600);
    fails(&["two"], "Credit balance is too low");
    fails(
        &["--harness", "claude", "--session", "00000000-0000-4000-8000-000000000000", "three"],
        "No conversation found",
    );
}

fn a_killed_resumer_is_revived() {
    let machine = Machine::with(&["claude"]);
    let window = open(&machine, "");
    arm(&window);
    let reset = hit_limit(&machine, &window, 20);
    window.shows("Auto-continue armed, resumes around");
    let resumer = eventually("a resumer", now() + 10.0, || machine.resumers().pop());
    machine.run(&format!("kill -9 {resumer}"));
    machine.expect_only(reset, 0, reset + 25.0);
    machine.ac(&["list"]);
    machine.continuation(reset, 32.0);
    machine.expect_only(reset, 1, reset + OWN_WAIT);
}

fn a_job_shows_that_it_needs_approval() {
    let machine = Machine::with(&["claude"]);
    write(".auto-continue/config.toml", "notify_command = 'cat >> ~/alerts'");
    let window = open(&machine, "");
    window.converse("hello");
    window.submit("/auto-continue WRITE a file");
    window.shows("Do you want to create");
    eventually("the alert", now() + 20.0, || {
        read("alerts").contains("\"needs_approval\"").then_some(())
    });
    assert_eq!(machine.job("running")["reason"], "needs approval");
    window.press_until("Enter", || fs::exists(format!("{PROJECT}/written.txt")).unwrap());
    machine.job("done");
}

fn a_script_arms_its_own_run() {
    script_resumes(&Machine::with(&["claude"]));
}

fn a_script_signed_in_by_a_hidden_token_resumes() {
    let mut machine = Machine::with(&["claude"]);
    machine.run("rm ~/.claude/.credentials.json");
    machine.variables.insert("CLAUDE_CODE_OAUTH_TOKEN", "a-made-up-token".to_owned());
    script_resumes(&machine);
    machine.run("! grep -r a-made-up-token ~/.auto-continue");
}

fn script_resumes(machine: &Machine) {
    let turn = take_turn();
    let reset = machine.mock.refuse(Refusal::FiveHour, 15);
    machine.run("! AC_ARM=detached claude -p 'do the work'");
    drop(turn);
    machine.ac(&["wait"]);
    machine.continuation(reset, 30.0);
    assert_eq!(machine.mock.prompts().len(), 2);
    let report = machine.ac(&["report"]);
    assert!(report.contains("1 job ran") && report.contains("claude --resume "), "{report}");
}

fn a_warmup_is_one_bare_request() {
    let machine = Machine::with(&["claude"]);
    let _turn = take_turn();
    machine.ac(&["warmup", "+1s", "--harness", "claude"]);
    assert_eq!(machine.job("done")["reason"], "opened a window");
    let requests = machine.mock.state().without_tools.clone();
    assert!(machine.mock.prompts().is_empty() && requests.len() == 1, "{requests:?}");
    assert!(requests[0].to_string().len() < 4000, "{}", requests[0]);
    assert_eq!(machine.list("sessions").len(), 1, "the warm-up's own session was recorded");
}
