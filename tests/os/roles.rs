//! The other processes of the tests. A role that fails an assertion never prints its last line.
#![expect(clippy::zombie_processes, reason = "the tests are about children that nobody waits for")]

use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use auto_continue::os;
use jiff::Timestamp;

use crate::support::{PATIENCE, Player, folder, role};

pub fn play(words: &[&str]) {
    match words {
        ["sleep", ..] => sleep(),
        ["start-and-sleep", child @ ..] => {
            os::detach(&mut role(child)).spawn().unwrap();
            sleep();
        }
        ["start-and-end", child @ ..] => drop(os::detach(&mut role(child)).spawn().unwrap()),
        ["start-silently"] => {
            println!("{}", os::spawn_detached(role(&["sleep"]).stdin(Stdio::null())).unwrap().id());
        }
        ["caller"] => println!("{}", os::calling_process().unwrap()),
        ["zone"] => println!("{}", os::zone(None).to_offset(Timestamp::UNIX_EPOCH).seconds()),
        ["awake-time"] => println!("{}", os::awake_time().as_millis()),
        ["stay-awake"] => match os::can_stay_awake() {
            Ok(how) => println!("yes: {how}"),
            Err(why) => println!("no: {why}"),
        },
        ["wait-two-seconds"] => wait_two_seconds(),
        ["end-descendants"] => end_descendants(),
        ["spare-one"] => spare_one(),
        #[cfg(unix)]
        ["outlast-grace"] => outlast_grace(),
        #[cfg(target_os = "linux")]
        ["reap"] => reap(),
        _ => panic!("there is no role {words:?}"),
    }
}

fn sleep() {
    println!("{}", std::process::id());
    thread::sleep(3 * PATIENCE);
}

/// Prints the time that it sees, and how many milliseconds a single wait lasted.
fn wait_two_seconds() {
    let (_folder, path) = folder();
    let bell = os::Doorbell::install(&path.join("bell")).unwrap();
    let (started, now) = (Instant::now(), Timestamp::now());
    bell.wait(Some(now + Duration::from_secs(2)), Some(PATIENCE));
    println!("{}\n{}", now.as_second(), started.elapsed().as_millis());
}

fn end_descendants() {
    os::adopt_orphans();
    let mut family = Player::start(&mut role(&["start-and-sleep", "start-and-sleep", "sleep"]));
    let mut descendants = vec![family.number(), family.number(), family.number()];
    // macOS cannot find an orphan that has left its group.
    if !cfg!(target_os = "macos") {
        let mut parent = Player::start(&mut role(&["start-and-end", "sleep"]));
        descendants.push(parent.number());
        parent.child.wait().unwrap();
    }
    assert!(descendants.iter().all(|it| os::is_running(*it)));

    let started = Instant::now();
    let status = thread::scope(|scope| {
        let waiter = scope.spawn(|| family.child.wait());
        os::end_descendants_except(PATIENCE, |_| false);
        let running: Vec<_> = descendants.iter().filter(|it| os::is_running(**it)).collect();
        assert!(running.is_empty(), "{running:?} of {descendants:?} are left");
        waiter.join().unwrap().expect("the child's status was taken")
    });
    assert!(!status.success() && started.elapsed() < PATIENCE);
    println!("ended");
}

fn spare_one() {
    os::adopt_orphans();
    let mut spared = Player::start(&mut role(&["start-and-sleep", "sleep"]));
    let mut other = Player::start(&mut role(&["sleep"]));
    let ids = [spared.number(), spared.number(), other.number()];
    os::end_descendants_except(PATIENCE, |process| process == spared.child.id());
    assert_eq!(ids.map(os::is_running), [true, true, false]);
    println!("spared");
}

#[cfg(unix)]
fn outlast_grace() {
    use std::os::unix::process::ExitStatusExt;

    let mut deaf = Player::start(&mut os::shell("trap '' TERM; echo; sleep 60", &[]));
    let mut tidy = Player::start(&mut os::shell("trap 'exit 7' TERM; sleep 60 & echo; wait", &[]));
    let _ready = (deaf.line(), tidy.line());
    let (started, grace) = (Instant::now(), Duration::from_secs(1));
    os::end_descendants_except(grace, |_| false);
    assert!(started.elapsed() >= grace);
    assert_eq!(deaf.child.wait().unwrap().signal(), Some(libc::SIGKILL));
    assert_eq!(tidy.child.wait().unwrap().code(), Some(7));
    println!("killed");
}

/// The script ends only once its orphan has left the table of processes.
#[cfg(target_os = "linux")]
fn reap() {
    os::adopt_orphans();
    let script = "p=$(sleep 0.1 >&- & echo $!); while kill -0 $p 2>&-; do sleep 0.05; done; exit 7";
    let mut child = os::detach(&mut os::shell(script, &[])).spawn().unwrap();
    let _deadline = os::Deadline::new(&child, PATIENCE);
    println!("{:?}", os::wait_and_reap(&mut child).unwrap().code());
}
