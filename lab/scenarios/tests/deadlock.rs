//! A deadlock is reported, and nothing else is. The plainer cases are in tests/runtime/deadlock.rs.

use std::io::{self, ErrorKind};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{env, thread};

use netpoller::net::UnixStream;
use netpoller::sync::{Mutex, WaitGroup, channel};
use netpoller::{Runtime, select, spawn};

/// Longer than two of the runtime's checks.
const LULL: Duration = Duration::from_millis(600);

fn main() -> ExitCode {
    // A watchdog cannot be a thread here. SIGALRM ends the process.
    nix::unistd::alarm::set(120);
    if env::var_os("BE_STUBBORN").is_some() {
        return be_stubborn();
    }
    watchdog::run(vec![watchdog::trial("deadlock", || {
        every_kind_of_wait_is_reported_and_unwound();
        a_socket_that_nobody_reads_hides_nothing();
        a_task_that_will_not_unwind_ends_the_process();
        a_timeout_is_no_deadlock();
        a_hog_is_no_deadlock();
        busy_channels_are_no_deadlock();
    })])
}

fn run<T: Send>(first: impl FnOnce() -> T + Send) -> io::Result<T> {
    // SAFETY: no task here uses a thread-local, or holds anything thread-bound while it waits.
    unsafe { Runtime::new().procs(2).run(first) }
}

fn wait_for_ever() {
    let (_sender, receiver) = channel::<()>(0);
    let _ = receiver.recv();
}

fn every_kind_of_wait_is_reported_and_unwound() {
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    static LOCK: Mutex<()> = Mutex::new(());
    struct Counted;
    impl Drop for Counted {
        fn drop(&mut self) {
            DROPS.fetch_add(1, SeqCst);
        }
    }
    let waits: [fn(); 5] = [
        wait_for_ever,
        || drop(LOCK.lock()),
        || {
            let (sender, _receiver) = channel(0);
            let _ = sender.send(());
        },
        || {
            let (sender, receiver) = channel(0);
            select! { send(sender, ()) -> _ => {}, recv(receiver) -> _ => {} }
        },
        || {
            let group = WaitGroup::new();
            group.add(1);
            group.wait();
        },
    ];
    let outcome = run(|| {
        let _held = LOCK.lock();
        let tasks = waits.map(|wait| spawn(move || (Counted, wait()).1));
        tasks.map(|task| task.join().is_ok())
    });
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Deadlock);
    assert_eq!(DROPS.load(SeqCst), 5);
}

fn a_socket_that_nobody_reads_hides_nothing() {
    let outcome = run(|| {
        let _pair = UnixStream::pair().unwrap();
        wait_for_ever();
    });
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Deadlock);
}

fn be_stubborn() -> ExitCode {
    let _ = run(|| {
        loop {
            let _ = std::panic::catch_unwind(wait_for_ever);
        }
    });
    ExitCode::SUCCESS
}

fn a_task_that_will_not_unwind_ends_the_process() {
    let child = Command::new(env::current_exe().unwrap()).env("BE_STUBBORN", "1").output().unwrap();
    let stderr = String::from_utf8_lossy(&child.stderr);
    assert_eq!(child.status.code(), Some(2), "{stderr}");
    assert!(stderr.contains("deadlock"), "{stderr}");
    assert!(stderr.contains("1 waiting for a channel to receive"), "{stderr}");
}

fn a_timeout_is_no_deadlock() {
    let (_sender, receiver) = channel::<()>(0);
    run(|| spawn(move || receiver.recv_timeout(LULL)).join().unwrap().unwrap_err()).unwrap();
}

/// It has lost its processor, so all of them are idle.
fn a_hog_is_no_deadlock() {
    run(|| spawn(|| thread::sleep(LULL)).join().unwrap()).unwrap();
}

/// At almost every moment, all of these tasks but one are parked on a channel.
fn busy_channels_are_no_deadlock() {
    let laps = run(|| {
        let (start, mut receiver) = channel(0);
        for _ in 0..50 {
            let (sender, next) = channel(0);
            let from = std::mem::replace(&mut receiver, next);
            spawn(move || from.iter().try_for_each(|lap: u32| sender.send(lap + 1)));
        }
        let began = std::time::Instant::now();
        std::iter::repeat_with(|| start.send(0).ok().and(receiver.recv().ok()))
            .take_while(|_| began.elapsed() < LULL)
            .all(|hops| hops == Some(50))
    });
    assert!(laps.unwrap());
}
