//! Looking at processes, detaching them and ending them.

use std::io::Read;
use std::process::Stdio;

use auto_continue::os;
use libtest_mimic::Trial;

use crate::support::{Player, eventually, role, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        a_process_that_has_ended_is_not_running_even_before_it_is_waited_for,
        a_start_time_is_steady_and_follows_the_order_of_starting,
        the_calling_process_is_found_behind_a_shell,
        arguments_are_read_exactly,
        #[cfg(unix)]
        arguments_that_are_not_text_are_unknown,
        #[cfg(target_os = "linux")]
        arguments_under_a_title_are_unknown,
        a_variable_counts_only_under_its_whole_name_and_with_a_value,
        a_program_starts_with_only_the_base_variables,
        a_detached_process_does_not_hold_its_starters_output,
        #[cfg(unix)]
        a_detached_process_does_not_hold_an_inherited_descriptor,
        killing_a_tree_reaches_other_sessions_and_no_bystander,
        all_descendants_end_and_the_childs_status_is_left_for_its_waiter,
        a_spared_descendant_keeps_its_own_descendants,
        #[cfg(unix)]
        a_descendant_is_asked_first_and_killed_after_the_grace,
        #[cfg(target_os = "linux")]
        an_adopted_orphan_does_not_linger_as_a_zombie,
    ]
}

fn a_process_that_has_ended_is_not_running_even_before_it_is_waited_for() {
    let mut player = Player::start(&mut role(&["sleep"]));
    let process = player.number();
    assert!(os::is_running(process));
    player.child.kill().unwrap();
    eventually("it is not running", || !os::is_running(process));
    assert_eq!(os::arguments_of(process), None);
    assert_eq!(os::has_variable(process, "PATH"), None);
}

fn a_start_time_is_steady_and_follows_the_order_of_starting() {
    let ours = os::start_time(std::process::id()).unwrap();
    let mut player = Player::start(&mut role(&["sleep"]));
    assert!(os::start_time(player.number()).unwrap() >= ours);
    assert_eq!(os::start_time(std::process::id()), Some(ours));
}

fn the_calling_process_is_found_behind_a_shell() {
    let program = std::env::current_exe().unwrap();
    // The second command keeps the shell from replacing itself with the first.
    let mut shell = os::shell("\"$1\" play caller && exit", &[program.to_str().unwrap()]);
    assert_eq!(Player::start(&mut shell).number(), std::process::id());
}

fn arguments_are_read_exactly() {
    let words = ["sleep", "two words", "", r#"say "hi""#, r"C:\a b\", r#"\\""#, "naïve\t✓", ""];
    let mut command = role(&words);
    let mut player = Player::start(&mut command);
    let expected = [&[command.get_program().to_str().unwrap(), "play"], &words[..]].concat();
    assert_eq!(os::arguments_of(player.number()).unwrap(), expected);
}

#[cfg(unix)]
fn arguments_that_are_not_text_are_unknown() {
    use std::os::unix::ffi::OsStrExt;

    let mut shell = os::shell("echo $$; sleep 60; exit", &[]);
    let mut player = Player::start(shell.arg(std::ffi::OsStr::from_bytes(b"\xff")));
    assert_eq!(os::arguments_of(player.number()), None);
}

#[cfg(target_os = "linux")]
fn arguments_under_a_title_are_unknown() {
    let script =
        "process.title = 'agent'; console.log(`${process.pid}`); setTimeout(() => {}, 6e4)";
    let mut player = Player::start(std::process::Command::new("node").args(["-e", script]));
    assert_eq!(os::arguments_of(player.number()), None);
}

fn a_variable_counts_only_under_its_whole_name_and_with_a_value() {
    let mut player = Player::start(role(&["sleep"]).env("AC_FULL", "a=b").env("AC_EMPTY", ""));
    let process = player.number();
    let answers =
        ["AC_FULL", "AC_EMPTY", "AC_FUL", "C_FULL"].map(|it| os::has_variable(process, it));
    assert_eq!(answers, [true, false, false, false].map(Some));
}

fn a_program_starts_with_only_the_base_variables() {
    let base = os::BASE_VARIABLES.iter().filter_map(|name| Some((name, os::variable(name)?)));
    let mut player = Player::start(role(&["sleep"]).env_clear().envs(base));
    let home = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
    assert_eq!(os::has_variable(player.number(), home), Some(true));
}

/// Reads the output of `starter` to its end, which must come while its detached child still runs.
fn assert_output_closes_first(starter: &mut std::process::Command) {
    let mut starter = os::detach(starter.stdout(Stdio::piped())).spawn().unwrap();
    let mut said = String::new();
    starter.stdout.take().unwrap().read_to_string(&mut said).unwrap();
    starter.wait().unwrap();
    let detached = said.trim().parse().unwrap();
    // A process that is ending closes its files a moment before it stops running.
    assert!(os::arguments_of(detached).is_some());
    os::kill_tree(detached, true);
}

fn a_detached_process_does_not_hold_its_starters_output() {
    assert_output_closes_first(&mut role(&["start-silently"]));
}

#[cfg(unix)]
fn a_detached_process_does_not_hold_an_inherited_descriptor() {
    let program = std::env::current_exe().unwrap();
    let script = "\"$1\" play start-silently 3>&1 9>&1";
    assert_output_closes_first(&mut os::shell(script, &[program.to_str().unwrap()]));
}

fn killing_a_tree_reaches_other_sessions_and_no_bystander() {
    let mut bystander = Player::start(&mut role(&["sleep"]));
    for force in [false, true] {
        let mut family = Player::start(&mut role(&["start-and-sleep", "start-and-sleep", "sleep"]));
        let members = [family.number(), family.number(), family.number()];
        os::kill_tree(family.child.id(), force);
        eventually("all have ended", || !members.into_iter().any(os::is_running));
    }
    assert!(os::is_running(bystander.number()));
}

fn all_descendants_end_and_the_childs_status_is_left_for_its_waiter() {
    assert_eq!(Player::start(&mut role(&["end-descendants"])).line(), "ended");
}

fn a_spared_descendant_keeps_its_own_descendants() {
    assert_eq!(Player::start(&mut role(&["spare-one"])).line(), "spared");
}

#[cfg(unix)]
fn a_descendant_is_asked_first_and_killed_after_the_grace() {
    assert_eq!(Player::start(&mut role(&["outlast-grace"])).line(), "killed");
}

#[cfg(target_os = "linux")]
fn an_adopted_orphan_does_not_linger_as_a_zombie() {
    assert_eq!(Player::start(&mut role(&["reap"])).line(), "Some(7)");
}
