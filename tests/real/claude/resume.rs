//! An armed session resumes after a plain limit: once, on time and in its window.

use crate::clock::{
    BRIEF, HOURS, LATENESS, PATIENCE, ROOM, before_reset, eventually, now, soon, undisturbed,
};
use crate::mock::{Call, MARK, Refusal};
use crate::rig::claude::{
    MANUAL, OWN_WAIT, arm, hit_limit_and_wait, open, open_in, open_with_mods_off,
};
use crate::rig::home::PROJECT;
use crate::rig::{Machine, Window, id, story};

crate::cases![
    without_mods,
    four_stops_give_three_continuations,
    armed_before_the_stop,
    armed_after_the_stop,
    a_late_reset_gets_one_answer_beside_its_own_wait,
    a_late_reset_is_retried,
    a_weekly_limit_opens_no_menu,
    a_session_reopened_while_limited_opens_no_menu,
    a_killed_resumer_is_revived,
    a_model_that_is_not_limited_continues_at_once,
];

/// Watches until `until` seconds after the reset.
fn resumes_once(window: &Window, reset: f64, until: f64) {
    let machine = window.machine;
    window.shows_answer_to(&machine.continuation(reset));
    machine.expect_only(reset, 1, reset + until);
    window.shows("❯ half a thought");
    assert_eq!(machine.mock.prompts()[..2], ["hello", "do the work"], "a command made a request");
    assert_eq!(machine.job("done")["kind"], "continuation");
}

fn armed_before_the_stop() {
    let machine = Machine::with(&["claude"]);
    let window = open(&machine);
    window.converse("hello");
    arm(&window);
    let reset = before_reset(
        || hit_limit_and_wait(&window, ROOM),
        || {
            window.shows("It will re-read about 23k tokens. To cancel: /auto-continue cancel");
            let times_shown =
                || window.screen().matches("Auto-continue armed, resumes around").count();
            soon("a notice and the footer", || times_shown() == 2);
            window.draft("half a thought");
        },
    );
    machine.job_due_after(reset);
    resumes_once(&window, reset, OWN_WAIT);
    let screen = window.shows("auto-continue has already resumed this task");
    assert!(screen.contains("[auto-continue] This message is automatic"));
    assert!(!screen.contains("did not resume"));
}

fn armed_after_the_stop() {
    let machine = Machine::with(&["claude"]);
    let window = open(&machine);
    window.converse("hello");
    let arm_late = || {
        window.shows("To resume this session after the reset, type /auto-continue");
        // A local command is no message from the user.
        window.submit("/auto-continue");
        window.shows("Auto-continue armed, resumes around");
        window.submit("/auto-continue-status");
        window.submit("/rename night");
        window.shows("renamed");
        window.draft("half a thought");
    };
    resumes_once(&window, before_reset(|| hit_limit_and_wait(&window, ROOM), arm_late), OWN_WAIT);
}

fn without_mods() {
    let machine = Machine::with(&["claude"]).with_short_margin();
    let window = open_with_mods_off(&machine);
    window.converse("hello");
    window.submit("/auto-continue:auto-continue on");
    window.shows("Auto-continue armed");
    let reset =
        before_reset(|| hit_limit_and_wait(&window, ROOM), || window.draft("half a thought"));
    resumes_once(&window, reset, OWN_WAIT);
    // If that line is gone one day, so is the need for our last word.
    window.shows("did not resume");
    soon("our last word", || {
        let screen = window.screen();
        screen.rfind("already resumed this task") > screen.rfind("did not resume")
    });

    window.erase_draft("half a thought");
    let ask_for_status = || {
        window.shows("Continuing automatically");
        window.submit("/auto-continue:auto-continue-status");
        window.shows("This command cancelled Claude Code's own wait");
    };
    let stop = || {
        let reset = window.hit(Refusal::FiveHour, ROOM);
        machine.job("scheduled");
        reset
    };
    machine.continuation(before_reset(stop, ask_for_status));
}

/// Stops an armed session, and has the provider refuse the first continuation.
fn meet_a_late_reset(window: &Window) -> f64 {
    let machine = window.machine;
    arm(window);
    machine.mock.be_late();
    let reset = window.hit(Refusal::FiveHour, BRIEF);
    assert!(machine.continuation(reset).refused);
    machine.mock.lift();
    reset
}

fn a_late_reset_is_retried() {
    let machine = Machine::quick(&["claude"]);
    let window = open(&machine);
    let reset = meet_a_late_reset(&window);
    let refused_at = machine.mock.since(reset)[0].at;
    let retry = machine.requests(refused_at + 55.0, 1).remove(0);
    assert!(retry.is_ours() && retry.at < refused_at + 60.0 + LATENESS, "{retry:?}");
    assert_eq!(machine.job("done")["attempts"], 2);
    assert_eq!((machine.list("jobs").len(), machine.mock.since(reset).len()), (1, 2));
}

/// Claude Code may continue while we back off. Whoever comes first, the other must stay away.
fn a_late_reset_gets_one_answer_beside_its_own_wait() {
    let machine = Machine::with(&["claude"]).with_short_margin();
    let window = open(&machine);
    let reset = meet_a_late_reset(&window);
    machine.expect_only(reset, 2, reset + OWN_WAIT + LATENESS);
    window.shows_answer_to(&machine.mock.since(reset)[1]);
    machine.resumers_leave();
}

fn a_session_reopened_while_limited_opens_no_menu() {
    let machine = Machine::with(&["claude"]).with_short_margin();
    let first = open(&machine);
    first.converse("hello");
    arm(&first);
    let mut second = None;
    let reopen = || {
        machine.job("scheduled");
        first.close();
        machine.job("held");
        second = Some(open_in(&machine, PROJECT, &format!("{MANUAL} --continue")));
    };
    let reset = before_reset(|| hit_limit_and_wait(&first, 2 * ROOM), reopen);
    second.unwrap().shows_answer_to(&machine.continuation(reset));
}

fn a_weekly_limit_opens_no_menu() {
    let machine = Machine::quick(&["claude"]);
    let window = open(&machine);
    window.converse("hello");
    arm(&window);
    let leave_a_draft = || {
        window.shows("weekly limit");
        window.draft("half a thought");
    };
    resumes_once(
        &window,
        before_reset(|| window.hit(Refusal::Weekly, ROOM), leave_a_draft),
        LATENESS,
    );

    // Days away, it is held; and it is the menu that would keep `now` from getting through.
    window.erase_draft("half a thought");
    window.hit(Refusal::Weekly, 3 * 86_400);
    window.shows("more than 24 h after the stop");
    machine.mock.lift();
    machine.ac(&["now", id(&machine.job("held"))]);
    window.shows("answer 5");
}

fn four_stops_give_three_continuations() {
    let machine = Machine::with(&["claude"]).with_short_margin();
    let window = open(&machine);
    arm(&window);
    // Each turn is a tool call and then a refusal.
    machine.mock.on(MARK, Call::Run("echo hi"));
    let limits = [(); 5].map(|()| machine.mock.refuse_if(Refusal::FiveHour, 4, |it| it.step > 0));
    window.submit("RUN the tests");
    window.shows("part 2 pending");
    let fourth_reset = limits[..4].iter().map(|limit| limit.reset()).fold(0.0, f64::max);
    window.shows("Any message re-enables");
    let continued = || machine.list("jobs").iter().filter(|job| job["state"] == "done").count();
    assert_eq!((continued(), machine.list("sessions")[0]["state"].as_str()), (3, Some("capped")));
    machine.expect_only(0.0, 8, fourth_reset + OWN_WAIT);

    window.submit("RUN them again");
    machine.continuation(limits[4].reset());
}

fn a_killed_resumer_is_revived() {
    let machine = Machine::quick(&["claude"]);
    let window = open(&machine);
    arm(&window);
    let kill_the_resumer = || {
        window.shows("Auto-continue armed, resumes around");
        let resumer =
            eventually("a resumer", now() + PATIENCE, || machine.processes("resume").pop());
        machine.run(&format!("kill -9 {resumer}"));
        soon("it to die", || !machine.processes("resume").contains(&resumer));
        // Any command revives it, unless a late hook of the stop has done so already.
        machine.ac(&["list"]);
    };
    let reset = before_reset(|| window.hit(Refusal::FiveHour, ROOM), kill_the_resumer);
    machine.continuation(reset);
    machine.job("done");
    machine.resumers_leave();
    assert_eq!(story(&machine.mock.since(reset)), ["continue"]);
}

fn a_model_that_is_not_limited_continues_at_once() {
    let machine = Machine::with(&["claude"]);
    let window = open(&machine);
    window.converse("hello");
    arm(&window);
    window.hit(Refusal::Model("opus"), HOURS);
    window.shows("Continuing automatically");
    machine.job("scheduled");
    let switched = undisturbed(|| {
        let before = now();
        window.submit("/model sonnet");
        window.answer("Switch model?", "Enter");
        window.shows("Set model to");
        before
    });
    let request = machine.requests(switched, 1).remove(0);
    assert!(request.model().contains("sonnet") && !request.refused, "{request:?}");
    machine.resumers_leave();
    machine.expect_only(switched, 1, request.at + LATENESS);
}
