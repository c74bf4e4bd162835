//! What a headless run inherits, and what is left when it is cancelled.

use auto_continue::os;
use rstest::rstest;

use crate::home::{Home, eventually, run};

#[rstest]
#[case::a_child("")]
#[cfg_attr(target_os = "linux", case::a_child_in_a_session_of_its_own("setsid"))]
#[cfg_attr(target_os = "linux", case::an_orphan("setsid --fork"))]
fn cancelling_ends_all_that_the_run_has_started(#[case] start: &str) {
    let home = Home::new();
    let wait = "while [ -d ~ ]; do sleep 0.1; done";
    home.program("tool", &format!("#!/bin/sh\ntrap '' TERM HUP; echo $$ >>~/started; {wait}"));
    home.program("claude", &format!("#!/bin/sh\n{start} tool &\necho $$ >>~/started; {wait}"));
    let id = home.add(&["work"]);
    let started = eventually("both processes", || {
        let ids: Vec<u32> = home.read("started").lines().map(|it| it.parse().unwrap()).collect();
        (ids.len() == 2).then_some(ids)
    });
    assert!(started.iter().all(|it| os::is_running(*it)));
    home.ok(&["cancel", &id]);
    eventually("them to end", || (!started.iter().any(|it| os::is_running(*it))).then_some(()));
    home.job("cancelled");
}

/// Whoever reads the other end of such a pipe would wait for as long as the job does.
#[test]
fn a_resumer_keeps_no_descriptor_that_it_inherited() {
    let home = Home::new();
    let script = "\"$0\" add --harness claude --session closed at +1h work 7>&1 9>&1 >/dev/null";
    let mut command = home.external("sh");
    command.args(["-c", script, home.binary.as_str()]);
    let adding = std::thread::spawn(move || run(&mut command, ""));
    eventually("the pipe to close", || adding.is_finished().then_some(()));
    assert_eq!(adding.join().unwrap().code, Some(0));
    eventually("a resumer", || home.has_resumer().then_some(()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_gets_no_descriptor_of_ours_but_its_prompt() {
    let home = Home::new();
    home.program("claude", "#!/bin/sh\nexec ls -l /proc/self/fd >~/open");
    home.ok(&["wait", &home.add(&["work"])]);
    let open = home.read("open");
    let ours: Vec<_> = open.lines().filter(|it| it.contains(home.state().as_str())).collect();
    assert!(matches!(ours[..], [one] if one.contains(" 0 -> ")), "{open}");
    assert_eq!(open.matches("pipe:").count(), 1, "{open}");
}

#[test]
fn a_good_run_is_done_though_its_caller_ignores_the_end_of_children() {
    use std::os::unix::process::CommandExt;

    let home = Home::new();
    let mut add = home.command(&["add", "--harness", "claude", "--session", "closed", "work"]);
    #[allow(unsafe_code, reason = "a shell cannot be relied on to pass this on")]
    // SAFETY: `signal` is async-signal-safe.
    unsafe {
        add.pre_exec(|| {
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            Ok(())
        });
    }
    assert_eq!(run(&mut add, "").code, Some(0));
    home.job("done");
}
